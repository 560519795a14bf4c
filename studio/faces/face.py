"""A face: a photo with its landmarks."""

import json
import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from studio.errors import NoFaceError, StudioError
from studio.faces import landmark_model
from studio.faces.detection import search, to_grey
from studio.faces.overlays import with_landmarks
from studio.faces.photo import PhotoSource, load_photo, name_of, save_photo
from studio.faces.pts import read_pts
from studio.faces.resample import rescale
from studio.faces.shape import LANDMARK_COUNT, outline_area, spread, transform
from studio.markup import cell_output, picture

SUPPLIED = "supplied"
_SHOWN = 360  # pixels, in a notebook


@dataclass(frozen=True, eq=False, repr=False)
class Face:
    """One face in a photo.

    `image` is the whole upright photo: RGB `uint8`, `(H, W, 3)`. `landmarks` is `(68, 2)`, `(x, y)` in
    pixels, in dlib's order. `landmark_model` names the model that found them, or is `"supplied"`.
    """

    image: np.ndarray
    landmarks: np.ndarray
    name: str = "the given image"
    landmark_model: str = SUPPLIED
    _swap: Mapping[str, Any] = field(default_factory=dict, kw_only=True)  # the settings that made it

    def __post_init__(self) -> None:
        object.__setattr__(self, "image", load_photo(self.image, self.name))
        object.__setattr__(self, "landmarks", _checked(self.landmarks, self.image, self.name))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the photo, whole or not at all, in the format that the suffix names."""
        if not isinstance(path, str | os.PathLike):
            raise StudioError(f"Cannot save {self.name} to a {type(path).__name__}: give a path.")
        swap = {"Swap": json.dumps(self._swap)} if self._swap else {}
        save_photo(self.image, Path(path), {"Landmark model": self.landmark_model, **swap})

    def __repr__(self) -> str:
        height, width = self.image.shape[:2]
        return f"Face({self.name!r}, {width} x {height}, landmarks: {self.landmark_model})"

    def _repr_html_(self) -> str:
        small, matrix = rescale(self.image, _SHOWN / max(self.image.shape))
        marked = with_landmarks(small, transform(self.landmarks, matrix))
        pictures = (picture(image, self.name, len(small) * 2 // 3) for image in (small, marked))
        return cell_output("", *pictures, note=repr(self))


FaceSource = Face | PhotoSource


def load_face(
    source: FaceSource, face: int = 0, *, landmarks: str | os.PathLike[str] | np.ndarray | None = None
) -> Face:
    """The largest face in a photo, or with `face=1` the second largest, and so on.

    `source` is a path, bytes, an open file, a PIL image or an array. `landmarks`, as a `.pts` file or a
    `(68, 2)` array, takes the place of detection; so does a `.pts` file beside the photo, of the same name.
    """
    if not isinstance(face, int | np.integer) or face < 0:
        raise StudioError(f"face={face!r} names no face: count from 0, the largest.")
    if isinstance(source, Face):
        if landmarks is None and face == 0:
            return source
        image, name = source.image, source.name
    else:
        image, name = load_photo(source), name_of(source)
    if landmarks is None and face == 0 and isinstance(source, str | os.PathLike):
        landmarks = landmarks_beside(Path(source).expanduser())
    if isinstance(landmarks, str | os.PathLike):
        landmarks = read_pts(Path(landmarks).expanduser())
    if landmarks is not None:
        return Face(image, landmarks, name)
    count = 0
    for count, found in enumerate(find_faces(image, name), start=1):
        if count > face:
            return found
    raise StudioError(f"{name} shows only {count} face{'s' * (count > 1)}: choose a lower face number.")


def load_faces(source: PhotoSource) -> list[Face]:
    """Every face that the detector finds in a photo, largest first."""
    return list(find_faces(load_photo(source), name_of(source)))


def landmarks_beside(photo: Path) -> Path | None:
    return next((path for path in map(photo.with_suffix, (".pts", ".PTS")) if path.is_file()), None)


def find_faces(image: np.ndarray, name: str) -> Iterator[Face]:
    """Largest first. The slow search for small faces runs only if the caller asks for more."""
    model, grey = landmark_model.current(), to_grey(image)
    anyone = False
    for boxes in search(grey):
        for landmarks in sorted((model.locate(grey, box) for box in boxes), key=spread, reverse=True):
            anyone = True
            yield Face(image, landmarks, name, model.id)
    if not anyone:
        raise no_face_in(name)


def no_face_in(name: str) -> NoFaceError:
    return NoFaceError(
        f"No face was found in {name}: use an upright photo in which a face looks towards the camera, "
        "or supply its landmarks as a .pts file."
    )


def _checked(landmarks: np.ndarray, image: np.ndarray, name: str) -> np.ndarray:
    try:
        points = np.array(landmarks, dtype=float)
    except (TypeError, ValueError):
        points = np.empty(0)
    if points.shape != (LANDMARK_COUNT, 2) or not np.isfinite(points).all():
        raise StudioError(f"The landmarks for {name} are not 68 finite points: give a (68, 2) array of x, y.")
    size = np.array(image.shape[1::-1])
    near = (np.abs(points - size / 2) < 2 * size).all()
    if not (near and (np.abs(points.mean(axis=0) - size / 2) < size / 2).all()):
        raise StudioError(
            f"The landmarks for {name} lie outside its {size[0]} x {size[1]} pixels: "
            "give points measured on this photo, upright."
        )
    if np.linalg.svd(points - points.mean(axis=0), compute_uv=False)[1] < np.sqrt(LANDMARK_COUNT):
        raise StudioError(f"The landmarks for {name} cover no area: give them in pixels, not as fractions.")
    if outline_area(points) < 0:
        raise StudioError(
            f"The landmarks for {name} are a mirror image of a face: write x before y, "
            "and start the jaw at the left of the picture."
        )
    return points
