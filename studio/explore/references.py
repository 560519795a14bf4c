"""Reference codes that need no model (raw landmarks and raw pixels), and measures of each face."""

import numpy as np
import pandas as pd

from studio.faces.alignment import template
from studio.faces.resample import resize
from studio.faces.shape import OUTER_EYE_CORNERS

LANDMARKS, PIXELS = "landmarks", "pixels"
PIXEL_SIDE = 24
_JAW_ENDS, _NOSE_TIP, _UPPER_LIP, _LOWER_LIP = (1, 15), 30, (61, 62, 63), (67, 66, 65)


def landmark_codes(landmarks: np.ndarray) -> np.ndarray:
    """Each shape centred and turned onto the template. Images without landmarks get zeros."""
    shapes, mean = (_centred(points @ (1, 1j)) for points in (np.nan_to_num(landmarks), template(64)))
    turned = shapes * np.exp(-1j * np.angle(shapes @ mean.conj()))[:, None]
    return np.hstack([turned.real, turned.imag]).astype(np.float32)


def pixel_codes(images: np.ndarray) -> np.ndarray:
    """Small copies, measured from mid grey. Measured from black, all images would have a cosine near 1."""
    side = min(PIXEL_SIDE, images.shape[1])
    return np.array([resize(image, side, side)[0].ravel() for image in images], np.float32) - 127.5


def derived_measures(landmarks: np.ndarray, brightness: np.ndarray) -> pd.DataFrame:
    """Lengths are in units of the distance between the outer corners of the eyes."""
    if np.isnan(landmarks).all():
        return pd.DataFrame({"brightness": brightness})
    points = landmarks[..., 0] + 1j * landmarks[..., 1]
    left, right = (points[:, corner] for corner in OUTER_EYE_CORNERS)
    with np.errstate(invalid="ignore"):
        level = (points - left[:, None]) / (right - left)[:, None]
    near, far = (level[:, end].real for end in _JAW_ENDS)
    return pd.DataFrame(
        {
            "pose": (2 * level[:, _NOSE_TIP].real - near - far) / (far - near),
            "face width": far - near,
            "mouth opening": (level[:, _LOWER_LIP] - level[:, _UPPER_LIP]).imag.mean(axis=1).clip(0),
            "brightness": brightness,
        }
    )


def _centred(shapes: np.ndarray) -> np.ndarray:
    return shapes - shapes.mean(axis=-1, keepdims=True)
