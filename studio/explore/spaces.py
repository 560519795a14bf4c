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
    examined: AlignedSet
    codes: Codes
    _units: Codes = field(default_factory=dict)
    _digests: dict[str, str] = field(default_factory=dict)
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def members(self, code: str) -> np.ndarray:
        """A row for each image."""
        with self._lock:
            if code not in self._units:
                self._units[code] = self._made(code)
            return self._units[code]

    def digest(self, code: str) -> str:
        if code not in self._digests:
            self._digests[code] = array_digest(self.members(code))
        return self._digests[code]

    def vector(self, probe: int | AlignedImage, code: str) -> np.ndarray:
        """Of a member, by its row, or of a new photo."""
        if isinstance(probe, int):
            return self.members(code)[probe]
        square, landmarks = probe.square[None], probe.landmarks[None]
        if code not in self.codes:
            pixels = code == references.PIXELS
            return unit((self._pixel_codes(square) if pixels else references.landmark_codes(landmarks))[0])
        return unit(self.encoder.encode_squares(Squares(square, landmarks))[code][0])

    def _made(self, code: str) -> np.ndarray:
        if code in self.codes:
            return unit(self.codes[code])
        if code != references.PIXELS:
            return unit(references.landmark_codes(self.examined.landmarks()))
        count, units = len(self.examined), np.empty((0, 0), np.float32)
        for start in range(0, count, _BATCH):
            rows = np.arange(start, min(start + _BATCH, count))
            part = unit(self._pixel_codes(self.examined.images(rows)))
            units = units if start else np.empty((count, part.shape[1]), np.float32)
            units[rows] = part
        return units

    def _pixel_codes(self, squares: np.ndarray) -> np.ndarray:
        return references.pixel_codes(self.encoder.seen(squares))
