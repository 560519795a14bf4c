"""A ponytail or a nape that shows beside the neck, cut off from the rest of the hair by an ear."""

import cv2
import numpy as np

from studio.faces.masks import blurred, fading_out, hull, smoothstep, spread_out

# A lock is narrower than a cell of `head-probes`, and so scores low: all along it, and at its best.
_ALONG, _BEST = -1.2, 0.6
_MOST_BEYOND = 60  # pixels that run on away from the neck. More are someone else's hair.
_LIT = (70, 110)  # levels of the ground, across which a lock comes to stand out from a shadow


def by_the_neck(
    hair: np.ndarray, skin: np.ndarray, logits: np.ndarray, square: np.ndarray, points: np.ndarray
) -> np.ndarray:
    """What the `hair` lacks there. All are in the square around the head, with the probes' `logits`."""
    neck = hull(np.vstack([points[1:16], points[[3, 13]] + 0.75 * (points[8] - points[27])]), hair.shape)
    zone = fading_out(cv2.dilate(neck, np.ones((1, 25))), 8)
    unclaimed = blurred(hair, 8) < 0.25
    pieces = cv2.connectedComponents(((logits > _ALONG) & unclaimed).astype(np.uint8))[1]
    beyond = np.bincount(pieces.ravel(), ((zone == 0) & (logits > _BEST)).ravel())
    zone *= 1 - cv2.dilate(hull(points, hair.shape), np.ones((3, 3)))
    zone *= 1 - cv2.erode(smoothstep(skin, 0.5, 0.9), np.ones((11, 11)))
    seeds = (logits > _BEST) & unclaimed & (zone * cv2.dilate(skin, np.ones((13, 13))) > 0.5)
    likely = (np.isin(pieces, pieces[seeds]) & (np.take(beyond, pieces.astype(int)) < _MOST_BEYOND)).astype(
        np.float32
    )
    pixels = square.astype(np.float32)
    bare, ground = (
        spread_out(pixels, each**4 * (1 - likely), finest=3)
        for each in (cv2.erode(skin, np.ones((7, 7))), 1 - skin)
    )
    # Such a lock is in the head's shadow, and so mostly darker than both the neck and the wall.
    darker = 1 - (pixels.mean(axis=2) + 10) / (np.minimum(bare.mean(axis=2), ground.mean(axis=2)) + 10)
    off_skin = smoothstep(skin, 0.6, 0.2) * smoothstep(np.linalg.norm(pixels - ground, axis=2), 50, 100)
    found = np.maximum(
        smoothstep(darker, 0.2, 0.42) * smoothstep(ground.mean(axis=2), *_LIT),
        off_skin * smoothstep(logits, 0, 1.5),
    )
    found *= blurred(cv2.dilate(likely, np.ones((7, 3))), 1) * smoothstep(logits, -3, -1.5)
    return (found * zone).astype(np.float32)
