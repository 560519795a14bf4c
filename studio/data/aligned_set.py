"""A collection's images as a model takes them, whether they lie in the cache or in a prepared folder."""

import io
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import pandas as pd
from PIL import Image

from studio.data.aligning import AlignedImage, Preprocessing
from studio.data.collection import Collection
from studio.data.disk_cache import DiskCache

Rows = np.ndarray | slice


class Squares(NamedTuple):
    """Some aligned images in memory."""

    images: np.ndarray  # (N, size, size, 3) uint8
    landmarks: np.ndarray  # (N, 68, 2), which are NaN for an image that was only resized

    @classmethod
    def of(cls, aligned: Sequence[AlignedImage]) -> "Squares":
        return cls(
            np.stack([each.square for each in aligned]), np.stack([each.landmarks for each in aligned])
        )


@dataclass(frozen=True, eq=False)
class AlignedSet:
    """The usable images of a collection. Rows count those of `collection.table`."""

    collection: Collection
    preprocessing: Preprocessing
    landmark_model: str
    folder: Path  # holds the pixels, and what is derived from them
    skipped: pd.DataFrame  # id, reason
    skipped_file: Path
    fixed_boxes: int
    stored_rows: np.ndarray  # for each row, its place in the arrays below and in `read`
    read: Callable[[np.ndarray], np.ndarray]
    stored_keys: np.ndarray  # each names one image's content and preprocessing in the cache
    stored_landmarks: np.ndarray
    stored_brightness: np.ndarray | None = None

    def __len__(self) -> int:
        return len(self.stored_rows)

    def images(self, rows: Rows = slice(None)) -> np.ndarray:
        return self.read(self.stored_rows[rows])

    def landmarks(self, rows: Rows = slice(None)) -> np.ndarray:
        return self.stored_landmarks[self.stored_rows[rows]]

    def keys(self, rows: Rows = slice(None)) -> list[str]:
        return self.stored_keys[self.stored_rows[rows]].tolist()

    def squares(self, rows: Rows = slice(None)) -> Squares:
        return Squares(self.images(rows), self.landmarks(rows))

    def batches(self, size: int = 256) -> Iterator[Squares]:
        return (self.squares(slice(start, start + size)) for start in range(0, len(self), size))

    def select(self, rows: np.ndarray) -> "AlignedSet":
        return replace(self, collection=self.collection.select(rows), stored_rows=self.stored_rows[rows])

    def brightness(self) -> np.ndarray:
        if self.stored_brightness is not None:
            return self.stored_brightness[self.stored_rows]
        return np.array(
            [value for batch in self.batches() for value in map(brightness_of, *batch)], np.float32
        )

    def thumbnails(self, rows: Sequence[int]) -> list[bytes]:
        """JPEG files. Where the photo shows no more than its aligned square, they show the square."""
        wanted = np.array(rows, int)
        stored = list(DiskCache().get("thumbnail", self.keys(wanted)))
        squares = iter(self.images(wanted[[not each for each in stored]]))
        return [each or jpeg(next(squares)) for each in stored]

    def summary(self) -> str:
        text = f"{len(self):,} images of {self.collection.name} are ready"
        if self.fixed_boxes:
            text += f", {self.fixed_boxes:,} of them with a fixed box in place of a detection"
        if len(self.skipped):
            text += f"; {len(self.skipped):,} skipped, as {self.skipped_file} lists"
        return text + "."


def brightness_of(square: np.ndarray, landmarks: np.ndarray) -> float:
    """From 0 to 1. For a face it is that of the middle of the square, which is skin."""
    margin = len(square) // 4 if np.isfinite(landmarks).all() else 0
    middle = np.ascontiguousarray(square[margin : len(square) - margin, margin : len(square) - margin])
    return float(cv2.cvtColor(middle, cv2.COLOR_RGB2GRAY).mean() / 255)


def jpeg(picture: np.ndarray) -> bytes:
    Image.fromarray(picture).save(file := io.BytesIO(), "jpeg", quality=90, subsampling=0)
    return file.getvalue()
