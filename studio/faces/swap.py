"""Giving one face the geometry of another."""

from collections.abc import Iterable, Sequence

import numpy as np

from studio.errors import StudioError
from studio.faces.face import Face, FaceSource, check_same_points, load_face
from studio.faces.shape import REGIONS, phi, require_68_points
from studio.faces.shape_model import KEEPABLE
from studio.faces.target import donor_shape, target_shape
from studio.faces.warp import FaceWarp

MIN_AMOUNT, MAX_AMOUNT = -1.0, 2.0
Names = str | Iterable[str] | None


def swap_geometry(
    appearance: FaceSource,
    geometry: FaceSource,
    amount: float = 1.0,
    regions: Names = None,
    *,
    keep: Names = (),
) -> Face:
    """The photo `appearance`, at its full size, with the face bent to the shape of `geometry`.

    `amount` runs from -1 (a caricature, away from the donor) through 0 (the photo, untouched) and 1 (the
    donor's shape) to 2. `regions` picks what moves, from jaw, brows, eyes, nose and mouth; all by default.
    With `keep=("pose", "expression")` only the donor's own face shape is taken, which suits everyday photos.
    The result's landmarks are where the warp sent the photo's; they are not detected again.
    """
    check_amount(amount)
    regions, keep = checked_regions(regions), checked_keep(keep)
    face, donor = load_face(appearance), load_face(geometry)
    target = swapped_landmarks(face, donor, amount, regions, keep)
    settings = {"amount": float(amount), "regions": list(regions)} | ({"keep": list(keep)} if keep else {})
    return Face(
        FaceWarp(face.landmarks, target).apply(face.image),
        target,
        f"{face.name} with the geometry of {donor.name}",
        joined_models([face.landmark_model, donor.landmark_model]),
        _settings={"Swap": settings},
    )


def swapped_landmarks(
    face: Face, donor: Face, amount: float, regions: Sequence[str], keep: Sequence[str]
) -> np.ndarray:
    check_same_points(donor, face.name, len(face.landmarks))
    if keep:
        require_68_points(face.landmarks, "Keeping the pose or expression", face.name)
    if 0 < len(regions) < len(REGIONS):
        require_68_points(face.landmarks, "Choosing regions", face.name)
    return target_shape(face.landmarks, donor_shape(face.landmarks, donor.landmarks, keep), amount, regions)


def joined_models(landmark_models: Iterable[str]) -> str:
    """What a result records as its landmark model: each of its sources' models, once."""
    return " + ".join(dict.fromkeys(name for names in landmark_models for name in names.split(" + ")))


def shape_distance(face: FaceSource, other: FaceSource) -> float:
    """The DAG paper's phi, after taking out position, size and tilt. 0 means the same shape."""
    face, other = load_face(face), load_face(other)
    check_same_points(other, face.name, len(face.landmarks))
    return phi(face.landmarks, other.landmarks)


def check_amount(amount: float, name: str = "amount") -> None:
    if not (isinstance(amount, int | float | np.number) and MIN_AMOUNT <= float(amount) <= MAX_AMOUNT):
        raise StudioError(f"The {name} {amount!r} is out of range: choose a number from -1 to 2.")


def checked_regions(regions: Names) -> tuple[str, ...]:
    if regions is None:
        return tuple(REGIONS)
    return _checked_names(regions, tuple(REGIONS), "There is no region {!r}")


def checked_keep(keep: Names) -> tuple[str, ...]:
    return () if keep is None else _checked_names(keep, KEEPABLE, "A swap cannot keep {!r}")


def _checked_names(given: str | Iterable[str], known: tuple[str, ...], refusal: str) -> tuple[str, ...]:
    """The known names in a list, or in text with commas. An empty list is a choice; empty text is a slip."""
    is_list = isinstance(given, Iterable) and not isinstance(given, str)
    text = " ".join(map(str, given)) if is_list else str(given)
    names = text.lower().replace(",", " ").split()
    for name in names or ([] if is_list else [text]):
        if name not in known:
            raise StudioError(f"{refusal.format(name)}: choose from {', '.join(known)}.")
    return tuple(name for name in known if name in names)
