"""Where to put pictures that point at places in a plot, so that they hide as little of it as they can."""

import numpy as np
from scipy.spatial import cKDTree

_STEPS = 40  # places tried along each axis
_CLEAR, _APART = 0.62, 1.1  # in sides of a picture: from its middle to a point, and to another's middle


def free_places(
    anchors: np.ndarray, points: np.ndarray, low: np.ndarray, high: np.ndarray, side: float
) -> np.ndarray:
    """The middle of a square of this `side` for each anchor, near it and between `low` and `high`."""
    steps = np.linspace(low + _CLEAR * side, high - _CLEAR * side, _STEPS)
    places = np.dstack(np.meshgrid(*steps.T)).reshape(-1, 2)
    hidden = cKDTree(points).query_ball_point(places, _CLEAR * side, p=np.inf, return_length=True)
    # Hiding any point costs as much as a long pointer, and hiding many not much more.
    cost = 4 * np.log2(1 + hidden) + 100.0 * sum(_within(places, each, 0.8 * side) for each in anchors)
    chosen = []
    for anchor in anchors:
        chosen.append(places[np.argmin(cost + np.linalg.norm(places - anchor, axis=1) / side)])
        cost = cost + 100 * _within(places, chosen[-1], _APART * side)
    return np.reshape(chosen, (-1, 2))


def _within(places: np.ndarray, point: np.ndarray, reach: float) -> np.ndarray:
    return np.abs(places - point).max(axis=1) < reach
