"""Mending the mask of the hair by what else in the same photo each place looks like to DINOv2.

The networks learnt from rough labels. They take a scarf, a dress or a stone wall for hair.
"""

import cv2
import numpy as np
from scipy.special import expit, logit

from studio.faces.masks import blurred, fading_out, hull, smoothstep, with_forehead
from studio.models.hair_matte import CELL

_NEIGHBOURS, _APART = 3, 2  # how many like cells count, and how many cells off they must lie
_LEAST_CELLS = 6
_UNLIKE = 0.2  # a cosine; what is no more like the hair than this is something else, even if it is unique
_OTHER = (-0.03, -0.2)  # likenesses, across which a place comes to be something else


def likeness(
    meanings: np.ndarray, hair: np.ndarray, shown: np.ndarray, points: np.ndarray
) -> np.ndarray | None:
    """For each pixel: how much more it is like the hair on the crown than like anything that is not hair.

    `meanings` is `(rows, columns, features)`, for each cell. Without enough of both, there is no saying.
    """
    cells = meanings.shape[:2]
    share, seen, crown = (
        cv2.resize(each.astype(np.float32), cells[::-1], interpolation=cv2.INTER_AREA).ravel()
        for each in (hair, shown, _crown(points, hair.shape, 25))
    )
    own, other = (share > 0.7) & (crown > 0.5) & (seen > 0.7), (share < 0.1) & (seen > 0.7)
    if min(own.sum(), other.sum()) < _LEAST_CELLS:
        return None
    features = meanings.reshape(len(share), -1)
    features = features - features[seen > 0.7].mean(axis=0)
    features /= np.linalg.norm(features, axis=1, keepdims=True) + 1e-9
    cosines, places = features @ features.T, np.indices(cells).reshape(2, -1).T
    # The cells next door are alike whatever they show, and share the networks' mistake.
    cosines[np.abs(places[:, None] - places).max(axis=2) <= _APART] = -0.2
    to_own, to_other = (np.sort(cosines[:, each])[:, -_NEIGHBOURS:].mean(axis=1) for each in (own, other))
    lead = (to_own - np.maximum(to_other, _UNLIKE)).reshape(cells)
    # A cell at the photo's edge looks most like that edge, so it goes by the cells further in.
    at_edge = cv2.erode(seen.reshape(cells), np.ones((3, 3))) < 0.7
    lead = np.where(at_edge, np.maximum(lead, cv2.dilate(lead, np.ones((3, 3))) - 0.12), lead)
    return cv2.resize(lead, None, fx=CELL, fy=CELL, interpolation=cv2.INTER_CUBIC)


def without_the_unlike(
    hair: np.ndarray, like: np.ndarray, square: np.ndarray, points: np.ndarray
) -> np.ndarray:
    """`hair`, without what its `likeness` speaks against."""
    # A cell at the hair's edge is mostly ground, and so is one that holds cropped hair or a ponytail.
    best = blurred(cv2.dilate(like, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (11, 11))), 2)
    by_neck = fading_out(cv2.dilate(hull(points, hair.shape), np.ones((35, 25))), 16)
    spared = np.maximum(by_neck, fading_out(_crown(points, hair.shape, 15), 10))
    # There, a place must have another colour than the surest hair near it as well.
    pixels, sure = blurred(square.astype(np.float32), 1), hair**2 * smoothstep(like, 0, 0.15) + 1e-6
    colour = blurred(pixels * sure[..., None], 14) / blurred(sure, 14)[..., None]
    off_colour = smoothstep(np.linalg.norm(pixels - colour, axis=2), 60, 100) * smoothstep(like, -0.08, -0.2)
    other = np.maximum(
        smoothstep(best, *_OTHER) * (1 - spared),
        off_colour * (1 - fading_out(_crown(points, hair.shape, 1), 8)),
    )
    return expit(logit(hair.clip(max=0.999)) - 9 * other)


def _crown(points: np.ndarray, shape: tuple[int, ...], margin: int) -> np.ndarray:
    return cv2.dilate(hull(with_forehead(points, 1.6), shape), np.ones((margin, margin)))
