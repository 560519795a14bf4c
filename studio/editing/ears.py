"""An ear in shadow is as dark as hair, and is told from it by its red."""

import cv2
import numpy as np

from studio.editing.colours import LUMINANCE
from studio.faces.masks import blurred, fading_out, hull, smoothstep

_DARKEST_EAR = (0.18, 0.32)  # of the skin's usual brightness
_LEAST_APART = (0.03, 0.06)  # in redness: how far hair and skin must differ for it to tell them apart


def ear_zone(skin: np.ndarray, points: np.ndarray) -> np.ndarray:
    """In the small square around a head: on and near the skin that lies beside the face."""
    rows, face = np.arange(len(skin), dtype=np.float32)[:, None], hull(points, skin.shape)
    level = smoothstep(rows, *(points[17:27, 1].mean() + np.array([-6, 2]))) * smoothstep(
        rows, *(points[51, 1] + np.array([6, 0]))
    )
    near = fading_out(cv2.dilate(((skin > 0.4) & (face == 0)).astype(np.uint8), np.ones((11, 5))), 4)
    # A turned head hides its far ear.
    left, right = points[30, 0] - points[0, 0], points[16, 0] - points[30, 0]
    beside = np.where(np.arange(skin.shape[1]) < points[30, 0], left, right) / (left + right)
    return (level * near * smoothstep(beside, 0.25, 0.35)).astype(np.float32)


def could_be_an_ear(
    hair_pixels: np.ndarray, pixels: np.ndarray, skin: np.ndarray, logits: np.ndarray, head: float
) -> np.ndarray:
    """From 0 to 1. A black sideburn takes red from the skin beside it, but is darker than any ear."""
    of_skin = np.average(pixels @ LUMINANCE, weights=skin**4 + 1e-9).astype(np.float32)
    light = smoothstep((hair_pixels @ LUMINANCE) / (of_skin + 1), *_DARKEST_EAR)
    return blurred(light * smoothstep(logits, 2.5, 0.5), head / 250)


def as_red_as_skin(pixels: np.ndarray, hair: np.ndarray, skin: np.ndarray, head: float) -> np.ndarray:
    """From 0 to 1. `head` is the head's size in pixels."""
    red, green, blue = cv2.split(blurred(pixels, max(0.7, head / 250)))
    redness = (red - blue) / (red + green + blue + 20)
    of_hair, of_skin = (np.average(redness, weights=each**4 + 1e-9) for each in (hair, skin))
    apart = (of_skin - of_hair).clip(1e-3).astype(np.float32)
    return smoothstep((redness - np.float32(of_hair)) / apart, 0.35, 0.7) * smoothstep(apart, *_LEAST_APART)
