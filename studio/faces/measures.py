"""Numbers that describe faces' own shape, pose and expression apart, for readouts and for colouring maps."""

from collections.abc import Sequence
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


def shape_difference(face: Face, other: Face) -> ShapeDifference:
    return shape_differences([(face, other)])[0]


def shape_differences(pairs: Sequence[tuple[Face, Face]]) -> list[ShapeDifference]:
    """Several pairs take hardly longer than one."""
    faces = [face for pair in pairs for face in pair]
    for each in faces:
        require_68_points(each.landmarks, "Telling own shape from pose and expression", each.name)
    model, landmarks = shape_model(), np.stack([each.landmarks for each in faces])
    _, pose, expression = model.split(landmarks)
    own, expressive = model.own_shape(landmarks), model.mean_face_with(expression)
    return [
        ShapeDifference(
            phi(own[row], own[row + 1]),
            float(np.linalg.norm(pose[row, :2] - pose[row + 1, :2])),
            phi(expressive[row], expressive[row + 1]),
        )
        for row in range(0, len(faces), 2)
    ]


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
