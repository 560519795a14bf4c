"""A face: a photo with its landmarks."""

import json
import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from studio.errors import DarkPhotoError, NoFaceError, StudioError
from studio.faces import landmark_model as landmark_models
from studio.faces.detection import to_grey
from studio.faces.finding import Turn, find_upright, turned
from studio.faces.fit_check import is_doubtful
from studio.faces.overlays import with_landmarks
from studio.faces.photo import PhotoSource, load_photo, name_of, save_photo
from studio.faces.pts import LANDMARK_SUFFIXES, read_landmarks, read_text, write_landmarks
from studio.faces.resample import rescale
from studio.faces.shape import LANDMARK_COUNT, outline_area, transform
from studio.faces.shape_model import shape_model
from studio.markup import cell_output, picture

SUPPLIED = "supplied"
MIN_POINTS, MAX_POINTS = 10, 1000
_DARK = 16  # 12-bit data in a 16-bit file stays below this level.
_LEAST_TRUST = 0.25  # Fits to everyday photos stay above this.
_SHOWN = 360  # pixels, in a notebook


@dataclass(frozen=True, eq=False, repr=False)
class Face:
    """One face in a photo.

    `image` is the whole upright photo: RGB `uint8`, `(H, W, 3)`. `landmarks` is `(68, 2)`, `(x, y)` in
    pixels, in dlib's order; your own may have another number of points. `landmark_model` names the model
    that found them, or is `"supplied"`.
    """

    image: np.ndarray
    landmarks: np.ndarray
    name: str = "the given image"
    landmark_model: str = SUPPLIED
    _settings: Mapping[str, Any] = field(default_factory=dict, kw_only=True)  # of the call that made it
    _turn: Turn | None = field(default=None, kw_only=True)
    _unused_tem: Path | None = field(default=None, kw_only=True)
    _remarks: tuple[str, ...] = field(default=(), kw_only=True)  # of the edit that made it
    _was_doubtful: bool | None = field(default=None, kw_only=True)  # before that edit

    def __post_init__(self) -> None:
        object.__setattr__(self, "image", load_photo(self.image, self.name))
        object.__setattr__(self, "landmarks", _checked(self.landmarks, self.image, self.name))

    @cached_property
    def doubtful(self) -> bool:
        """Whether landmarks that a model found seem to be wrong, as they are under a mask."""
        if self._was_doubtful is not None:
            return self._was_doubtful
        detected = self.landmark_model != SUPPLIED and not self._settings
        return detected and len(self.landmarks) == LANDMARK_COUNT and is_doubtful(self.image, self.landmarks)

    @property
    def turned_by(self) -> int:
        """The degrees by which a sideways or upside-down photo was turned clockwise; otherwise 0."""
        return self._turn.degrees if self._turn else 0

    @property
    def warnings(self) -> list[str]:
        """What you should know about how this face was read, as sentences."""
        warnings = list(self._remarks)
        if self._turn:
            warnings.append(f"{self.name} was turned {self.turned_by} degrees clockwise, to stand upright.")
        if self._unused_tem:
            warnings.append(f"{self._unused_tem} was seen but not used: name it as the landmarks to use it.")
        if self.doubtful:
            warnings.append(
                f"The landmarks of {self.name} are doubtful, as when a face is covered or turned far aside: "
                "check them, and mend them in the swap page's editor."
            )
        elif self._has_stray_points():
            warnings.append(
                f"The landmarks of {self.name} lie far outside the range of real faces, so little of its "
                "own shape is believed: look for a stray point."
            )
        return warnings

    def _has_stray_points(self) -> bool:
        supplied = self.landmark_model == SUPPLIED and not self._settings
        if not (supplied and len(self.landmarks) == LANDMARK_COUNT):
            return False
        return bool(shape_model().trust(self.landmarks[None])[0] < _LEAST_TRUST)

    def with_landmarks(self, landmarks: np.ndarray) -> "Face":
        """The same photo, with these landmarks in place of its own."""
        return Face(self.image, landmarks, self.name, _turn=self._turn)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the photo in the format that the suffix names or, for `.pts` and `.tem`, its landmarks."""
        if not isinstance(path, str | os.PathLike):
            raise StudioError(f"Cannot save {self.name} to a {type(path).__name__}: give a path.")
        if Path(path).suffix.lower() in LANDMARK_SUFFIXES:
            write_landmarks(Path(path), self.landmarks, self._turn.note if self._turn else "")
        else:
            settings = {kind: json.dumps(values) for kind, values in self._settings.items()}
            save_photo(self.image, Path(path), {"Landmark model": self.landmark_model, **settings})

    def __repr__(self) -> str:
        height, width = self.image.shape[:2]
        return f"Face({self.name!r}, {width} x {height}, landmarks: {self.landmark_model})"

    def _repr_html_(self) -> str:
        small, matrix = rescale(self.image, _SHOWN / max(self.image.shape))
        marked = with_landmarks(small, transform(self.landmarks, matrix))
        pictures = (picture(image, self.name, len(small) * 2 // 3) for image in (small, marked))
        return cell_output("", *pictures, note=" ".join([repr(self), *self.warnings]))


FaceSource = Face | PhotoSource


def load_face(
    source: FaceSource,
    face: int = 0,
    *,
    landmarks: str | os.PathLike[str] | np.ndarray | None = None,
    fast: bool = False,
) -> Face:
    """The largest face in a photo, or with `face=1` the second largest, and so on.

    `source` is a path, bytes, an open file, a PIL image or an array. `landmarks`, as a `.pts` or `.tem` file
    or a `(K, 2)` array, takes the place of detection; so does a `.pts` file beside the photo, of the same
    name. With `fast`, the fast landmark model stands in for the compact one. See the result's `warnings`.
    """
    if not isinstance(face, int | np.integer) or face < 0:
        raise StudioError(f"face={face!r} names no face: count from 0, the largest.")
    if isinstance(source, Face):
        if isinstance(landmarks, str | os.PathLike):
            return source.with_landmarks(read_landmarks(Path(landmarks).expanduser()))
        if landmarks is not None:
            return source.with_landmarks(landmarks)
        return _nth_face(source.image, source.name, face, fast) if face else source

    image, name, tem = load_photo(source), name_of(source), None
    if landmarks is None and face == 0 and isinstance(source, str | os.PathLike):
        landmarks, tem = (landmarks_beside(Path(source).expanduser(), kind) for kind in LANDMARK_SUFFIXES)
    if isinstance(landmarks, str | os.PathLike):
        loaded = face_from_file(image, Path(landmarks).expanduser(), name)
    else:
        loaded = _nth_face(image, name, face, fast) if landmarks is None else Face(image, landmarks, name)
    return replace(loaded, _unused_tem=tem) if tem else loaded


def load_faces(source: PhotoSource) -> list[Face]:
    """Every face that the detector finds in a photo, largest first."""
    return list(find_faces(load_photo(source), name_of(source)))


def landmarks_beside(photo: Path, suffix: str = ".pts") -> Path | None:
    stem = str(photo).removesuffix(photo.suffix)  # Making a Path of each name would slow small photos.
    return next(map(Path, filter(os.path.isfile, (stem + suffix, stem + suffix.upper()))), None)


def face_from_file(image: np.ndarray, path: Path, name: str, file_name: str | None = None) -> Face:
    """A photo with a file's landmarks. If they were saved after the photo was turned, it is turned again."""
    landmarks = read_landmarks(path, file_name)
    turn = Turn.noted_in(read_text(path, file_name or str(path)), image)
    return Face(turned(image, turn.degrees) if turn else image, landmarks, name, _turn=turn)


def find_faces(image: np.ndarray, name: str, fast: bool = False) -> Iterator[Face]:
    """Largest first. The slow search for small faces runs only if the caller asks for more."""
    model = landmark_models.current(fast)
    degrees, shapes = find_upright(to_grey(image), model)
    upright, turn = turned(image, degrees), Turn.of(image, degrees) if degrees else None
    anyone = False
    for landmarks in shapes:
        anyone = True
        yield Face(upright, landmarks, name, model.id, _turn=turn)
    if not anyone and 0 < image.max() < _DARK:
        raise DarkPhotoError(
            f"{name} is almost black, with no level above {image.max()} of 255, as happens to "
            "10-bit or 12-bit data in a 16-bit file: scale it to the whole range."
        )
    if not anyone:
        raise no_face_in(name)


def no_face_in(name: str) -> NoFaceError:
    return NoFaceError(
        f"No face was found in {name}: use a photo in which a face looks towards the camera, "
        "or supply its landmarks as a .pts file."
    )


def check_same_points(face: Face, name: str, count: int) -> None:
    """Refuse `face` unless it has as many landmarks as the face called `name`, which has `count`."""
    if len(face.landmarks) != count:
        raise StudioError(
            f"{face.name} has {len(face.landmarks)} landmarks and {name} has {count}: "
            "give every face the same points, in the same order."
        )


def _nth_face(image: np.ndarray, name: str, index: int, fast: bool) -> Face:
    faces = list(islice(find_faces(image, name, fast), int(index) + 1))
    if len(faces) <= index:
        count = f"{len(faces)} face{'s' * (len(faces) > 1)}"
        raise StudioError(f"{name} shows only {count}: choose a lower face number.")
    return faces[index]


def remarks_on(edited: Face) -> list[str]:
    """Those of its warnings that are about the edit that made it."""
    return list(edited._remarks)  # noqa: SLF001


def _checked(landmarks: np.ndarray, image: np.ndarray, name: str) -> np.ndarray:
    try:
        points = np.array(landmarks, dtype=float)
    except (TypeError, ValueError):
        points = np.empty(0)
    if (
        points.shape[1:] != (2,)
        or not MIN_POINTS <= len(points) <= MAX_POINTS
        or not np.isfinite(points).all()
    ):
        raise StudioError(
            f"The landmarks for {name} are not 68 finite points, nor another number from {MIN_POINTS} to "
            f"{MAX_POINTS:,}: give an array with a row of x, y for each."
        )
    size = np.array(image.shape[1::-1])
    near = (np.abs(points - size / 2) < 2 * size).all()
    if not (near and (np.abs(points.mean(axis=0) - size / 2) < size / 2).all()):
        raise StudioError(
            f"The landmarks for {name} lie outside its {size[0]} x {size[1]} pixels: "
            "give points measured on this photo, upright."
        )
    if np.linalg.svd(points - points.mean(axis=0), compute_uv=False)[1] < np.sqrt(len(points)):
        raise StudioError(f"The landmarks for {name} cover no area: give them in pixels, not as fractions.")
    if len(points) == LANDMARK_COUNT and outline_area(points) < 0:
        raise StudioError(
            f"The landmarks for {name} are a mirror image of a face: write x before y, "
            "and start the jaw at the left of the picture."
        )
    return points
