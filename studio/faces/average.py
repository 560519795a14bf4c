"""Averaging any number of faces, with one photo in memory at a time."""

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np

from studio.atomic import writing_to
from studio.errors import StudioError
from studio.faces import masks
from studio.faces.blending import Blend
from studio.faces.face import Face, FaceSource, check_same_points, load_face
from studio.faces.finding import turned
from studio.faces.photo import load_photo
from studio.faces.resample import Window
from studio.faces.shape import mean_shape, phi, spread
from studio.faces.swap import joined_models
from studio.faces.warp import warp_into
from studio.progress import Progress, silent

_SIDE, _CENTRE = 5.4, (0.5, 0.585)  # A new frame's side, in spreads, and where the face lies in it.
_FEW = 8  # Up to this many faces, a mean would show each one's hair and collar as a ghost.
_PER_PHI = 3  # A photo suits a mean by the share of the frame that it fills, less this much of its distance.
_ROWS = 256


@dataclass(frozen=True)
class Member:
    """A face to average, whose pixels are read only when they are needed."""

    landmarks: np.ndarray
    size: tuple[int, int]  # the photo's width and height
    landmark_model: str
    read_image: Callable[[], np.ndarray]
    turned_by: int  # what `read_image` gives must be turned by this many degrees

    @classmethod
    def of(cls, face: Face, read_image: Callable[[], np.ndarray], turned_by: int = 0) -> "Member":
        height, width = face.image.shape[:2]
        return cls(face.landmarks, (width, height), face.landmark_model, read_image, turned_by)


def average_faces(faces: Iterable[FaceSource], *, progress: Progress = silent) -> Face:
    """The average face: every photo is warped to the mean shape, and their colours are averaged there.

    Photos of one size give an average of that size. Otherwise it is a square portrait, whose face has the
    median size. Given paths or a generator, only a few photos are in memory at any time.
    """
    if isinstance(faces, str | os.PathLike | bytes | Face) or not isinstance(faces, Iterable):
        raise StudioError("average_faces takes several faces: give a list of faces or of photos' paths.")
    members: list[Member] = []
    first_name = ""
    with TemporaryDirectory() as folder:
        for index, source in enumerate(faces):
            face = load_face(source)
            first_name = first_name or face.name
            if members:
                check_same_points(face, first_name, len(members[0].landmarks))
            if isinstance(source, str | os.PathLike):
                members.append(Member.of(face, partial(load_photo, source), face.turned_by))
            elif isinstance(faces, Sequence) and isinstance(source, Face | np.ndarray):
                members.append(Member.of(face, partial(load_photo, face.image)))
            else:  # A generator or an open file cannot be read twice.
                with writing_to(path := Path(folder, f"{index}.npy")):
                    np.save(path, face.image)
                members.append(Member.of(face, partial(np.load, path)))
            progress("Finding faces", index + 1, len(faces) if isinstance(faces, Sequence) else index + 1)
        if not members:
            raise StudioError("There are no faces to average: give at least one.")
        return average_members(members, progress=progress)


def average_members(
    members: Sequence[Member],
    shape: np.ndarray | None = None,
    always_median: bool = False,
    progress: Progress = silent,
) -> Face:
    """The average, in the members' mean shape or, if they share one frame, in any `shape` within it.

    With `always_median`, the hair and clothes are never one person's.
    """
    target, window = _frame(members)
    target = target if shape is None else shape
    canvas = (window.height, window.width)
    mouth = masks.mouth_mask(target, canvas)
    total, weights = np.zeros((*canvas, 3), np.float32), np.zeros(canvas, np.float32)
    few = []
    for done, member in enumerate(members, start=1):
        image = turned(member.read_image(), member.turned_by)
        warped, covered = warp_into(image, member.landmarks, target, window)
        # A photo counts only where it has pixels, and closed lips give no teeth.
        weight = covered + 1e-4
        weight *= 1 - 0.99 * (1 - masks.mouth_shown(member.landmarks, target)) * mouth
        total += warped * weight[..., None]
        weights += weight
        if 1 < len(members) <= _FEW:
            few.append((warped, float(covered.mean()) - _PER_PHI * phi(target, member.landmarks)))
        progress("Averaging", done, len(members))
    mean = cv2.convertScaleAbs(np.divide(total, weights[..., None], out=total))
    return Face(
        _without_ghosts(Face(mean, target), few, always_median) if few else mean,
        target,
        f"the average of {len(members):,} face{'s' * (len(members) > 1)}",
        joined_models(member.landmark_model for member in members),
        _settings={"Average": {"faces": len(members)}},
    )


def _frame(members: Sequence[Member]) -> tuple[np.ndarray, Window]:
    """The mean shape, and the picture that it lies in."""
    shapes = np.stack([member.landmarks for member in members])
    centred = shapes - shapes.mean(axis=1, keepdims=True)
    sizes = np.array([spread(shape) for shape in shapes])
    mean = mean_shape(centred / sizes[:, None, None])
    mean *= np.median(sizes) / spread(mean)
    if len({member.size for member in members}) == 1:
        return mean + shapes.mean(axis=(0, 1)), Window(0, 0, *members[0].size)
    side = round(_SIDE * spread(mean))
    return mean + np.multiply(_CENTRE, side), Window(0, 0, side, side)


def _without_ghosts(mean: Face, few: list[tuple[np.ndarray, float]], always_median: bool) -> np.ndarray:
    """The mean face in other surroundings. `few` has each warped photo, and how well it suits the mean.

    The surroundings are those of the photo that suits it best. Their median, which is nobody's,
    serves only people with much the same hair and skin: for others it shows seams.
    """
    images = [image for image, _ in few]
    best = max(few, key=lambda photo: (photo[1], photo[0].mean()))[0]
    if not always_median:
        host = Face(best, mean.landmarks)
        return Blend(host, host, host, mean).image(1.0)
    if len(images) % 2 == 0:  # The median of an even number is the mean of two, which would be a ghost again.
        images.append(best)
    median, size = np.empty_like(mean.image), spread(mean.landmarks)
    for rows in (slice(top, top + _ROWS) for top in range(0, len(median), _ROWS)):
        median[rows] = np.median([image[rows] for image in images], axis=0)
    # The median's skin is given the mean's colour, so that the forehead and the neck match the face.
    cheeks = masks.cheeks(mean.landmarks, median.shape)
    shift = np.subtract(cv2.mean(mean.image, cheeks), cv2.mean(median, cheeks))
    skin = masks.find_skin(median, mean.landmarks).likely
    median = cv2.blendLinear(cv2.add(median, shift), median, skin, 1 - skin)
    face = masks.fading_in(masks.hull(masks.with_forehead(mean.landmarks, 0.2), median.shape), 0.3 * size)
    return cv2.blendLinear(mean.image, median, face, 1 - face)
