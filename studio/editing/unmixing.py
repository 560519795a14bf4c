"""The edge of dark hair before something bright, split again into hair and ground by colour alone.

The network takes most such mixed pixels for solid, lighter hair. Lightened, they would be an etched outline.
"""

import cv2
import numpy as np

from studio.editing.colours import LUMINANCE
from studio.faces.masks import blurred, smoothstep

_DARKEST = 1.2  # a share; sharpening leaves a line along an edge that is darker than the hair
_NOISE = 6.0  # levels


def unmixed(
    pixels: np.ndarray, hair: np.ndarray, hair_pixels: np.ndarray, skin: np.ndarray, head: float
) -> tuple[np.ndarray, np.ndarray]:
    """Better shares of `hair`, and `hair_pixels` to match. `head` is the head's size in pixels."""
    grey = pixels @ LUMINANCE
    solid = hair**4 * (0.02 + smoothstep(blurred(hair, head / 60), 0.8, 0.99))
    lighter = grey - nearby(grey[..., None], solid, head / 30)[..., 0]
    own = nearby(pixels, solid * (0.02 + smoothstep(lighter, 20, 0)), head / 40)
    behind = nearby(pixels, (1 - blurred(hair, head / 300)).clip(0) ** 8, head / 150)
    share, colours = share_between(pixels, own, behind)
    # The hair's own locks and gloss would pass for gaps, unless the ground differs by far more.
    varies = np.hypot(np.sqrt(nearby(lighter[..., None] ** 2, solid, head / 25)[..., 0]), _NOISE)
    trust = smoothstep((behind - own) @ LUMINANCE / varies, 3.5, 8)
    # In plain hair, the ripples of a JPEG along the edge pass for strands. Other hair keeps its own.
    inner = smoothstep(blurred(hair, head / 50), 0.97, 1) + 1e-9
    grain = np.average(np.abs(grey - blurred(grey, max(1.5, head / 200))), weights=inner).astype(np.float32)
    own_strands = smoothstep(grain, 4.5, 7) * smoothstep(blurred(share, head / 200), 0.75, 0.92)
    trust *= 1 - 0.9 * own_strands * smoothstep(blurred(hair, head / 130), 0.8, 0.97)
    # Hair thins out further over the skin than at the head's outline.
    trust *= smoothstep(np.maximum(blurred(skin, head / 42), blurred(1 - hair, head / 260)), 0.004, 0.12)
    # A highlight or a streak is as light as a mixture, but has another hue.
    trust *= 1 - hair**2 * smoothstep(np.linalg.norm(blurred(colours - own, head / 200), axis=2), 10, 24)
    # A camera makes the mixture more vivid than the skin. That must go with the dark hair, or it is orange.
    colours = own + (colours - own) / share.clip(0.65, 1)[..., None]
    share = share.clip(max=1) * smoothstep(blurred(hair, head / 200), 0, 0.3)
    return hair + trust * (share - hair), hair_pixels + trust[..., None] * (colours - hair_pixels)


def share_between(pixels: np.ndarray, own: np.ndarray, behind: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """How much of each pixel has the hair's `own` colour, and the pixel with hair in place of the rest."""
    between = own - behind
    share = np.einsum("ijc,ijc->ij", pixels - behind, between) / (
        np.einsum("ijc,ijc->ij", between, between) + 1
    )
    share = share.clip(0, _DARKEST)
    return share, pixels + (1 - share[..., None]) * between


def nearby(values: np.ndarray, weights: np.ndarray, sigma: float) -> np.ndarray:
    """As `spread_out`, for any channels, and at a cost that does not grow with `sigma`."""
    step = max(1, int(sigma / 4))
    few, weights = (each[::step, ::step] for each in (values, weights[..., None]))
    both = np.dstack([few * weights, weights])
    close, wide, far = (blurred(both, sigma / step * each) for each in (1, 3, 9))
    total = close + 0.02 * wide + 0.02**2 * far
    return cv2.resize(total[..., :-1] / (total[..., -1:] + 1e-12), values.shape[1::-1]).reshape(values.shape)
