"""Another person's brows, made from the photo's own. Faded out and drawn anew, they would show twice."""

import cv2
import numpy as np

from studio.editing import zones
from studio.faces.masks import blurred, smoothstep
from studio.faces.spline import sample

_ROUNDS = 25
_MOST_SHIFT = 1 / 70  # of the texture's side
_FAINTEST = 0.04  # the contrast, in log units, below which a brow gives nothing to follow


def shifts_between(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """For each pixel of the texture `after`, the offset at which `before` has the same part of a brow.

    These are Thirion's (1998) demons, up and down only: the landmarks have placed a brow's ends already.
    """
    side = len(before)
    zone, most = zones.above_eyes(side), _MOST_SHIFT * side
    old, new = (_relief(each, zone) for each in (before, after))
    shifts = np.zeros((side, side, 2), np.float32)
    for _ in range(_ROUNDS):
        moved = sample(old, shifts)
        slope, lacking = np.gradient(moved + new, axis=0) / 2, new - moved
        down = shifts[..., 1] + zone * lacking * slope / (slope**2 + lacking**2 + 0.05)
        shifts[..., 1] = cv2.GaussianBlur(down, (0, 0), side / 26, sigmaY=side / 170).clip(-most, most)
    return shifts * zone[..., None]


def bent(pixels: np.ndarray, shifts: np.ndarray, reference: np.ndarray, landmarks: np.ndarray) -> np.ndarray:
    """`shifts` are in the pixels of a texture with this `reference` shape."""
    to_photo = np.linalg.lstsq(reference - reference.mean(axis=0), landmarks, rcond=None)[0]
    return sample(pixels, cv2.transform(shifts, to_photo.T), interpolation=cv2.INTER_CUBIC)


def _relief(texture: np.ndarray, zone: np.ndarray) -> np.ndarray:
    """The dark and light bands of a texture, at one contrast for fair brows and for dark ones."""
    level = np.log(texture.mean(axis=2).clip(0) + 25)
    bands = level - blurred(level, len(level) / 32)
    return bands / np.float32(np.sqrt(np.average(bands**2, weights=zone)) + _FAINTEST)


def with_own_brows(gain: np.ndarray, before: np.ndarray) -> np.ndarray:
    """`gain`, which above the eyes does little but darken or lighten what `before` has there."""
    side = len(gain)
    zone, level = zones.above_eyes(side), np.log(before.mean(axis=2).clip(0) + 25)
    bands, broad = level - blurred(level, side / 28), blurred(gain, side / 28)
    fine = gain - broad
    slope = np.average(fine.mean(axis=2) * bands, weights=zone) / (np.average(bands**2, weights=zone) + 1e-4)
    own = (np.clip(slope, -0.3, 0.5) * bands)[..., None].astype(np.float32)
    # A lid may take a new shadow, but a pale band there looks like paint.
    held = np.maximum(zones.brow_lines(side), smoothstep(fine.mean(axis=2), -0.02, 0.04))
    return gain + (0.7 * zone * held)[..., None] * (own - fine)
