"""Telling one head's hair from that of a neighbour who leans against it."""

import cv2
import numpy as np

from studio.faces.masks import smoothstep

# In pixels of the small square around a head.
_LEAST_FACE, _ON_TOP, _OWN, _WIDEST_NECK = 150, 12, 14, 10


def neighbours_hair(hair: np.ndarray, other_skin: np.ndarray, head: np.ndarray, chin: int) -> np.ndarray:
    """From 0 to 1. Each head has the hair on top of it, and the two part where they join most narrowly."""
    solid, from_head = hair > 0.5, _distance(head > 0)
    faces = cv2.erode((other_skin > 0.5).astype(np.uint8), np.ones((7, 7)))
    faces[chin:] = 0  # Skin below the chin is a shoulder.
    theirs = solid & _above(faces) & (from_head > _OWN)
    if not theirs.any():
        return np.zeros_like(hair)
    ours = solid & (from_head < _ON_TOP)
    ours[np.nonzero(head)[0].min() + 2 * _ON_TOP :] = False
    depth = _distance(~solid)
    for neck in range(_WIDEST_NECK if ours.any() else 0):  # a hat leaves none on top
        pieces = cv2.connectedComponents(((depth > neck) | ours | theirs).astype(np.uint8))[1]
        if not np.intersect1d(pieces[ours], pieces[theirs]).size:
            ours, theirs = (np.isin(pieces, pieces[each]) for each in (ours, theirs))
            return smoothstep(_distance(ours) - _distance(theirs), -2, 2)
    # Where they join broadly, the narrowest place may be a temple. Then the nearer face decides.
    return smoothstep(from_head - _distance(theirs | (faces > 0)), -2, 2)


def _above(faces: np.ndarray) -> np.ndarray:
    _, pieces, boxes, _ = cv2.connectedComponentsWithStats(faces)
    above, rows = np.zeros(faces.shape, bool), np.arange(len(faces))[:, None]
    for number, (_, top, _, height, area) in enumerate(boxes):
        if number and area >= _LEAST_FACE:
            brow = (pieces == number) & (rows < top + height // 4)
            above |= brow.any(axis=0) & (rows < brow.argmax(axis=0)) & (rows > top - _ON_TOP - 3)
    return above


def _distance(mask: np.ndarray) -> np.ndarray:
    return cv2.distanceTransform((~mask).astype(np.uint8), cv2.DIST_L2, 5).clip(max=1000)
