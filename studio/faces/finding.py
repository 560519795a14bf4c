"""Finding the faces in a photo, which may lie on its side or upside down, with no EXIF tag to say so."""

import re
import zlib
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from studio.faces.detection import Box, Detections, search, searches
from studio.faces.fit_check import doubt, is_doubtful
from studio.faces.landmark_model import LandmarkModel
from studio.faces.shape import spread

_QUICK_SEARCHES = 3  # Every orientation gets these, before any gets the slow searches for small faces.
_TURNED_MAX_SCALE = 1.5  # A turned photo is enlarged no further, so that one with no face is soon refused.
_CLEAR = 1.0  # A face with this detector score is believed, even if it is covered.
_DOUBT_PER_SCORE = 5  # An orientation's merit is its detector score, less its fit's doubt divided by this.
_WORTH_TURNING = 0.25  # the least merit for which a photo is turned
_SURELY_UPRIGHT = 2.0  # Of turned photos, 0.3% have less doubt than this in a fit to their middle.
_CENTRED_MAX_SCALE = 2.0  # A face that fills the middle of a photo needs no more enlarging than this.
_TILTS, _SURE_FIT = (-30, 30), -1.0  # degrees to try for a doubtful fit, and the most doubt in a better one
_SMALL_PHOTO = 256  # A photo of up to this many pixels a side is probably cropped to one face.


class Turn(NamedTuple):
    """How a photo was turned upright."""

    degrees: int  # clockwise
    checksum: int  # of the pixels before the turn

    @classmethod
    def of(cls, image: np.ndarray, degrees: int) -> "Turn":
        return cls(degrees, zlib.crc32(image.data))

    @classmethod
    def noted_in(cls, text: str, image: np.ndarray) -> "Turn | None":
        """The turn that the text of a landmark file records, if it records one for these very pixels."""
        noted = re.search(r"turned (90|180|270) degrees", text)
        turn = cls.of(image, int(noted[1])) if noted else None
        return turn if turn and turn.note in text else None

    @property
    def note(self) -> str:
        return f"These points lie on the photo {self.checksum:08x}, turned {self.degrees} degrees clockwise."


def turned(image: np.ndarray, degrees: int) -> np.ndarray:
    return np.ascontiguousarray(np.rot90(image, -degrees // 90)) if degrees else image


def guessed_landmarks(grey: np.ndarray, model: LandmarkModel, box: Box) -> np.ndarray | None:
    """The landmarks of a face that is roughly in `box`, if the model fits it well with no detector."""
    if model.needs_detector:
        return None
    landmarks = model.locate(grey, box)
    return None if is_doubtful(grey, landmarks) else landmarks


def find_upright(grey: np.ndarray, model: LandmarkModel) -> tuple[int, Iterator[np.ndarray]]:
    """The clockwise turn that stands the faces upright, and their landmarks after it, largest first.

    A photo is turned only if it shows no good face as it is, and a better one when it is turned.
    """
    if max(grey.shape) <= _SMALL_PHOTO and not model.needs_detector:
        first = model.locate(grey, Box(0.5 * grey.shape[1], 0.55 * grey.shape[0], 0.55 * min(grey.shape)))
        if (first_doubt := doubt(grey, first)) <= 0:
            taken = Box.around(first)
            others = ([box for box in boxes if not taken.covers(box)] for boxes in search(grey))
            return 0, chain([first], _mended(grey, model, _located(grey, model, others)))
        if first_doubt < _SURELY_UPRIGHT:  # Searches for turned or tiny faces would take most of the time.
            return 0, _mended(grey, model, _located(grey, model, searches(grey, _CENTRED_MAX_SCALE)))

    given = _Orientation(grey, 0, model)
    turns: list[_Orientation] = []
    for searches_as_given, searches_turned in ((_QUICK_SEARCHES, _QUICK_SEARCHES), (None, 1)):
        given.look(searches_as_given)
        if given.score >= _CLEAR or given.doubt < 0:
            break
        turns = turns or [_Orientation(grey, degrees, model) for degrees in (90, 180, 270)]
        for turn in turns:
            turn.look(searches_turned)
        best = max(turns, key=lambda turn: turn.merit)
        if best.merit > given.merit and (best.merit > _WORTH_TURNING or best.score >= _CLEAR):
            return best.degrees, best.shapes()
        if given.largest:
            break
    return 0, given.shapes()


class _Orientation:
    """The search of a photo that is turned one way."""

    def __init__(self, grey: np.ndarray, degrees: int, model: LandmarkModel) -> None:
        self.degrees, self.grey, self.model = degrees, turned(grey, degrees), model
        self.searches: Iterator[Detections] = (
            searches(self.grey, _TURNED_MAX_SCALE) if degrees else searches(grey)
        )
        self.largest: list[np.ndarray] = []  # the landmarks from the first search that found anybody
        self.score, self.doubt = -np.inf, np.inf

    def look(self, count: int | None) -> None:
        """Run up to `count` more searches, unless one has found somebody."""
        if not self.largest and (found := next(filter(None, islice(self.searches, count)), None)):
            self.largest, self.score = list(_located(self.grey, self.model, [found])), max(found.values())
            self.doubt = min(doubt(self.grey, landmarks) for landmarks in self.largest)

    @property
    def merit(self) -> float:
        return self.score - self.doubt / _DOUBT_PER_SCORE

    def shapes(self) -> Iterator[np.ndarray]:
        found = chain(self.largest, _located(self.grey, self.model, self.searches))
        return _mended(self.grey, self.model, found)


def _mended(grey: np.ndarray, model: LandmarkModel, shapes: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
    """The detector finds heads that lean further than a landmark model can follow."""
    for landmarks in shapes:
        tried = (
            [_refitted(grey, model, landmarks, tilt) for tilt in _TILTS]
            if is_doubtful(grey, landmarks)
            else []
        )
        doubts = [doubt(grey, each) for each in tried]
        yield tried[int(np.argmin(doubts))] if min(doubts, default=0) < _SURE_FIT else landmarks


def _refitted(grey: np.ndarray, model: LandmarkModel, landmarks: np.ndarray, tilt: float) -> np.ndarray:
    for _ in range(2):  # A fit that slipped frames the face badly.
        landmarks = model.locate(grey, Box.around(landmarks), tilt)
    return landmarks


def _located(grey: np.ndarray, model: LandmarkModel, found: Iterable[Iterable[Box]]) -> Iterator[np.ndarray]:
    for boxes in found:
        yield from sorted((model.locate(grey, box) for box in boxes), key=spread, reverse=True)
