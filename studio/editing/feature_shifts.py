"""Another person's brows and nose, bent from the photo's own. Drawn anew, they would show twice."""

import cv2
import numpy as np

from studio.editing import zones
from studio.editing.colours import log_level
from studio.faces.masks import blurred
from studio.faces.resample import Window
from studio.faces.spline import sample

_ROUNDS = 25
_MOST_SHIFT = 1 / 70  # of the texture's side
_FAINTEST = 0.04  # the contrast, in log units, below which a feature gives nothing to follow


def shifts_between(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """For each pixel of the texture `after`, the offset at which `before` has the same part of a feature."""
    side = len(before)
    # The landmarks have placed a brow's ends already, so it moves only up and down, and in one piece.
    of_brows = _demons(before, after, zones.above_eyes(side), (0, 1), (side / 18, side / 150))
    return of_brows + 1.3 * _demons(before, after, zones.whole_nose(side), (1, 1), (side / 80, side / 80))


def bent(pixels: np.ndarray, shifts: np.ndarray, reference: np.ndarray, landmarks: np.ndarray) -> np.ndarray:
    """`shifts` are in the pixels of a texture with this `reference` shape."""
    to_photo = np.linalg.lstsq(reference - reference.mean(axis=0), landmarks, rcond=None)[0]
    return sample(pixels, cv2.transform(shifts, to_photo.T), interpolation=cv2.INTER_CUBIC)


def _demons(
    before: np.ndarray, after: np.ndarray, zone: np.ndarray, free: tuple[int, int], stiff: tuple[float, float]
) -> np.ndarray:
    """Thirion's (1998) registration. `free` says which of x and y may move, and `stiff` blurs along each."""
    whole, most = np.zeros((*zone.shape, 2), np.float32), _MOST_SHIFT * len(zone)
    # A slider waits for this, so only the zone and what its blur reaches are worked on.
    points, margin = np.argwhere(zone)[:, ::-1], 3 * np.array(stiff) + most
    part = Window.around(points.min(axis=0) - margin, points.max(axis=0) + margin, zone).slices
    old, new = (_relief(each, zone)[part] for each in (before, after))
    shifts, zone = whole[part].copy(), zone[part]
    for _ in range(_ROUNDS):
        moved = sample(old, shifts)
        slope, lacking = np.dstack(np.gradient(moved + new)[::-1]) * free / 2, new - moved
        shifts += slope * (zone * lacking / (np.square(slope).sum(axis=2) + lacking**2 + 0.05))[..., None]
        shifts = cv2.GaussianBlur(shifts, (0, 0), stiff[0], sigmaY=stiff[1]).clip(-most, most)
    whole[part] = shifts * zone[..., None]
    return whole


def _relief(texture: np.ndarray, zone: np.ndarray) -> np.ndarray:
    """The dark and light bands of a texture, at one contrast for fair brows and for dark ones."""
    level = log_level(texture)
    bands = level - blurred(level, len(level) / 32)
    return bands / np.float32(np.sqrt(np.average(bands**2, weights=zone)) + _FAINTEST)
