"""Finding what lies before a face, such as a hand."""

import cv2
import numpy as np

from studio.faces.masks import fading_in, fading_out, hull, smoothstep
from studio.faces.shape import spread

_SURE = 2.3  # a logit that some part of a thing must reach
_LEAST_AREA = 0.04  # of that part, in square spreads


def in_front(logits: np.ndarray, own: np.ndarray, points: np.ndarray) -> np.ndarray:
    """From 0 to 1. `logits` are of a hand or a microphone, and `own` marks the skin and the hair."""
    return np.maximum(_sure_pieces(logits, points), _before_the_chin(own, points))


def _sure_pieces(logits: np.ndarray, points: np.ndarray) -> np.ndarray:
    count, pieces = cv2.connectedComponents((logits > 0).astype(np.uint8))
    sure = np.bincount(pieces[logits > _SURE], minlength=count) > _LEAST_AREA * spread(points) ** 2
    return smoothstep(logits, 0, 1) * np.take(sure, np.asarray(pieces, int))


def _before_the_chin(own: np.ndarray, points: np.ndarray) -> np.ndarray:
    """A cup, a book or a scarf: where the landmarks have a chin, the photo shows neither skin nor hair."""
    chin, size = hull(points[[48, 54, 6, 7, 8, 9, 10]], own.shape), spread(points)
    other = smoothstep(own, 0.5, 0.2)
    if np.average(other, weights=fading_in(chin, 0.2 * size) + 1e-9) < 0.2:
        return np.zeros_like(own)
    return (
        other
        * smoothstep(fading_out(chin, 4 * size), 0.3, 0.6)
        * (np.arange(len(own)) > points[33, 1])[:, None]
    )
