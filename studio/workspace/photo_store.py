"""The photos that pages show. The browser holds only a token for each, which no other tab can guess."""

import os
import pickle
import threading
from dataclasses import replace
from functools import cached_property
from tempfile import TemporaryFile
from typing import IO

from studio.errors import StudioError
from studio.workspace.photo import Photo

_ALWAYS_IN_MEMORY, _MAX_MEMORY = 16, 600_000_000  # photos, and bytes of pixels


class PhotoStore:
    """No photo is forgotten while the studio runs. The least recently used move to a temporary file."""

    def __init__(self) -> None:
        self._recent: dict[str, Photo] = {}
        self._offsets: dict[str, int] = {}
        self._lock = threading.RLock()

    def add(self, photo: Photo) -> Photo:
        with self._lock:
            self._recent.pop(photo.token, None)
            self._recent[photo.token] = photo
            while (
                len(self._recent) > _ALWAYS_IN_MEMORY
                and sum(each.image.nbytes for each in self._recent.values()) > _MAX_MEMORY
            ):
                oldest = self._recent.pop(next(iter(self._recent)))
                if oldest.token not in self._offsets:
                    self._offsets[oldest.token] = self._file.seek(0, os.SEEK_END)
                    pickle.dump(replace(oldest, cache={}), self._file)
        return photo

    def __getitem__(self, token: str) -> Photo:
        with self._lock:
            if token in self._recent:
                return self.add(self._recent[token])
            if token not in self._offsets:
                raise StudioError("The studio no longer holds that photo: reload the page, and add it again.")
            self._file.seek(self._offsets[token])
            return self.add(pickle.load(self._file))

    @cached_property
    def _file(self) -> IO[bytes]:
        """It has no name, so only this process can write it, and it goes when the process ends."""
        return TemporaryFile()
