"""White hair thins out over the skin by degrees. Dyed dark up to a sharp edge, it would be a wig."""

import numpy as np

from studio.editing.colours import LUMINANCE, redness
from studio.editing.unmixing import nearby
from studio.faces.masks import blurred, fading_out, smoothstep

_REACH = 1 / 22  # of the head's size
_DARK = 0.4  # of the skin's brightness: such hair has no white temples either


def with_a_pale_hairline(
    pixels: np.ndarray,
    hair: np.ndarray,
    hair_pixels: np.ndarray,
    skin: np.ndarray,
    allowed: np.ndarray,
    head: float,
) -> tuple[np.ndarray, np.ndarray]:
    """The shares of `hair` and its `hair_pixels`, by how much of the skin's red each pixel lacks."""
    of_hair, of_skin = (
        np.average(pixels[::4, ::4] @ LUMINANCE, weights=each[::4, ::4] ** 4 + 1e-9) for each in (hair, skin)
    )
    if of_hair < _DARK * of_skin:
        return hair, hair_pixels
    near = fading_out((hair > 0.5).astype(np.uint8), 1.5 * _REACH * head)
    own = nearby(pixels, hair**4 * smoothstep(blurred(skin, head / 40), 0.2, 0.0), head / 30)
    bare = nearby(pixels, skin**4 * (1 - near) ** 4 + 1e-4 * skin**4, head / 50)
    red, of_hair, of_skin = (redness(each) for each in (blurred(pixels, head / 500), own, bare))
    share = ((of_skin - red) / (of_skin - of_hair).clip(1e-3)).clip(0, 1)
    share = share * smoothstep(share, 0, 0.25) * smoothstep(near, 0, 0.7) * np.maximum(allowed, hair)
    # A shine on the forehead lacks red too, but is brighter than both.
    hair_level, skin_level = own @ LUMINANCE, bare @ LUMINANCE
    shine = blurred(pixels, head / 200) @ LUMINANCE - np.maximum(hair_level, skin_level)
    share *= 1 - smoothstep(shine, 8, 25) * (1 - hair)
    # Blond hair is too near the skin's colour, and would get a hard hairline.
    trust = smoothstep(of_skin - of_hair, 0.04, 0.08) * smoothstep(of_hair, 0.045, 0.025)
    trust *= smoothstep(hair_level / (skin_level + 1), 0.6, 0.8)
    trust *= smoothstep(blurred(skin, head / 45), 0.01, 0.2) * smoothstep(hair + skin, 0.5, 0.9)
    colours = pixels + (1 - share[..., None]) * (own - bare)
    return hair + trust * (share - hair), hair_pixels + trust[..., None] * (colours - hair_pixels)
