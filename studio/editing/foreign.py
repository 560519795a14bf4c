"""Things in or over the hair that the masks take for part of it: a band, lettering, an earring, a hat."""

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter, map_coordinates

from studio.editing.colours import lab
from studio.faces.masks import blurred, hull, smoothstep, with_forehead

_BINS, _STEPS = 24, np.array([100 / 23, 5, 5], np.float32)  # of L*, a* and b*
_LEAST_SURE = 0.015  # of the head's square: with less hair that is sure, its colours are not known
_LEAST_THING = (0.0026, 0.0038)  # of the head's square
_HAT = 11  # pixels of the square around the head: a hat is thicker, and cropped hair is not


def foreign(pixels: np.ndarray, hair: np.ndarray, logits: np.ndarray, head: float) -> np.ndarray:
    """From 0 to 1: what the probes' `logits` doubt, and has a colour that the sure hair nowhere has."""
    sure, doubt = (hair > 0.9) & (logits > 2), smoothstep(logits, 1, -0.3) * smoothstep(hair, 0.3, 0.7)
    if sure.sum() < _LEAST_SURE * head**2:
        return np.zeros_like(hair)
    places = (lab(blurred(pixels, head / 400)) / _STEPS + (0, _BINS / 2 - 4, _BINS / 2 - 4)).clip(
        0, _BINS - 1
    )
    counts = np.histogramdd(places[sure], _BINS, [(-0.5, _BINS - 0.5)] * 3)[0] / sure.sum()
    # A shadow or a shine changes how light hair is, and hardly its tint.
    rarity = -np.log10(gaussian_filter(counts, (1.6, 0.55, 0.55), mode="nearest") + 1e-9)
    found, where = np.zeros_like(hair), doubt > 0
    found[where] = doubt[where] * smoothstep(map_coordinates(rarity, places[where].T, order=1), 3.3, 4.5)
    # The hair's own edge takes the colour of what lies behind it, but is thinner.
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (round(head / 90) | 1,) * 2)
    found = blurred(cv2.dilate(cv2.morphologyEx(found, cv2.MORPH_OPEN, disc), np.ones((3, 3))), head / 400)
    # A small piece is nearly always a glint or a gap between locks, and would be left as a round spot.
    count, pieces = cv2.connectedComponents((found > 0.05).astype(np.uint8))
    sizes = np.bincount(pieces.ravel(), (found > 0.35).ravel(), count) / head**2
    return found * np.take(smoothstep(sizes, *_LEAST_THING).astype(np.float32), np.asarray(pieces, int))


def wool_hat(hair: np.ndarray, head: np.ndarray, logits: np.ndarray, points: np.ndarray) -> float:
    """From 0 to 1: whether all the `hair` is a hat, which each look takes for hair in another place.

    `head` is all that the first look took for hair or skin, or could not see.
    """
    crown = hull(with_forehead(points, 1.9), hair.shape) * (1 - hull(with_forehead(points, 1), hair.shape))
    crown[max(0, round(points[:, 1].min())) :] = 0
    thick = cv2.erode(hair, np.ones((_HAT, _HAT))) > 0.3
    if thick.sum() < _HAT**2 * 4:
        return 0
    covered = smoothstep(np.average(head, weights=crown + 1e-9), 0.55, 0.45)
    return float(covered * smoothstep(np.quantile(logits[thick], 0.9), 2.8, 2.4))
