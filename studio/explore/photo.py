"""A photo that a user brought to a page."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from studio.explore.portrait import Portrait
from studio.faces.face import Face, FaceSource, find_faces, landmarks_beside, load_face
from studio.faces.photo import load_photo, name_of


@dataclass(frozen=True, eq=False)
class Photo:
    """`content` is a `Face` if its landmarks are known."""

    name: str
    content: Face | np.ndarray
    cache: dict = field(default_factory=dict)  # for what is slow to derive from it

    @classmethod
    def of(cls, source: "FaceSource | Photo", faces: bool, name: str | None = None) -> "Photo":
        """With `faces`, the largest face in it."""
        if isinstance(source, Photo):
            known = not faces or isinstance(source.content, Face)
            return source if known else cls.of(source.content, faces, source.name)
        if isinstance(source, Face):
            return cls(name or Path(source.name).name, source)
        if faces and isinstance(source, str | Path) and landmarks_beside(Path(source).expanduser()):
            return cls.of(load_face(source), faces, name)
        image, called = load_photo(source, name), name or Path(name_of(source)).name
        return cls(called, next(find_faces(image, called)) if faces else image)

    @classmethod
    def showing(cls, portrait: Portrait) -> "Photo":
        return cls(portrait.whole.name, portrait.whole, {Portrait: portrait})

    @property
    def portrait(self) -> Portrait:
        if Portrait not in self.cache:
            self.cache[Portrait] = Portrait.of(load_face(Photo.of(self, faces=True).content))
        return self.cache[Portrait]

    @property
    def image(self) -> np.ndarray:
        return self.content.image if isinstance(self.content, Face) else self.content
