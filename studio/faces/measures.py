"""Numbers that describe faces' own shape, pose and expression apart, for readouts and for colouring maps."""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from studio.faces.face import Face
from studio.faces.shape import LANDMARK_COUNT, phi, require_68_points
from studio.faces.shape_model import EXPRESSION_NAMES, POSE_NAMES, shape_model

OWN_SHAPE_NAMES = ("own shape 1", "own shape 2", "own shape 3")
MEASURE_NAMES = (*POSE_NAMES, *EXPRESSION_NAMES, *OWN_SHAPE_NAMES, "distinctiveness")
KEEP_HINT = "The two heads are posed differently. For a natural result, add --keep pose,expression."
# From these differences of yaw and pitch on, in degrees, a swap of the whole shape starts to look bent.
_ANOTHER_POSE = (10, 19)


class ShapeDifference(NamedTuple):
    """How far apart two faces are. Each is 0 for faces that are alike in that respect."""

    own_shape: float  # phi, between the faces seen from the front with no expression
    pose: float  # the difference in yaw and pitch together, in degrees
    expression: float  # phi, between the mean face with each one's expression


def before_and_after(swaps: Sequence[tuple[Face, Face, Face]]) -> list[tuple[ShapeDifference, ...]]:
    """For each face, result and donor: how far the first two are from the donor."""
    for each in chain(*swaps):
        require_68_points(each.landmarks, "Telling own shape from pose and expression", each.name)
    model, shapes = shape_model(), np.array([[each.landmarks for each in swap] for swap in swaps])
    # One call for all takes hardly longer than one for a single face.
    faces = shapes.reshape(-1, LANDMARK_COUNT, 2)
    _, pose, expression = model.split(faces)
    own = model.own_shape_of_swaps(faces, *(shapes[:, part].repeat(3, axis=0) for part in (0, 2)))
    expressive = model.mean_face_with(expression)

    def between(row: int, other: int) -> ShapeDifference:
        turn = float(np.linalg.norm(pose[row, :2] - pose[other, :2]))
        return ShapeDifference(phi(own[row], own[other]), turn, phi(expressive[row], expressive[other]))

    return [(between(row, row + 2), between(row + 1, row + 2)) for row in range(0, len(faces), 3)]


def poses_differ(face: Face, other: Face) -> bool:
    """Whether a swap between these faces would do better to keep the pose."""
    if not len(face.landmarks) == len(other.landmarks) == LANDMARK_COUNT:
        return False
    first, second = shape_model().split(np.stack([face.landmarks, other.landmarks])).pose[:, :2]
    return bool(np.linalg.norm((first - second) / _ANOTHER_POSE) > 1)


def face_measures(landmarks: np.ndarray) -> dict[str, np.ndarray]:
    """Each of `MEASURE_NAMES` for `(N, 68, 2)` landmarks, with NaN for a row that has none.

    The own shapes are the three components that tell people apart best. Distinctiveness is the own shape's
    distance from the mean face's.
    """
    known = np.isfinite(landmarks).all(axis=(1, 2))
    own, pose, expression = shape_model().split(landmarks[known].astype(float))
    values = np.full((len(landmarks), len(MEASURE_NAMES)), np.nan)
    values[known] = np.column_stack(
        [pose, expression, own[:, : len(OWN_SHAPE_NAMES)], np.linalg.norm(own, axis=1)]
    )
    return dict(zip(MEASURE_NAMES, values.T, strict=True))
