"""The spaces in which images are compared: a model's codes and the references, all of unit length."""

import threading
from dataclasses import dataclass, field

import numpy as np

from studio.data.aligned_set import AlignedSet, Squares
from studio.data.aligning import AlignedImage
from studio.data.digests import array_digest
from studio.explore import references
from studio.models.encoder import Codes, Encoder
from studio.models.similarity import unit

_BATCH = 1024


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
        if code not in self._digests:
            self._digests[code] = array_digest(self.members(code))
        return self._digests[code]

    def vector(self, probe: int | AlignedImage, code: str) -> np.ndarray:
        """The unit code of one image of the collection, which is given by its row, or of a new photo."""
        if isinstance(probe, int):
            return self.members(code)[probe]
        return self._encoded(Squares.of([probe]), code)[0]

    def _unit_codes(self, code: str) -> np.ndarray:
        if code in self.codes:
            return unit(self.codes[code])
        if code == references.LANDMARKS:  # These need no pixels to be read.
            return unit(references.landmark_codes(self.aligned.landmarks()))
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
        if code == references.LANDMARKS:
            return unit(references.landmark_codes(squares.landmarks))
        return unit(references.pixel_codes(self.encoder.seen(squares.images)))
