"""Cutting and scaling images without aliasing, with the matrix that carries points along."""

from typing import NamedTuple

import cv2
import numpy as np

from studio.faces.shape import invert, transform


class Window(NamedTuple):
    """A rectangle of whole pixels."""

    left: int
    top: int
    width: int
    height: int

    @classmethod
    def around(cls, low: np.ndarray, high: np.ndarray, image: np.ndarray) -> "Window":
        """The pixels of `image` between two `(x, y)` corners."""
        size = image.shape[1::-1]
        left, top = np.floor(low).clip(0, size).astype(int).tolist()
        right, bottom = np.ceil(high).clip(0, size).astype(int).tolist()
        return cls(left, top, right - left, bottom - top)

    @property
    def xs(self) -> np.ndarray:
        return np.arange(self.left, self.left + self.width)

    @property
    def ys(self) -> np.ndarray:
        return np.arange(self.top, self.top + self.height)

    @property
    def slices(self) -> tuple[slice, slice]:
        return slice(self.top, self.top + self.height), slice(self.left, self.left + self.width)

    def corners(self, margin: float = 0) -> np.ndarray:
        xs = (self.left - margin, self.left + self.width - 1 + margin)
        ys = (self.top - margin, self.top + self.height - 1 + margin)
        return np.array([(x, y) for y in ys for x in xs])


def resize(image: np.ndarray, width: int, height: int) -> tuple[np.ndarray, np.ndarray]:
    """The resized image, and the `(2, 3)` matrix from old to new pixel coordinates."""
    sx, sy = width / image.shape[1], height / image.shape[0]
    resized = cv2.resize(image, (width, height), interpolation=cv2.INTER_AREA if sx < 1 else cv2.INTER_LINEAR)
    return resized, np.array([[sx, 0, (sx - 1) / 2], [0, sy, (sy - 1) / 2]])


def rescale(image: np.ndarray, scale: float) -> tuple[np.ndarray, np.ndarray]:
    return resize(image, max(1, round(image.shape[1] * scale)), max(1, round(image.shape[0] * scale)))


def square_matrix(centre: np.ndarray, side: float, size: int) -> np.ndarray:
    """The matrix that carries an upright square of a photo onto an image of `size` pixels."""
    scale = size / side
    return np.column_stack([np.eye(2) * scale, (size - 1) / 2 - scale * np.asarray(centre)])


def cut(
    image: np.ndarray, matrix: np.ndarray, size: int, interpolation: int = cv2.INTER_LINEAR
) -> np.ndarray:
    """The square that the similarity `matrix` (photo to output) selects. Past the photo, edges repeat."""
    image, matrix = prefiltered(image, matrix, Window(0, 0, size, size).corners(margin=2))
    return cv2.warpAffine(image, matrix, (size, size), flags=interpolation, borderMode=cv2.BORDER_REPLICATE)


def prefiltered(image: np.ndarray, matrix: np.ndarray, corners: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """An image that can be sampled through `matrix` without aliasing, and the matrix from it to the output.

    If `matrix` shrinks the photo, the part that lands within the output's `corners` is averaged down first.
    """
    scale = float(np.hypot(*matrix[0, :2]))
    if scale >= 0.8:
        return image, matrix
    corners = transform(corners, invert(matrix))
    extent = np.array(image.shape[1::-1])
    low = corners.min(axis=0).astype(int).clip(0, extent - 1)
    high = np.ceil(corners.max(axis=0)).astype(int).clip(low + 1, extent)
    image, shrink = rescale(image[low[1] : high[1], low[0] : high[0]], scale)
    to_photo = invert(shrink)
    to_photo[:, 2] += low
    return image, matrix @ np.vstack([to_photo, (0, 0, 1)])
