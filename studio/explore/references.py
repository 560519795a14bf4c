"""The spaces in which images are compared: a model's codes, and the references that need no model.

The references are raw landmarks and raw pixels. Some plain measures of each face come from them too.
"""

import threading
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from studio.data.aligned_set import AlignedSet, Squares
from studio.data.aligning import AlignedImage
from studio.data.digests import array_digest
from studio.faces.alignment import template
from studio.faces.measures import OWN_SHAPE_NAMES, face_measures
from studio.faces.resample import resize
from studio.faces.shape import OUTER_EYE_CORNERS
from studio.models.encoder import Codes, Encoder
from studio.models.similarity import unit

LANDMARKS, PIXELS = "landmarks", "pixels"
PIXEL_SIDE = 24
# Aligning takes the roll out, and `derived_measures` has the mouth's opening.
SHAPE_MEASURES = ("yaw", "pitch", "smile", *OWN_SHAPE_NAMES, "distinctiveness")
_FACES_AT_ONCE = 5000
_JAW_ENDS, _NOSE_TIP, _UPPER_LIP, _LOWER_LIP = (1, 15), 30, (61, 62, 63), (67, 66, 65)
_BATCH = 1024


def landmark_codes(landmarks: np.ndarray) -> np.ndarray:
    """Each shape centred and turned onto the template. Images without landmarks get zeros."""
    complex_shapes = (points @ (1, 1j) for points in (np.nan_to_num(landmarks), template(64)))
    shapes, mean = (each - each.mean(axis=-1, keepdims=True) for each in complex_shapes)
    turned = shapes * np.exp(-1j * np.angle(shapes @ mean.conj()))[:, None]
    return np.hstack([turned.real, turned.imag]).astype(np.float32)


def pixel_codes(images: np.ndarray) -> np.ndarray:
    """Small copies, measured from mid grey. Measured from black, all images would have a cosine near 1."""
    side = min(PIXEL_SIDE, images.shape[1])
    return np.array([resize(image, side, side)[0].ravel() for image in images], np.float32) - 127.5


def derived_measures(landmarks: np.ndarray, brightness: np.ndarray) -> pd.DataFrame:
    """Lengths are in units of the distance between the outer corners of the eyes."""
    if np.isnan(landmarks).all():
        return pd.DataFrame({"brightness": brightness})
    points = landmarks[..., 0] + 1j * landmarks[..., 1]
    left, right = (points[:, corner] for corner in OUTER_EYE_CORNERS)
    with np.errstate(invalid="ignore"):
        level = (points - left[:, None]) / (right - left)[:, None]
    near, far = (level[:, end].real for end in _JAW_ENDS)
    return pd.DataFrame(
        {
            "pose": (2 * level[:, _NOSE_TIP].real - near - far) / (far - near),
            "face width": far - near,
            "mouth opening": (level[:, _LOWER_LIP] - level[:, _UPPER_LIP]).imag.mean(axis=1).clip(0),
            "brightness": brightness,
        }
    )


def shape_measures(landmarks: np.ndarray) -> pd.DataFrame:
    """Pose, expression and own shape, as the shape model tells them apart."""
    batches = (
        landmarks[start : start + _FACES_AT_ONCE] for start in range(0, len(landmarks), _FACES_AT_ONCE)
    )
    return pd.concat(
        (pd.DataFrame(face_measures(each))[list(SHAPE_MEASURES)] for each in batches), ignore_index=True
    )


@dataclass(eq=False)
class Spaces:
    encoder: Encoder
    aligned: AlignedSet
    codes: Codes
    _units: Codes = field(default_factory=dict)
    _digests: dict[str, str] = field(default_factory=dict)
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def members(self, code: str) -> np.ndarray:
        """The unit code of each image of the collection, a row for each."""
        with self._lock:
            if code not in self._units:
                self._units[code] = self._unit_codes(code)
            return self._units[code]

    def digest(self, code: str) -> str:
        members = self.members(code)
        with self._lock:
            if code not in self._digests:
                self._digests[code] = array_digest(members)
            return self._digests[code]

    def vector(self, probe: int | AlignedImage, code: str) -> np.ndarray:
        """The unit code of one image of the collection, which is given by its row, or of a new photo."""
        if isinstance(probe, int):
            return self.members(code)[probe]
        return self._encoded(Squares.of([probe]), code)[0]

    def _unit_codes(self, code: str) -> np.ndarray:
        if code in self.codes:
            return unit(self.codes[code])
        if code == LANDMARKS:  # These need no pixels to be read.
            return unit(landmark_codes(self.aligned.landmarks()))
        # The pixel codes of a large collection are too big to be held twice, so they are filled in place.
        units = np.empty(
            (len(self.aligned), len(self._encoded(self.aligned.squares(slice(1)), code)[0])), np.float32
        )
        for number, squares in enumerate(self.aligned.batches(_BATCH)):
            units[number * _BATCH : (number + 1) * _BATCH] = self._encoded(squares, code)
        return units

    def _encoded(self, squares: Squares, code: str) -> np.ndarray:
        if code in self.codes:
            return unit(self.encoder.encode_squares(squares)[code])
        if code == LANDMARKS:
            return unit(landmark_codes(squares.landmarks))
        return unit(pixel_codes(self.encoder.seen(squares.images)))
