"""From one photo to the square image that a model takes."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from studio.data.collection import Framing
from studio.data.disk_cache import DiskCache, key_of
from studio.errors import DarkPhotoError, NoFaceError, StudioError
from studio.faces import landmark_model
from studio.faces.alignment import align
from studio.faces.detection import search, to_grey
from studio.faces.face import Face, FaceSource, load_face, no_face_in
from studio.faces.finding import Turn, guessed_landmarks, turned
from studio.faces.photo import load_photo, name_of
from studio.faces.resample import cut, rescale, resize, square_matrix
from studio.faces.shape import LANDMARK_COUNT, spread, transform

ALIGNMENTS = ("face", "head", "resize")
MIN_SIZE, MAX_SIZE = 16, 512
_THUMBNAIL = 176
_SHOWN, _RAISED = 2.55, 0.4  # in spreads of the landmarks: half a thumbnail's side, and room for the hair


@dataclass(frozen=True)
class AlignedImage:
    square: np.ndarray
    landmarks: np.ndarray  # in the square; NaN for an image that was only resized
    original: Face | np.ndarray

    @property
    def thumbnail(self) -> np.ndarray:
        """The head, or the whole image if it is no face."""
        if not isinstance(face := self.original, Face):
            return rescale(face, min(1, _THUMBNAIL / max(face.shape)))[0]
        size = spread(face.landmarks)
        head = face.image[
            square_around(face.landmarks.mean(axis=0) - (0, _RAISED * size), _SHOWN * size, face.image)
        ]
        return rescale(head, _THUMBNAIL / max(head.shape))[0]


@dataclass(frozen=True)
class Preprocessing:
    """The input that a model wants."""

    align: str  # "face" or the wider "head": detect, and align to the template. "resize": only scale.
    size: int

    def __post_init__(self) -> None:
        if self.align not in ALIGNMENTS:
            raise StudioError(f"There is no alignment {self.align!r}: choose face, head or resize.")
        if not MIN_SIZE <= self.size <= MAX_SIZE:
            raise StudioError(
                f"A size of {self.size} is out of range: choose {MIN_SIZE} to {MAX_SIZE} pixels."
            )

    @property
    def finds_faces(self) -> bool:
        return self.align != "resize"

    @property
    def fast(self) -> bool:
        """Whether it takes the fast one of our landmark models. Models of faces learnt from the other."""
        return self.align == "head"

    @property
    def landmark_model(self) -> str:
        """The id of the landmark model that this would use now, if it uses one."""
        return landmark_model.identify(landmark_model.choose(self.fast)[0]) if self.finds_faces else ""

    def __call__(self, source: FaceSource, framing: Framing | None = None) -> AlignedImage:
        if not self.finds_faces:
            image = source.image if isinstance(source, Face) else load_photo(source)
            return AlignedImage(
                resize(image, self.size, self.size)[0], np.full((LANDMARK_COUNT, 2), np.nan), image
            )
        face = load_face(source, fast=self.fast)
        if framing is None or framing.square is None or self.align == "head":
            return AlignedImage(*align(face.image, face.landmarks, self.size, self.align), face)
        x, y, side = framing.square(face.image.shape[1], face.image.shape[0])
        matrix = square_matrix(np.array([x, y]), side, self.size)
        return AlignedImage(cut(face.image, matrix, self.size), transform(face.landmarks, matrix), face)


def square_around(centre: np.ndarray, half: float, image: np.ndarray) -> tuple[slice, slice]:
    """The rows and columns of a square around `(x, y)`, moved into the image, and cut if it does not fit."""
    size = np.array(image.shape[1::-1])
    side = np.minimum(round(2 * half), size)
    left, top = (centre - side / 2).round().astype(int).clip(0, size - side)
    return slice(top, top + side[1]), slice(left, left + side[0])


def framed_face(source: Path | np.ndarray, framing: Framing, fast: bool = False) -> tuple[Face, bool]:
    """The face that a public data set means, and whether the detector missed it."""
    image = load_photo(source)
    grey = to_grey(image)
    fixed = framing.box(image.shape[1], image.shape[0])
    model, found = landmark_model.current(fast), None
    if framing.detect and (guessed := guessed_landmarks(grey, model, fixed)) is not None:
        return Face(image, guessed, landmark_model=model.id), False
    if framing.detect:  # a bystander may be larger than the subject
        found = next((box for boxes in search(grey) for box in boxes if box.covers(fixed)), None)
    face = Face(image, model.locate(grey, found or fixed), landmark_model=model.id)
    return face, framing.detect and found is None


def cached_face(
    source: Path | np.ndarray, framing: Framing | None, digest: str, cache: DiskCache, fast: bool = False
) -> tuple[Face, bool]:
    """As `framed_face`, for any image. Each is searched once, whatever sizes models then ask for."""
    key = key_of(digest, landmark_model.identify(landmark_model.choose(fast)[0]), framing and framing.name)
    if digest and (known := next(cache.get("face", [key]))) is not None:
        if not known:
            raise no_face_in(name_of(source))
        landmarks, found_by, missed, degrees = json.loads(known)
        image = load_photo(source)
        turn = Turn.of(image, degrees) if degrees else None
        return Face(turned(image, degrees), landmarks, name_of(source), found_by, _turn=turn), missed
    try:
        face, missed = (
            framed_face(source, framing, fast) if framing else (load_face(source, fast=fast), False)
        )
    except NoFaceError as error:  # other troubles may pass, and are quick to find again
        if not isinstance(error, DarkPhotoError):  # The cache would not remember its cause.
            cache.put("face", {key: b""})
        raise
    cache.put(
        "face",
        {key: json.dumps([face.landmarks.tolist(), face.landmark_model, missed, face.turned_by]).encode()},
    )
    return face, missed
