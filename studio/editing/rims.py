"""Skin or wall shows through the edge of dark hair. Dyed fair, that edge would be a pale line around it."""

import cv2
import numpy as np

from studio.faces.masks import blurred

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
