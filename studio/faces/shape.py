"""Geometry of landmark sets: `(K, 2)` floats, `(x, y)`, with whole numbers at pixel centres."""

import cv2
import numpy as np

from studio.errors import StudioError

LANDMARK_COUNT = 68
REGIONS = {
    "jaw": range(17),
    "brows": range(17, 27),
    "eyes": range(36, 48),
    "nose": range(27, 36),
    "mouth": range(48, 68),
}
OUTER_EYE_CORNERS = (36, 45)
MIRROR_ORDER = [
    *range(16, -1, -1),  # jaw
    *range(26, 16, -1),  # brows
    *(27, 28, 29, 30, 35, 34, 33, 32, 31),  # nose
    *(45, 44, 43, 42, 47, 46, 39, 38, 37, 36, 41, 40),  # eyes
    *(54, 53, 52, 51, 50, 49, 48, 59, 58, 57, 56, 55),  # outer lips
    *(64, 63, 62, 61, 60, 67, 66, 65),  # inner lips
]
_TO_COMPLEX = np.array([1, 1j])


def require_68_points(landmarks: np.ndarray, feature: str, name: str = "this face") -> None:
    if len(landmarks) != LANDMARK_COUNT:
        raise StudioError(
            f"{feature} needs dlib's 68 landmarks, and {name} has {len(landmarks)}: "
            "load the photo without your own landmarks, so that those are found."
        )


def fit_similarity(source: np.ndarray, target: np.ndarray) -> np.ndarray:
    """The `(2, 3)` rotation, scale and shift that best carries `source` onto `target` (least squares)."""
    # As complex numbers a similarity is z -> a z + b, which cannot mirror.
    z, w = source @ _TO_COMPLEX, target @ _TO_COMPLEX
    z_mean, w_mean = z.sum() / len(z), w.sum() / len(w)  # `mean` would double this function's time.
    centred = z - z_mean
    a = np.vdot(centred, w - w_mean) / np.vdot(centred, centred)
    b = w_mean - a * z_mean
    return np.array([[a.real, -a.imag, b.real], [a.imag, a.real, b.imag]])


def transform(points: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    return points @ matrix[:, :2].T + matrix[:, 2]


def invert(matrix: np.ndarray) -> np.ndarray:
    return cv2.invertAffineTransform(np.asarray(matrix, float))


def similarity_factor(points: np.ndarray, target: np.ndarray) -> np.ndarray:
    """For `(..., K, 2)` shapes, the complex factor that scales and turns each onto its target."""
    z, w = points @ (1, 1j), target @ (1, 1j)
    centred = z - z.mean(axis=-1, keepdims=True)
    return np.vecdot(centred, w) / np.vecdot(centred, centred)


def fitted_onto(points: np.ndarray, target: np.ndarray) -> np.ndarray:
    """`points` moved, turned and scaled onto `target`, keeping their shape. Either may be a batch."""
    if points.ndim == target.ndim == 2:
        return transform(points, fit_similarity(points, target))
    centred = (points - points.mean(axis=-2, keepdims=True)) @ (1, 1j)
    turned = centred * similarity_factor(points, target)[..., None]
    return np.stack([turned.real, turned.imag], axis=-1) + target.mean(axis=-2, keepdims=True)


def spread(points: np.ndarray) -> float:
    """The size of a shape: the root mean square distance of its points from their centroid."""
    return float(np.sqrt(points.var(axis=0).sum()))


def outline_area(landmarks: np.ndarray) -> float:
    """The area within the jaw and brows, which is negative if the points run the wrong way round."""
    corners = landmarks[[*REGIONS["jaw"], *reversed(REGIONS["brows"])]] @ (1, 1j)
    return float(np.vdot(corners, np.roll(corners, 1)).imag / 2)


def eye_span(landmarks: np.ndarray) -> float:
    left, right = OUTER_EYE_CORNERS
    return float(np.linalg.norm(landmarks[left] - landmarks[right]))


def phi(landmarks: np.ndarray, other: np.ndarray) -> float:
    """The DAG paper's shape distance |l - l'| / |l - centroid(l)|, with l' first fitted onto l."""
    difference = landmarks - fitted_onto(other, landmarks)
    return float(np.linalg.norm(difference) / np.linalg.norm(landmarks - landmarks.mean(axis=0)))


def mean_shape(shapes: np.ndarray) -> np.ndarray:
    """The average of `(N, 68, 2)` shapes with pose taken out, placed where they lie on average."""
    placed = mean = shapes.mean(axis=0)
    for _ in range(2):
        mean = fitted_onto(np.mean([fitted_onto(shape, mean) for shape in shapes], axis=0), placed)
    return mean


def mirrored(landmarks: np.ndarray, width: int) -> np.ndarray:
    """The landmarks `(..., 68, 2)` of the mirror image of a picture that is `width` pixels wide."""
    return landmarks[..., MIRROR_ORDER, :] * (-1, 1) + (width - 1, 0)
