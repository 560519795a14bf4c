"""Where a matte has taken dark skin for dark hair, as at a temple or on a shaved head."""

from functools import reduce

import cv2
import numpy as np

from studio.editing.colours import redness
from studio.editing.mattes import Mattes
from studio.faces.masks import blurred, smoothstep

_SOFTENING = 10.0  # levels; keeps ratios tame near black
_DARK = np.log([135, 95]).tolist()  # Fair or vivid hair may be as smooth as skin, but is brighter than this.
_DARK_SKIN = np.log([175, 145]).tolist()  # Beside fairer skin, the matte finds the hairline itself.


def scalp_in(mattes: Mattes) -> np.ndarray:
    """From 0 to 1: what is dark and beside the skin, but not far darker than that, and as smooth and red."""
    head, skin = mattes.head_size, mattes.skin**2
    grey, hair = (
        cv2.log(reduce(np.maximum, cv2.split(each)).clip(0) + _SOFTENING)
        for each in (mattes.pixels, mattes.hair_pixels)
    )
    # The median ignores an edge, such as the hairline, and leaves only the grain.
    grain = np.abs(grey - cv2.medianBlur(blurred(grey, max(0.5, head / 400)), 5))
    roughness, hair, beside = blurred(grain, head / 90), blurred(hair, head / 60), blurred(skin, head / 22)
    skin_roughness = np.average(roughness, weights=skin + 1e-9).astype(np.float32) + 0.002
    complexion = np.average(grey, weights=skin + 1e-9)
    if not (dark_skin := float(smoothstep(complexion, *_DARK_SKIN))):
        return np.zeros_like(skin)
    return (
        smoothstep(hair, *_DARK)
        * dark_skin
        * (1 - 0.85 * _without_red(mattes))
        * smoothstep(beside, 0, 0.1)
        * smoothstep(hair - blurred(grey * skin, head / 22) / (beside + 1e-6), -1.2, -0.7)
        * smoothstep(roughness / skin_roughness, 2.4, 1.2)
    )


def _without_red(mattes: Mattes) -> np.ndarray:
    """From 0 to 1. Skin keeps some of its red in shadow, and black hair has none. A grey photo gives 0."""
    own = redness(blurred(mattes.pixels, mattes.head_size / 200))
    of_skin = np.average(own, weights=mattes.bare**4 + 1e-9).clip(1e-3).astype(np.float32)
    return smoothstep(own / of_skin, 0.6, 0.2) * smoothstep(of_skin, 0.03, 0.06)
