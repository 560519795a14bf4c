"""The spaces in which images are compared: a model's codes and the references, all of unit length."""

import threading
from dataclasses import dataclass, field

import numpy as np

from studio.errors import StudioError
from studio.evaluation.encoders import Encoder, StoredCodes, own_model
from studio.explore import references
from studio.explore.digests import array_digest
from studio.explore.examining import Examined, Sight
from studio.models.model import Codes
from studio.models.similarity import unit

_BATCH = 1024


@dataclass(eq=False)
class Spaces:
    encoder: Encoder
    examined: Examined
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

    def vector(self, probe: int | Sight, code: str) -> np.ndarray:
        """Of a member, by its row, or of a new photo."""
        if isinstance(probe, int):
            return self.members(code)[probe]
        square, landmarks = probe.square[None], probe.landmarks[None]
        if code not in self.codes:
            pixels = code == references.PIXELS
            return unit((self._pixel_codes(square) if pixels else references.landmark_codes(landmarks))[0])
        if isinstance(self.encoder, StoredCodes):
            raise StudioError(
                f"{self.encoder.name} is a file of codes, which cannot encode a new photo: "
                "choose an image of the collection."
            )
        return unit(self.encoder.of_squares(square, landmarks)[code][0])

    def _made(self, code: str) -> np.ndarray:
        if code in self.codes:
            return unit(self.codes[code])
        if code != references.PIXELS:
            return unit(references.landmark_codes(self.examined.landmarks))
        count, units = len(self.examined.keys), np.empty((0, 0), np.float32)
        for start in range(0, count, _BATCH):
            rows = np.arange(start, min(start + _BATCH, count))
            part = unit(self._pixel_codes(self.examined.squares(rows)))
            units = units if start else np.empty((count, part.shape[1]), np.float32)
            units[rows] = part
        return units

    def _pixel_codes(self, squares: np.ndarray) -> np.ndarray:
        model = own_model(self.encoder)
        return references.pixel_codes(model._seen(squares) if model else squares)
