"""Finding faces with dlib's HOG detector, on reduced copies from coarse to fine."""

import threading
from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

import cv2
import numpy as np

from studio.faces.resample import rescale
from studio.faces.shape import invert, spread, transform

# The detector sees faces of about 80 pixels and up. These are the long sides at which a photo is searched.
_SEARCH_SIDES = (200, 500, 1200, 2400, 4800)
_FINEST_FOR_FURTHER_FACES = 2400
_SMALLEST_FACE = 24  # in the photo's pixels; enlarging it further finds only noise
_MARGIN = 48  # This lets a tightly cropped face fit inside the detector's window.
_lock = threading.Lock()  # A dlib detector keeps the image that it is scanning.


class Box(NamedTuple):
    """A detection: the centre and side of a square, in photo pixels."""

    x: float
    y: float
    side: float

    @classmethod
    def around(cls, landmarks: np.ndarray) -> "Box":
        """About the one that the detector gives for a face with these landmarks."""
        x, y = landmarks.mean(axis=0)
        return cls(x, y, 2.8 * spread(landmarks))

    def covers(self, other: "Box") -> bool:
        return max(abs(self.x - other.x), abs(self.y - other.y)) < self.side / 2


Detections = dict[Box, float]  # each with its score: 0 at the detector's threshold, about 1 for a clear face


def to_grey(image: np.ndarray) -> np.ndarray:
    return cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)


def search(grey: np.ndarray) -> Iterator[list[Box]]:
    """The faces that each finer search adds. The largest come first, so a caller may stop early."""
    return (list(found) for found in searches(grey) if found)


def searches(grey: np.ndarray, max_scale: float = 80 / _SMALLEST_FACE) -> Iterator[Detections]:
    """Like `search`, with scores, and with an empty result for each search that adds nobody."""
    found: Detections = {}
    for side in _SEARCH_SIDES:
        if found and side > _FINEST_FOR_FURTHER_FACES:
            return
        scale = min(side / max(grey.shape), max_scale)
        seen = _detect(grey, scale)
        new = {box: score for box, score in seen.items() if not any(old.covers(box) for old in found)}
        found |= new
        yield new
        if scale >= max_scale:
            return


def _detect(grey: np.ndarray, scale: float) -> Detections:
    reduced, matrix = rescale(grey, scale)
    padded = np.pad(reduced, _MARGIN, mode="edge")
    with _lock:
        rectangles, scores, _ = _detector().run(padded, 0)
    boxes = {}
    for r, score in zip(rectangles, scores, strict=True):
        centre = np.array([r.left() + r.right(), r.top() + r.bottom()]) / 2 - _MARGIN
        x, y = transform(centre, invert(matrix))
        boxes[Box(x, y, (r.width() + r.height()) / 2 / scale)] = score
    return boxes


@cache
def _detector() -> Any:
    import dlib  # Imported late, as training hosts may lack it.

    return dlib.get_frontal_face_detector()
