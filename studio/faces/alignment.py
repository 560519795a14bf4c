"""Aligning a face to the template: the mean landmarks of the tight CelebA crop that the models train on."""

from functools import cache
from pathlib import Path

import cv2
import numpy as np

from studio.faces.pts import read_pts
from studio.faces.resample import cut, resize
from studio.faces.shape import fit_similarity, require_68_points, transform

TEMPLATE_PATH = Path(__file__).with_name("template.pts")
TEMPLATE_SIZE = 640
# The jaw is left out: it swings most with pose, and the crop cuts the chin off.
_INNER_FACE = slice(17, 68)
# Each frame's corner and side, in sides of the tight crop.
_FRAMES = {"face": ((0, 0), 1), "head": ((-26 / 108, -19 / 108), 160 / 108)}


@cache
def template(size: int, frame: str = "face") -> np.ndarray:
    """The template's landmarks in a square of `size` pixels, which shows the "face" or the whole "head"."""
    corner, side = _FRAMES[frame]
    return ((read_pts(TEMPLATE_PATH) + 0.5) / TEMPLATE_SIZE - corner) * size / side - 0.5


def alignment_matrix(landmarks: np.ndarray, size: int, frame: str = "face") -> np.ndarray:
    """The similarity from a photo's pixels to those of the aligned square."""
    require_68_points(landmarks, "A model")
    return fit_similarity(landmarks[_INNER_FACE], template(size, frame)[_INNER_FACE])


def align(
    image: np.ndarray, landmarks: np.ndarray, size: int, frame: str = "face"
) -> tuple[np.ndarray, np.ndarray]:
    """The face turned, scaled and cut to a square of `size` pixels, and its landmarks there."""
    matrix = alignment_matrix(landmarks, size, frame)
    # Turning blurs by an amount that depends on how the pixel grids meet. So a photo with pixels to spare
    # is turned at a multiple of the size, and its codes hardly depend on its resolution.
    multiple = int(np.clip(1 / np.hypot(*matrix[0, :2]), 1, 4))
    finer = alignment_matrix(landmarks, multiple * size, frame)
    # Lanczos keeps a small head sharp. It takes ten times as long, and a larger one has no need of it.
    sharp = frame == "head" and multiple < 3
    larger = cut(image, finer, multiple * size, cv2.INTER_LANCZOS4 if sharp else cv2.INTER_LINEAR)
    return resize(larger, size, size)[0], transform(landmarks, matrix)
