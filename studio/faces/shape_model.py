"""The shape model, which splits 68 landmarks into the person's own shape, the head's pose and the expression.

Every method takes `(N, 68, 2)` landmarks, `(x, y)`, in any frame. `studio.recipes.shape_model` fits it.
A face is compared with the mean face seen in the same pose. The difference, turned to the front and made
symmetric, is linear in the expression and in the own shape.
"""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from safetensors.numpy import load_file, save

from studio.faces.shape import LANDMARK_COUNT, fitted_onto, similarity_factor
from studio.locations import shipped_models_dir

KEEPABLE = ("pose", "expression")
POSE_NAMES = ("yaw", "pitch", "roll")
EXPRESSION_NAMES = ("smile", "mouth opening")

_POSE_STEPS = 4
_MAX_ANGLE = np.radians(65)  # Beyond this, half of the landmarks are hidden.
# The range of real faces, in standard deviations: for any one component, and for the root mean square of all.
_MAX_COMPONENT, _MAX_OVERALL = 2.2, 1.25
# A component is swapped in full if this share of its variance lies between people, and less so below that.
_RELIABLE = 0.1
_SURE = 0.25  # likewise, for a change that two photos' errors both went into
_POSED_ALIKE = np.radians(19)


class ShapeParts(NamedTuple):
    """A row per face."""

    own: np.ndarray  # (N, K): 0 is the mean face, and the cosine between two rows compares the people.
    pose: np.ndarray  # (N, 3) in degrees: yaw to the picture's right, pitch down, roll clockwise.
    expression: (
        np.ndarray
    )  # (N, 2): smile (about 0 if neutral, 1 if smiling), and mouth opening in eye spans.


class PoseFit(NamedTuple):
    """Faces beside the mean face in the same pose. Lengths are in spreads of the mean face."""

    angles: np.ndarray  # (N, 2): yaw and pitch, in radians
    roll: np.ndarray  # (N,), in radians
    aligned: np.ndarray  # (N, 68, 2): the landmarks, fitted onto the posed mean face
    frontal: np.ndarray  # (N, 136): their difference from it, without foreshortening


def pose_terms(angles: np.ndarray) -> np.ndarray:
    """The `(N, 8)` functions of yaw and pitch in which a view of the mean face is linear.

    The first six are a rigid head's. The last two follow the jaw's outline, which slides as the head turns.
    """
    (cos_yaw, cos_pitch), (sin_yaw, sin_pitch) = np.cos(angles.T), np.sin(angles.T)
    rigid = [np.ones(len(angles)), sin_yaw * cos_pitch, sin_pitch, cos_yaw - 1, cos_pitch - 1]
    return np.column_stack([*rigid, sin_yaw * sin_pitch, sin_yaw * (cos_yaw - 1), sin_pitch * (cos_yaw - 1)])


@dataclass(frozen=True)
class PoseModel:
    views: np.ndarray  # (8, 136): the landmarks that each of `pose_terms` adds
    angle_weights: np.ndarray  # (136, 2): from a difference of landmarks to a difference of yaw and pitch

    def mean_face(self, angles: np.ndarray) -> np.ndarray:
        return (pose_terms(angles) @ self.views).reshape(-1, LANDMARK_COUNT, 2)

    def fit(self, landmarks: np.ndarray) -> PoseFit:
        angles = np.zeros((len(landmarks), 2))
        for _ in range(_POSE_STEPS):
            mean = self.mean_face(angles)
            step = flat(fitted_onto(landmarks, mean) - mean) @ self.angle_weights
            angles = (angles + step).clip(-_MAX_ANGLE, _MAX_ANGLE)
        mean = self.mean_face(angles)
        aligned = fitted_onto(landmarks, mean)
        roll = -np.angle(similarity_factor(landmarks, mean))
        return PoseFit(angles, roll, aligned, flat((aligned - mean) / np.cos(angles)[:, None]))


@dataclass(frozen=True)
class ShapeModel:
    pose: PoseModel
    expression_weights: np.ndarray  # (136, 2): from `PoseFit.frontal` to the expression
    mean_expression: np.ndarray  # (2,)
    expression_basis: np.ndarray  # (2, 68, 3): how each measure of expression moves the points, with depth
    own_weights: np.ndarray  # (136, K): from `PoseFit.frontal` to components whose variance is about 1
    own_basis: np.ndarray  # (K, 68, 3)
    reliability: np.ndarray  # (K,): the share of each component's variance that lies between people

    def split(self, landmarks: np.ndarray) -> ShapeParts:
        fit = self.pose.fit(landmarks)
        # With these weights, a dot product is the log likelihood ratio's cross term for "the same person".
        weights = np.sqrt(self.reliability / (1 - self.reliability**2))
        return ShapeParts(
            self._own_components(fit) * weights,
            np.degrees(np.column_stack([fit.angles, fit.roll])),
            fit.frontal @ self.expression_weights + self.mean_expression,
        )

    def own_shape(self, landmarks: np.ndarray) -> np.ndarray:
        """`(N, 68, 2)`: each face from the front with no expression, centred on 0, with a spread near 1."""
        return self._face_with(self._swapped_components(self.pose.fit(landmarks)))

    def own_shape_of_swaps(self, results: np.ndarray, faces: np.ndarray, donors: np.ndarray) -> np.ndarray:
        """As `own_shape`. A caricature leaves the range of real faces on purpose, and is not held inside it.

        So each result is believed as far as its face and its donor both are.
        """
        raw, *sources = (self.pose.fit(each).frontal @ self.own_weights for each in (results, faces, donors))
        trust = np.maximum(_trust(raw), np.minimum(*map(_trust, sources)))
        limit = _MAX_COMPONENT + trust * (np.abs(raw) - np.abs(sources).max(axis=0)).clip(min=0)
        return self._face_with((trust * raw).clip(-limit, limit) * self._swapped_shares)

    def trust(self, landmarks: np.ndarray) -> np.ndarray:
        """`(N,)`: the share of each face's own shape that is believed; 1 inside the range of real faces."""
        return _trust(self.pose.fit(landmarks).frontal @ self.own_weights)[:, 0]

    def mean_face_with(self, expression: np.ndarray) -> np.ndarray:
        """`(N, 68, 2)`: the mean face from the front, with each of the `(N, 2)` expressions."""
        change = np.tensordot(expression - self.mean_expression, self.expression_basis, 1)
        return self.pose.mean_face(np.zeros((1, 2))) + change[..., :2]

    def with_own_shape(
        self, landmarks: np.ndarray, donors: np.ndarray, keep: Collection[str] = KEEPABLE
    ) -> np.ndarray:
        """`landmarks`, in their own frames, with the donors' own shape and whatever `keep` does not name."""
        if not keep:
            return fitted_onto(donors, landmarks)
        face, donor = self.pose.fit(landmarks), self.pose.fit(donors)
        change = np.tensordot(
            self._swapped_components(donor) - self._swapped_components(face), self.own_basis, 1
        )
        if "expression" not in keep:
            expression = (donor.frontal - face.frontal) @ self.expression_weights
            change = change + np.tensordot(expression, self.expression_basis, 1)
        angles = _with_apparent_pitch(face.angles, donor.angles) if "pose" in keep else donor.angles
        turned = _turned(
            face.frontal.reshape(-1, LANDMARK_COUNT, 2) + change[..., :2], change[..., 2], angles
        )
        return fitted_onto(self.pose.mean_face(angles) + turned, landmarks)

    def turned_move(self, landmarks: np.ndarray, move: np.ndarray) -> np.ndarray:
        """How a `move` that was meant for faces seen from the front looks on these, in their own frames.

        An expression has depth: a smile draws the lips' corners back, so the far one seems to move less.
        """
        fit = self.pose.fit(landmarks)
        upright = similarity_factor(landmarks, fit.aligned)
        frontal = _times(move, upright)
        depth = flat(frontal) @ self.expression_weights @ self.expression_basis[..., 2]
        return _times(_turned(frontal, depth, fit.angles), 1 / upright)

    def own_components(self, landmarks: np.ndarray) -> np.ndarray:
        """`(N, K)`, each with a variance of about 1 among real photos."""
        return self._own_components(self.pose.fit(landmarks))

    def own_change(self, frontal: np.ndarray, change: np.ndarray) -> np.ndarray:
        """What of a `change` to one `frontal` face is own shape, as a change of `own_components`.

        It has no pose or expression, and little of the components that a landmark model's errors fill.
        """
        before, after = self.pose.fit(np.stack([frontal, frontal + change])).frontal @ self.own_weights
        return (after - before) * (self.reliability / _SURE).clip(max=1)

    def own_move(self, landmarks: np.ndarray, change: np.ndarray) -> np.ndarray:
        """One `change` of `own_components`, as a move of these faces in their frames."""
        move, fit = np.tensordot(change, self.own_basis, 1), self.pose.fit(landmarks)
        turned = _turned(move[None, :, :2], move[None, :, 2], fit.angles)
        return _times(turned, 1 / similarity_factor(landmarks, fit.aligned))

    def _own_components(self, fit: PoseFit) -> np.ndarray:
        """Held inside the range of real faces, which poor landmarks and grimaces leave."""
        components = fit.frontal @ self.own_weights
        return (_trust(components) * components).clip(-_MAX_COMPONENT, _MAX_COMPONENT)

    def _swapped_components(self, fit: PoseFit) -> np.ndarray:
        return self._own_components(fit) * self._swapped_shares

    @property
    def _swapped_shares(self) -> np.ndarray:
        return (self.reliability / _RELIABLE).clip(max=1)

    def _face_with(self, components: np.ndarray) -> np.ndarray:
        own = np.tensordot(components, self.own_basis, 1)
        return self.mean_face_with(np.zeros((1, len(EXPRESSION_NAMES)))) + own[..., :2]

    def save(self, path: Path) -> None:
        arrays = {name: array for name, array in {**vars(self), **vars(self.pose)}.items() if name != "pose"}
        plain = {name: np.ascontiguousarray(array, np.float32) for name, array in arrays.items()}
        path.write_bytes(save(plain, {"version": "1"}))

    @classmethod
    def load(cls, path: Path) -> "ShapeModel":
        arrays = {name: array.astype(float) for name, array in load_file(path).items()}
        return cls(PoseModel(arrays.pop("views"), arrays.pop("angle_weights")), **arrays)


def shape_model_path() -> Path:
    return shipped_models_dir() / "shape-model" / "model.safetensors"


@cache
def shape_model() -> ShapeModel:
    """The shipped model."""
    return ShapeModel.load(shape_model_path())


def flat(shapes: np.ndarray) -> np.ndarray:
    return shapes.reshape(len(shapes), 2 * LANDMARK_COUNT)


def _times(points: np.ndarray, factors: np.ndarray) -> np.ndarray:
    """Each face's points, scaled and turned by its complex factor."""
    numbers = points @ (1, 1j) * factors[:, None]
    return np.dstack([numbers.real, numbers.imag])


def _turned(frontal: np.ndarray, depth: np.ndarray, angles: np.ndarray) -> np.ndarray:
    turned = frontal * np.cos(angles)[:, None]
    turned[..., 0] += depth * np.sin(angles[:, :1])
    return turned


def _trust(components: np.ndarray) -> np.ndarray:
    """The further outside the range of real faces one lies, the less its landmarks are believed."""
    overall = np.sqrt(np.square(components).mean(axis=1, keepdims=True))
    return np.square(_MAX_OVERALL / overall.clip(min=_MAX_OVERALL))


def _with_apparent_pitch(angles: np.ndarray, donor_angles: np.ndarray) -> np.ndarray:
    """`angles`, with as much of the donor's pitch as is likely to be own shape.

    In one photo, a long chin under a short nose looks the same as a raised head. Between two heads that are
    posed alike, such a difference is taken to be own shape. The more the poses differ, the less of it is.
    """
    difference = donor_angles - angles
    share = 1 / (1 + (np.linalg.norm(difference, axis=1, keepdims=True) / _POSED_ALIKE) ** 6)
    return angles + share * difference * (0, 1)
