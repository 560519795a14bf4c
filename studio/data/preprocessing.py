"""From a photo to the square that a model sees. Preparing a set and encoding one photo both use this."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from studio.data.collection import Framing
from studio.errors import StudioError
from studio.faces import landmark_model
from studio.faces.alignment import align
from studio.faces.detection import search, to_grey
from studio.faces.face import Face, FaceSource, load_face
from studio.faces.photo import load_photo
from studio.faces.resample import cut, resize, square_matrix
from studio.faces.shape import LANDMARK_COUNT, transform

ALIGNMENTS = ("face", "resize")
MIN_SIZE, MAX_SIZE = 16, 512


@dataclass(frozen=True)
class Preprocessing:
    align: str  # "face": detect and align to the template. "resize": scale the whole image.
    size: int

    def __post_init__(self) -> None:
        if self.align not in ALIGNMENTS:
            raise StudioError(f"There is no alignment {self.align!r}: choose face or resize.")
        if not MIN_SIZE <= self.size <= MAX_SIZE:
            raise StudioError(
                f"A size of {self.size} is out of range: choose {MIN_SIZE} to {MAX_SIZE} pixels."
            )

    @property
    def landmark_model(self) -> str:
        """The id of the landmark model that this would use now, if it uses one."""
        return landmark_model.identify(landmark_model.choose()[0]) if self.align == "face" else ""

    def __call__(self, source: FaceSource) -> tuple[np.ndarray, np.ndarray]:
        """The square image, and its landmarks, which are NaN for an image that is only resized."""
        if self.align == "face":
            face = load_face(source)
            return align(face.image, face.landmarks, self.size)
        image = source.image if isinstance(source, Face) else load_photo(source)
        return resize(image, self.size, self.size)[0], np.full((LANDMARK_COUNT, 2), np.nan)

    def framed(self, source: Path | np.ndarray, framing: Framing) -> tuple[np.ndarray, np.ndarray, bool]:
        """As a call, for an image of a public face set; and whether the detector missed the face."""
        face, missed = framed_face(source, framing)
        if framing.square is None:
            return *self(face), missed
        x, y, side = framing.square(face.image.shape[1], face.image.shape[0])
        matrix = square_matrix(np.array([x, y]), side, self.size)
        return cut(face.image, matrix, self.size), transform(face.landmarks, matrix), missed


def framed_face(source: Path | np.ndarray, framing: Framing) -> tuple[Face, bool]:
    """The face that a public data set means, and whether the detector missed it."""
    image = load_photo(source)
    grey = to_grey(image)
    fixed = framing.box(image.shape[1], image.shape[0])
    found = None
    if framing.detect:  # a bystander may be larger than the subject
        found = next((box for boxes in search(grey) for box in boxes if box.covers(fixed)), None)
    model = landmark_model.current()
    face = Face(image, model.locate(grey, found or fixed), landmark_model=model.id)
    return face, framing.detect and found is None
