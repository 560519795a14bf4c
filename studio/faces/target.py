"""Where a swap sends the landmarks: towards the donor's, but never so that the picture would crease."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from studio.faces.shape import LANDMARK_COUNT, OUTER_EYE_CORNERS, REGIONS, fitted_onto, spread
from studio.faces.shape_model import shape_model


class Stretch(NamedTuple):
    """The least and the most by which the line between two landmarks may be scaled.

    As a complex number, the line's new value over its old one stays in the disc with this diameter. That
    limits how far the line may turn, too.
    """

    least: float
    most: float


Opening = tuple[list[int], list[int]]  # its upper and its lower landmarks

_OWN_SHAPE = Stretch(0.62, 1.5)  # Beyond this, thick brows or thin lips no longer look real.
_BESIDE_STILL = Stretch(0.62, 1.8)  # between a region that moves and one that does not
_TOGETHER = Stretch(0.2, 4.0)  # between two landmarks that both move
_MAX_CORRECTIONS = 300
_OPEN_EYE = 0.22  # the least height of an open eye, as a share of its width
_EYES = ((36, 39, [37, 38], [41, 40]), (42, 45, [43, 44], [47, 46]))  # the corners, and the two lids

# Upper and lower points of each eyelid and lip opening. The first of each side meet; the second follow.
_OPENINGS = (
    ([37], [41]),
    ([38], [40]),
    ([43], [47]),
    ([44], [46]),
    ([61, 50], [67, 58]),
    ([62, 51], [66, 57]),
    ([63, 52], [65, 56]),
)
_WHOLE_LIP_OPENINGS = (
    *_OPENINGS[:4],
    ([61, 50, 49], [67, 58, 59]),
    ([62, 51], [66, 57]),
    ([63, 52, 53], [65, 56, 55]),
)
_LIPS = ([49, 50, 51, 52, 53, 61, 62, 63], [55, 56, 57, 58, 59, 65, 66, 67])
_EYELIDS = ([37, 38, 43, 44], [40, 41, 46, 47])
_REGION_OF = np.array(
    [next(n for n, points in enumerate(REGIONS.values()) if i in points) for i in range(68)]
)


def donor_shape(own: np.ndarray, donor: np.ndarray, keep: Collection[str] = ()) -> np.ndarray:
    """The donor's shape in the frame of `own`, with the pose or expression of `own` if `keep` names them."""
    if not keep:
        return fitted_onto(donor, own)
    if "expression" in keep:
        donor = _with_open_eyes(donor)
    goal = shape_model().with_own_shape(own[None], donor[None], keep)[0]
    if "pose" not in keep:  # A turn of the head rightly hides one cheek.
        return goal
    return _without_creases(own, goal, *_limits(_OWN_SHAPE, [_LIPS]), np.ones(LANDMARK_COUNT, bool))


def target_shape(
    own: np.ndarray,
    goal: np.ndarray,
    amount: float,
    regions: Collection[str] = tuple(REGIONS),
    real_goal: bool = True,
) -> np.ndarray:
    """The landmarks `own`, with those of `regions` moved `amount` of the way to `goal`.

    A `real_goal` is a shape that a face has, so it may always be reached.
    """
    if len(own) != LANDMARK_COUNT:
        return own + amount * (goal - own) * bool(regions)
    moving = np.isin(range(LANDMARK_COUNT), [point for name in regions for point in REGIONS[name]])
    goal = np.where(moving[:, None], goal, own)
    target = own + amount * (goal - own)
    if not real_goal:
        _uncross(target, own, own, _WHOLE_LIP_OPENINGS)
    elif not 0 <= amount <= 1:
        _uncross(target, own, goal, _OPENINGS)
    centres, radii = _limits(_TOGETHER, [_LIPS, _EYELIDS])
    if real_goal:
        radii = np.maximum(radii, np.abs(_stretches(own, goal) - centres))
    beside_still = moving[:, None] != moving
    for limit, strict in zip((centres, radii), _limits(_BESIDE_STILL, []), strict=True):
        limit[beside_still] = strict[beside_still]
    return _without_creases(own, target, centres, radii, moving)


def within_stretch(own: np.ndarray, goal: np.ndarray, stretch: Stretch) -> np.ndarray:
    """`goal`, held back where it would stretch `own` further than this."""
    return _without_creases(own, goal, *_limits(stretch, []), np.ones(LANDMARK_COUNT, bool))


def _with_open_eyes(landmarks: np.ndarray) -> np.ndarray:
    """A blink or a downward look is no part of a person's own shape."""
    points = landmarks @ (1, 1j)
    for left, right, upper, lower in _EYES:
        across = points[right] - points[left]
        gaps = ((points[lower] - points[upper]) * across.conjugate()).imag / max(abs(across) ** 2, 1e-9)
        points[upper] -= 1j * across * (_OPEN_EYE - gaps).clip(min=0)
    return np.column_stack([points.real, points.imag])


def _uncross(target: np.ndarray, own: np.ndarray, goal: np.ndarray, openings: Sequence[Opening]) -> None:
    """Going past either face could push lips or eyelids through each other, so they stop short."""
    across = own[OUTER_EYE_CORNERS[1]] - own[OUTER_EYE_CORNERS[0]]
    down = np.array([-across[1], across[0]]) / np.linalg.norm(across)
    for upper, lower in openings:
        gap, *real = ((shape[lower[0]] - shape[upper[0]]) @ down for shape in (target, own, goal))
        shortfall = max(0, min(min(real), min(real) / 2) - gap)
        target[upper] -= down * shortfall / 2
        target[lower] += down * shortfall / 2


def _limits(stretch: Stretch, openings: Sequence[Opening]) -> tuple[np.ndarray, np.ndarray]:
    """The centre and radius of each pair's disc. The two sides of an opening move freely."""
    centres = np.full((LANDMARK_COUNT, LANDMARK_COUNT), (stretch.most + stretch.least) / 2)
    radii = centres - stretch.least
    for upper, lower in openings:
        radii[np.ix_(upper, lower)] = radii[np.ix_(lower, upper)] = np.inf
    return centres, radii


def _lines(points: np.ndarray) -> np.ndarray:
    return np.subtract.outer(points @ (1, 1j), points @ (1, 1j))


def _stretches(own: np.ndarray, target: np.ndarray) -> np.ndarray:
    before = _lines(own)
    return np.divide(_lines(target), before, out=np.ones_like(before), where=before != 0)


def _without_creases(
    own: np.ndarray, target: np.ndarray, centres: np.ndarray, radii: np.ndarray, moving: np.ndarray
) -> np.ndarray:
    """`target`, with the pair that is furthest outside its disc put back on the rim, again and again."""
    before, size = _lines(own), spread(own)
    allowed_centres = centres * before
    # Landmarks that lie almost on one spot, such as the corners of the lips, have no direction to keep.
    allowed_radii = np.where(np.abs(before) > size / 30, radii, np.inf) * np.abs(before).clip(min=1e-9)
    # A correction carries the nearby points of the same region along, so that outlines stay smooth.
    along = np.exp(-np.square(np.abs(before) / (0.5 * size))) * (_REGION_OF[:, None] == _REGION_OF)
    along = (along + np.eye(LANDMARK_COUNT)) * np.outer(moving, moving)
    points = target @ (1, 1j)
    for _ in range(_MAX_CORRECTIONS):
        offsets = np.subtract.outer(points, points) - allowed_centres
        excess = np.abs(offsets) - allowed_radii
        i, j = np.unravel_index(excess.argmax(), excess.shape)
        if excess[i, j] < size / 500:
            break
        push = along[i] - along[j]
        points = points - push / (push[i] - push[j]) * excess[i, j] * offsets[i, j] / abs(offsets[i, j])
    return np.column_stack([points.real, points.imag])
