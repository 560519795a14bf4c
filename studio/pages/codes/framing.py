"""Where a photo ends in a model's square. The model sees its edge repeated, which makes a head a tower."""

from collections.abc import Iterable

import cv2
import numpy as np

from studio.faces.alignment import alignment_matrix
from studio.faces.face import Face
from studio.faces.masks import hull
from studio.faces.resample import Window
from studio.faces.shape import transform
from studio.models.encoder import Encoder

_BLANK = 150  # a grey level
_UNNOTICED = 1 / 12  # of the square's side: streaks that are no longer pass for more of the photo
_FINER = 4  # for a smooth, slanting edge
_NOTHING = np.zeros((1, 1))


def beyond_the_photo(model: Encoder, face: Face | None) -> np.ndarray:
    """For each pixel that a model of whole heads sees, the share that is to be left blank."""
    if face is None or model.preprocessing is None or model.preprocessing.align != "head":
        return _NOTHING
    size = model.preprocessing.size
    matrix = alignment_matrix(face.landmarks, _FINER * size, "head")
    corners = transform(Window(0, 0, *face.image.shape[1::-1]).corners(margin=0.5), matrix)
    beyond = 1 - hull(corners, (_FINER * size,) * 2)
    if cv2.distanceTransform(beyond, cv2.DIST_L2, 5).max() <= _UNNOTICED * len(beyond):
        return _NOTHING
    square = cv2.resize(255 * np.dstack([beyond] * 3), (size, size), interpolation=cv2.INTER_AREA)
    return model.seen(square[None])[0, ..., 0] / 255


def blank_between(start: np.ndarray, end: np.ndarray, amount: np.ndarray | float) -> np.ndarray:
    """On the way from one photo's l to another's, a picture ends where either photo does."""
    return np.maximum(start * (amount < 1), end * (amount > 0))


def explained(blanks: Iterable[np.ndarray]) -> str:
    """A sentence for a caption, if there is anything to explain."""
    return " Plain grey lies beyond a photo's edge." * any(each.any() for each in blanks)


def framed(images: np.ndarray, blank: np.ndarray) -> np.ndarray:
    """One image or a stack of them."""
    return (images + blank[..., None] * (_BLANK - images.astype(np.float32))).round().astype(np.uint8)
