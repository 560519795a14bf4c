"""Skin or wall shows through the edge of hair. Dyed with it, that edge would be a pale line or a helmet's."""

import cv2
import numpy as np

from studio.editing.colours import LUMINANCE
from studio.editing.mattes import Mattes
from studio.faces.masks import blurred, smoothstep

_DEPTHS = np.array([0, 0.006, 0.014, 0.026, 0.045])  # into the hair, as shares of the head's size
_ALONG = 1 / 26  # likewise: how far an edge must run to be a rim, and no lock
_SOFTENING = 8.0  # in L*


def without_rims(lightness: np.ndarray, hair: np.ndarray, head: float) -> np.ndarray:
    """The hair's L*, in which no band along its edge is lighter than the band within it."""
    depth = cv2.distanceTransform((hair > 0.5).astype(np.uint8), cv2.DIST_L2, 5).astype(float) / head
    level = np.log(lightness + _SOFTENING)
    excess, total, inner = np.zeros_like(level), np.zeros_like(level), None
    for peak in np.eye(len(_DEPTHS))[::-1]:
        band = np.interp(depth, _DEPTHS, peak).astype(np.float32)
        sums, weight = cv2.split(blurred(cv2.merge([level * band * hair, band * hair]), _ALONG * head))
        mean = sums / (weight + 1e-9)
        if inner is not None:
            # A thin lock has nothing within it to go by.
            total += (mean - inner[0]) * inner[1] / (inner[1] + 0.004)
            excess += band * total.clip(0)
        inner = mean, weight
    return (np.exp(level - excess) - _SOFTENING).clip(0)


def showing_through(
    mattes: Mattes, hair: np.ndarray, where: tuple[np.ndarray, ...]
) -> tuple[np.ndarray, np.ndarray]:
    """For the pixels `where`: how far the hair has strayed towards a brighter thing beside it, from 0 to 1.

    Second comes the hair's colour there, in the hue of that thing.
    """
    head, grey = mattes.head_size, mattes.hair_pixels @ LUMINANCE

    def near(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
        sums = blurred(np.dstack([values * weights[..., None], weights]), head / 28)[where]
        return sums[:, :-1] / (sums[:, -1:] + 1e-9)

    within = near(grey[..., None], smoothstep(blurred(hair, head / 45), 0.85, 0.99) + 1e-3 * hair)[:, 0]
    beside = near(mattes.pixels, (1 - hair) ** 4) + 1
    brighter, at_edge = beside @ LUMINANCE - within, smoothstep(blurred(hair, head / 30)[where], 0.99, 0.85)
    strayed = ((grey[where] - within) / brighter.clip(1)).clip(0, 1) * smoothstep(brighter, 25, 70)
    return 0.85 * strayed * at_edge, beside * (grey[where] / (beside @ LUMINANCE)).clip(0, 1)[:, None]
