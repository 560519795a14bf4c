"""Where a matte has taken dark skin for dark hair, as at a temple or on a shaved head."""

from functools import reduce

import cv2
import numpy as np

from studio.editing.colours import redness
from studio.editing.mattes import Mattes
from studio.faces.masks import blurred, smoothstep

_SOFTENING = 10.0  # levels; keeps ratios tame near black
_NO_GRAIN = 0.002  # in log units
_DARK = np.log([135, 95]).tolist()  # Fair or vivid hair may be as smooth as skin, but is brighter than this.
_DARK_SKIN = np.log([175, 145]).tolist()  # Beside fairer skin, the matte finds the hairline itself.


def scalp_in(mattes: Mattes) -> np.ndarray:
    """From 0 to 1: what is smooth, beside dark skin, and not plainly hair to the closer look.

    It either has the skin's colour, or lacks the grain that the rest of this hair has.
    """
    head, skin = mattes.head_size, mattes.skin**2
    grey, hair = (
        cv2.log(reduce(np.maximum, cv2.split(each)).clip(0) + _SOFTENING)
        for each in (mattes.pixels, mattes.hair_pixels)
    )
    # The median ignores an edge, such as the hairline, and leaves only the grain.
    grain = np.abs(grey - cv2.medianBlur(blurred(grey, max(0.5, head / 400)), 5))
    roughness, hair, beside = blurred(grain, head / 90), blurred(hair, head / 60), blurred(skin, head / 22)
    skin_roughness = np.average(roughness, weights=skin + 1e-9).astype(np.float32) + _NO_GRAIN
    complexion = np.average(grey, weights=skin + 1e-9)
    if not (dark_skin := float(smoothstep(complexion, *_DARK_SKIN))):
        return np.zeros_like(skin)
    lighter = hair - blurred(grey * skin, head / 22) / (beside + 1e-6)
    like_skin = (
        smoothstep(hair, *_DARK)
        * (1 - 0.85 * _without_red(mattes))
        * smoothstep(beside, 0, 0.1)
        * smoothstep(lighter, -1.2, -0.7)
    )
    # A temple that mirrors a blue wall or the sky has lost its red.
    sure = mattes.hair**4 * (smoothstep(mattes.logits, 0, 2) + 1e-3) + 1e-9
    hair_roughness = np.average(roughness, weights=sure).astype(np.float32)
    unlike_hair = (
        smoothstep((roughness + _NO_GRAIN) / (hair_roughness + _NO_GRAIN), 0.8, 0.52)
        * smoothstep(beside, 0, 0.03)
        * smoothstep(lighter, -1.5, -1)  # Plain black is smooth too.
    )
    smooth = smoothstep(roughness / skin_roughness, 2.4, 1.2)
    return dark_skin * smooth * smoothstep(mattes.logits, 2, 0) * np.maximum(like_skin, unlike_hair)


def _without_red(mattes: Mattes) -> np.ndarray:
    """From 0 to 1. Skin keeps some of its red in shadow, and black hair has none. A grey photo gives 0."""
    own = redness(blurred(mattes.pixels, mattes.head_size / 200))
    of_skin = np.average(own, weights=mattes.bare**4 + 1e-9).clip(1e-3).astype(np.float32)
    return smoothstep(own / of_skin, 0.6, 0.2) * smoothstep(of_skin, 0.03, 0.06)
