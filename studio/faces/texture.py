"""Shape-free textures (Cootes et al., 1998): an aligned head, warped so that it has the reference shape.

Eyes, lips and the frames of glasses then lie in the same place in every texture. Points are `(x, y)`.
"""

from functools import cache

import cv2
import numpy as np

from studio.faces.alignment import template
from studio.faces.shape import eye_span
from studio.faces.spline import ThinPlateSpline

_LOWER_LIP, _CHIN = [55, 56, 57, 58, 59, 65, 66, 67], [6, 7, 8, 9, 10]
_OPENING = 0.07  # in eye spans; the reference's mouth is open, so that a texture has room for teeth
_STEPS = np.linspace(0, 1, 5)
_BORDER = np.array([(x, y) for x in _STEPS for y in _STEPS if {x, y} & {0, 1}])


@cache
def reference_shape(size: int) -> np.ndarray:
    shape = template(size, "head").copy()
    shape[_LOWER_LIP, 1] += _OPENING * eye_span(shape) * np.array([0.7, 1, 1, 1, 0.7, 1, 1, 1])
    shape[_CHIN, 1] += _OPENING * eye_span(shape) * np.array([0.2, 0.5, 0.6, 0.5, 0.2])
    return shape


def with_border(landmarks: np.ndarray, size: int) -> np.ndarray:
    """`(..., 68, 2)` landmarks, followed by the points on the square's edge that no warp moves."""
    border = np.broadcast_to(_BORDER * (size - 1), (*landmarks.shape[:-2], *_BORDER.shape))
    return np.concatenate([landmarks, border], axis=-2)


@cache
def _spline_basis(size: int) -> np.ndarray:
    knots, pixels = with_border(reference_shape(size), size), np.arange(size)
    return ThinPlateSpline(knots, np.eye(len(knots))).on_grid(pixels, pixels)


def texture_places(landmarks: np.ndarray, size: int) -> np.ndarray:
    """`(N, size, size, 2)`: where each pixel of a texture lies in the aligned square with these landmarks."""
    knots = with_border(landmarks, size).astype(np.float32)
    return (_spline_basis(size).reshape(size * size, -1) @ knots).reshape(-1, size, size, 2)


def texture_spline(landmarks: np.ndarray, size: int) -> ThinPlateSpline:
    """The way back: from a place in the aligned square to its place in the texture."""
    return ThinPlateSpline(with_border(landmarks, size), with_border(reference_shape(size), size))


def shaped(texture: np.ndarray, landmarks: np.ndarray) -> np.ndarray:
    """The aligned square that has this texture and these landmarks."""
    pixels = np.arange(len(texture))
    places = texture_spline(landmarks, len(texture)).on_grid(pixels, pixels)
    return cv2.remap(
        texture, places[..., 0], places[..., 1], cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE
    )
