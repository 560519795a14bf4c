"""What the landmark editor's script is given, and landmarks for a face that no model could fit."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from studio.data.aligning import square_around
from studio.errors import StudioError
from studio.faces.alignment import template
from studio.faces.face import Face
from studio.faces.resample import rescale
from studio.faces.shape import LANDMARK_COUNT, REGIONS, outline_area, spread, transform
from studio.markup import source_of
from studio.pages.swap.view import SLOTS, UNPLACED, SwapView
from studio.workspace.photo import Photo

_LONG_SIDE = 1100  # of each picture, in pixels
_HEAD = 2.4  # in spreads: half the side of the sharper picture
_LEAST_BREADTH = 3  # pixels, of the three clicks that place a face
_LEFT_EYE, _RIGHT_EYE = range(36, 42), range(42, 48)
# The lines that join each feature's landmarks.
_FEATURES: dict[str, list[Sequence[int]]] = {
    "jaw": [REGIONS["jaw"]],
    "brow at the left": [range(17, 22)],
    "brow at the right": [range(22, 27)],
    "nose": [range(27, 31), range(31, 36)],
    "eye at the left": [[*_LEFT_EYE, 36]],
    "eye at the right": [[*_RIGHT_EYE, 42]],
    "mouth": [[*range(48, 60), 48], [*range(60, 68), 60]],
}


def description(view: SwapView) -> dict[str, Any] | None:
    if not view.editing:
        return None
    face = view.photo(view.editing).face
    features = _FEATURES if len(face.landmarks) == LANDMARK_COUNT else {}
    return {
        "slot": view.editing,
        "letter": SLOTS[view.editing],
        "photo": getattr(view, view.editing),
        "name": getattr(view, view.editing).name,
        "size": face.image.shape[1::-1],
        "points": face.landmarks.tolist(),
        "features": [{"name": name, "lines": list(map(list, lines))} for name, lines in features.items()],
        "unplaced": face.landmark_model == UNPLACED,
    }


def pictures(face: Face) -> list[dict[str, Any]]:
    """The whole photo and, if that had to be shrunk, the head again. Each has its place in the photo."""
    height, width = face.image.shape[:2]
    parts = [(slice(0, height), slice(0, width))]
    if max(height, width) > _LONG_SIDE:
        parts.append(square_around(face.landmarks.mean(axis=0), _HEAD * spread(face.landmarks), face.image))
    layers = []
    for rows, columns in parts:
        part = face.image[rows, columns]
        layers.append(
            {
                "href": source_of(rescale(part, min(1, _LONG_SIDE / max(part.shape)))[0]),
                "x": float(columns.start - 0.5),  # A landmark at 0 lies on the middle of the first pixel.
                "y": float(rows.start - 0.5),
                "width": part.shape[1],
                "height": part.shape[0],
            }
        )
    return layers


def with_mean_face(photo: Photo) -> Photo:
    """A photo in which no face was found, with the mean face's landmarks in its middle."""
    size = np.array(photo.image.shape[1::-1])
    points = template(int(size.min() // 2))
    return Photo(photo.name, Face(photo.image, points - points.mean(axis=0) + size / 2, photo.name, UNPLACED))


def mean_face_at(clicks: np.ndarray) -> np.ndarray:
    """The mean face, with its eyes and mouth on three `(x, y)` points. Either eye may come first."""
    if np.linalg.svd(clicks - clicks.mean(axis=0), compute_uv=False)[1] < _LEAST_BREADTH:
        raise StudioError("Those clicks lie on one spot or line: place anew, on each eye and then the mouth.")
    mean = template(100)
    anchors = np.array([[*mean[part].mean(axis=0), 1] for part in (_LEFT_EYE, _RIGHT_EYE, REGIONS["mouth"])])
    fits = (transform(mean, np.linalg.solve(anchors, clicks[order]).T) for order in ([0, 1, 2], [1, 0, 2]))
    return max(fits, key=outline_area)
