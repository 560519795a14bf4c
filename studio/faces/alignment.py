"""Aligning a face to the template: the mean landmarks of the tight CelebA crop that the models train on."""

from functools import cache
from pathlib import Path

import numpy as np

from studio.faces.pts import read_pts
from studio.faces.resample import cut, resize
from studio.faces.shape import fit_similarity, require_68_points, transform

TEMPLATE_PATH = Path(__file__).with_name("template.pts")
TEMPLATE_SIZE = 640
# The jaw is left out: it swings most with pose, and the crop cuts the chin off.
_INNER_FACE = slice(17, 68)


@cache
def template(size: int) -> np.ndarray:
    """The template's landmarks in a square of `size` pixels."""
    return (read_pts(TEMPLATE_PATH) + 0.5) * size / TEMPLATE_SIZE - 0.5


def alignment_matrix(landmarks: np.ndarray, size: int) -> np.ndarray:
    """The similarity from a photo's pixels to those of the aligned square."""
    require_68_points(landmarks, "A model")
    return fit_similarity(landmarks[_INNER_FACE], template(size)[_INNER_FACE])


def align(image: np.ndarray, landmarks: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    """The face turned, scaled and cut to a square of `size` pixels, and its landmarks there."""
    matrix = alignment_matrix(landmarks, size)
    # Turning blurs by an amount that depends on how the pixel grids meet. So a photo with pixels to spare
    # is turned at a multiple of the size, and its codes hardly depend on its resolution.
    multiple = int(np.clip(1 / np.hypot(*matrix[0, :2]), 1, 4))
    larger = cut(image, alignment_matrix(landmarks, multiple * size), multiple * size)
    return resize(larger, size, size)[0], transform(landmarks, matrix)
