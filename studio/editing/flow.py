"""The direction in which the lines of a picture run, and smoothing along it."""

import cv2
import numpy as np

_STEPS = 5  # along a line, each way


def doubled_slopes(values: np.ndarray) -> np.ndarray:
    """Each slope, squared as a complex number. A line has no front, so only these can be averaged."""
    dx, dy = (cv2.Sobel(values, -1, *order) for order in ((1, 0), (0, 1)))
    return np.dstack([dx * dx - dy * dy, 2 * dx * dy])


def direction(doubled: np.ndarray) -> np.ndarray:
    """A unit step along the lines that have these `doubled_slopes`."""
    across = 0.5 * np.arctan2(doubled[..., 1], doubled[..., 0])
    return np.dstack([-np.sin(across), np.cos(across)])


def along(values: np.ndarray, reach: np.ndarray) -> np.ndarray:
    """The mean of `values` along each pixel's line, as far as `reach` each way."""
    places = np.dstack(np.meshgrid(*(np.arange(n, dtype=np.float32) for n in values.shape[::-1])))
    total = sum(
        cv2.remap(values, places + turn / _STEPS * reach, None, cv2.INTER_LINEAR) * (_STEPS + 1 - abs(turn))
        for turn in range(-_STEPS, _STEPS + 1)
    )
    return np.asarray(total) / (_STEPS + 1) ** 2
