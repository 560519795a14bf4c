"""Keeping a face that gets another person's shape within the proportions of real faces."""

from functools import cache

import numpy as np

from studio.faces.shape_model import shape_model

_MOST = 1.9  # standard deviations, of any one proportion
_ROUNDS = 12
_ACROSS, _DOWN = 0, 1
# Each is the distance along an axis between the middles of two sets of landmarks.
_PROPORTIONS = (
    (_ACROSS, range(36, 42), range(42, 48)),  # between the eyes
    (_ACROSS, [39], [42]),  # between their inner corners
    (_ACROSS, [36, 42], [39, 45]),  # the width of an eye
    (_ACROSS, [21], [22]),  # between the brows
    (_ACROSS, [31], [35]),  # the width of the nose
    (_ACROSS, [48], [54]),  # the width of the mouth
    (_DOWN, [37, 38, 43, 44], [40, 41, 46, 47]),  # the height of an eye
    (_DOWN, [39, 42], [36, 45]),  # the slant of the eyes
    (_DOWN, [20, 21, 22, 23], [17, 18, 25, 26]),  # the slant of the brows
    (_DOWN, range(17, 27), range(36, 48)),  # from the brows to the eyes
    (_DOWN, range(36, 48), range(31, 36)),  # the length of the nose
    (_DOWN, [32, 33, 34], [50, 51, 52]),  # from the nose to the lips
    (_DOWN, [50, 51, 52], [61, 62, 63]),  # the upper lip
    (_DOWN, [65, 66, 67], [56, 57, 58]),  # the lower lip
    (_DOWN, [56, 57, 58], [7, 8, 9]),  # the chin
)


def within_real_proportions(change: np.ndarray, own: np.ndarray) -> np.ndarray:
    """The nearest `change` to the `own` components of a shape that leaves no proportion rare, or rarer."""
    directions = _directions()
    limits = np.maximum(_MOST, np.abs(directions @ own))
    result = own + change
    for direction, limit in _ROUNDS * list(zip(directions, limits, strict=True)):
        size = direction @ result
        result = result + direction * (np.clip(size, -limit, limit) - size)
    return result - own


@cache
def _directions() -> np.ndarray:
    """The components have a variance of 1, so each row gives its proportion in standard deviations."""
    basis = shape_model().own_basis
    rows = np.array(
        [
            basis[:, end, axis].mean(axis=1) - basis[:, start, axis].mean(axis=1)
            for axis, start, end in _PROPORTIONS
        ]
    )
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)
