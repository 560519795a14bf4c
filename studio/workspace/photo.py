"""A photo that a user brought to a page."""

import secrets
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from studio.faces.face import Face, FaceSource, find_faces, landmarks_beside, load_face
from studio.faces.photo import load_photo, name_of
from studio.workspace.portrait import Portrait

T = TypeVar("T")


@dataclass(frozen=True)
class Photo:
    """A photo never changes. Its `token` identifies it, and stands for it in the browser."""

    name: str = field(compare=False)
    content: Face | np.ndarray = field(compare=False)  # a Face if its landmarks are known
    faces: tuple[Face, ...] = field(default=(), compare=False)  # everyone in it, if all were looked for
    token: str = field(default_factory=lambda: secrets.token_hex(16))
    cache: dict[Hashable, Any] = field(default_factory=dict, compare=False, repr=False)

    @classmethod
    def of(cls, source: "FaceSource | Photo", find_face: bool, name: str | None = None) -> "Photo":
        """With `find_face`, the content is the largest face in the photo."""
        if isinstance(source, Photo):
            ready = not find_face or isinstance(source.content, Face)
            return source if ready else cls.of(source.content, find_face, source.name)
        if isinstance(source, Face):
            return cls(name or Path(source.name).name, source)
        if find_face and isinstance(source, str | Path) and landmarks_beside(Path(source).expanduser()):
            return cls.of(load_face(source), find_face, name)
        image, name = load_photo(source, name), name or Path(name_of(source)).name
        return cls(name, next(find_faces(image, name)) if find_face else image)

    def derived(self, key: Hashable, compute: Callable[[], T]) -> T:
        """Something that is slow to derive from this photo. It is computed once for each key."""
        if key not in self.cache:
            self.cache[key] = compute()
        return self.cache[key]

    @property
    def portrait(self) -> Portrait:
        return self.derived(Portrait, lambda: Portrait.of(load_face(Photo.of(self, find_face=True).content)))

    @property
    def image(self) -> np.ndarray:
        return self.content.image if isinstance(self.content, Face) else self.content
