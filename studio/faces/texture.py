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
_INNER_UPPER, _INNER_LOWER = [61, 62, 63], [67, 66, 65]
_LEAST_GAP, _INVERSION_STEPS = 0.01, 20  # the gap is in eye spans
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
    return np.ascontiguousarray(np.moveaxis(np.tensordot(knots, _spline_basis(size), (1, 2)), 1, -1))


def square_places(landmarks: np.ndarray, size: int) -> np.ndarray:
    """The way back, `(size, size, 2)`: where each pixel of the aligned square lies in the texture.

    It undoes `texture_places` step by step. A spline from closed lips to open ones would tear the mouth.
    """
    pixels = np.stack(np.meshgrid(*[np.arange(size, dtype=np.float32)] * 2), axis=-1)
    offsets, places = texture_places(_with_parted_lips(landmarks)[None], size)[0] - pixels, pixels.copy()
    for _ in range(_INVERSION_STEPS):
        reached = places + cv2.remap(offsets, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        places += (pixels - reached) / 2
    return places


def _with_parted_lips(landmarks: np.ndarray) -> np.ndarray:
    """Lips that cross would fold the texture, and a fold cannot be undone."""
    across, parted = landmarks[54] - landmarks[48], landmarks.copy()
    down = np.array([-across[1], across[0]]) / (np.linalg.norm(across) + 1e-9)
    lacking = _LEAST_GAP * eye_span(landmarks) - (landmarks[_INNER_LOWER] - landmarks[_INNER_UPPER]) @ down
    push = np.outer(lacking.clip(0) / 2, down)
    parted[_INNER_UPPER] -= push
    parted[_INNER_LOWER] += push
    return parted


def shaped(texture: np.ndarray, landmarks: np.ndarray) -> np.ndarray:
    """The aligned square that has this texture and these landmarks."""
    places = square_places(landmarks, len(texture))
    return cv2.remap(texture, places, None, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
