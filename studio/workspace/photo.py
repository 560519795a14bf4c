"""A photo that a user brought to a page, and the store of them.

The browser holds only a token for each photo, which no other tab can guess.
"""

import os
import pickle
import secrets
import threading
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any, TypeVar

import numpy as np

from studio.errors import StudioError
from studio.faces.face import Face, FaceSource, find_faces, landmarks_beside, load_face
from studio.faces.photo import load_photo, name_of
from studio.faces.pts import LANDMARK_SUFFIXES
from studio.workspace.portrait import Portrait

T = TypeVar("T")
_ALWAYS_IN_MEMORY, _MAX_MEMORY = 16, 600_000_000  # photos, and bytes of pixels


@dataclass(frozen=True)
class Photo:
    """A photo never changes. Its `token` identifies it, and stands for it in the browser."""

    name: str = field(compare=False)
    content: Face | np.ndarray = field(compare=False)  # a Face if its landmarks are known
    faces: tuple[Face, ...] = field(default=(), compare=False)  # everyone in it, if all were looked for
    token: str = field(default_factory=lambda: secrets.token_hex(16))
    cache: dict[Hashable, Any] = field(default_factory=dict, compare=False, repr=False)

    @classmethod
    def of(
        cls, source: "FaceSource | Photo", find_face: bool, name: str | None = None, fast: bool = False
    ) -> "Photo":
        """With `find_face`, the content is the largest face in the photo. `fast` is as for `load_face`."""
        if isinstance(source, Photo):
            ready = not find_face or isinstance(source.content, Face)
            return source if ready else cls.of(source.content, find_face, source.name, fast)
        if isinstance(source, Face):
            return cls(name or Path(source.name).name, source)
        path = Path(source).expanduser() if isinstance(source, str | Path) else None
        if find_face and path and any(landmarks_beside(path, suffix) for suffix in LANDMARK_SUFFIXES):
            return cls.of(load_face(source, fast=fast), find_face, name)
        image, name = load_photo(source, name), name or Path(name_of(source)).name
        return cls(name, next(find_faces(image, name, fast)) if find_face else image)

    def derived(self, key: Hashable, compute: Callable[[], T]) -> T:
        """Something that is slow to derive from this photo. It is computed once for each key."""
        if key not in self.cache:
            self.cache[key] = compute()
        return self.cache[key]

    def with_landmarks(self, points: Sequence[Sequence[float]]) -> "Photo":
        face = self.face.with_landmarks(np.array(points))
        return Photo(self.name, face, tuple(face if each is self.face else each for each in self.faces))

    def while_dragged(self, points: tuple[tuple[float, float], ...]) -> "Photo":
        """As `with_landmarks`, but quick: the portrait's small copy is used again. The last one is kept."""
        known, photo = self.cache.get("dragged", ((), self))
        if known != points:
            photo = self.with_landmarks(points)
            photo.cache[Portrait] = self.portrait.with_face(photo.face)
            self.cache["dragged"] = points, photo
        return photo

    @property
    def face(self) -> Face:
        return self.derived(Face, lambda: load_face(Photo.of(self, find_face=True).content))

    @property
    def portrait(self) -> Portrait:
        return self.derived(Portrait, lambda: Portrait.of(self.face))

    @property
    def image(self) -> np.ndarray:
        return self.content.image if isinstance(self.content, Face) else self.content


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
