"""Keeping a second, decoded pair of brows off a photo."""

import numpy as np

from studio.editing import zones
from studio.editing.colours import log_level
from studio.faces.masks import blurred, smoothstep


def with_own_brows(gain: np.ndarray, before: np.ndarray) -> np.ndarray:
    """`gain`, which above the eyes does little but darken or lighten what `before` has there."""
    side = len(gain)
    zone, level = zones.above_eyes(side), log_level(before)
    bands, broad = level - blurred(level, side / 28), blurred(gain, side / 28)
    fine = gain - broad
    slope = np.average(fine.mean(axis=2) * bands, weights=zone) / (np.average(bands**2, weights=zone) + 1e-4)
    own = (np.clip(slope, -0.24, 0.5) * bands)[..., None].astype(np.float32)
    # A lid may take a new shadow, but a pale band there looks like paint.
    held = np.maximum(zones.brow_lines(side), smoothstep(fine.mean(axis=2), -0.02, 0.04))
    # A brow that is partly bleached breaks into spots.
    of_skin = float(np.average(gain.mean(axis=2), weights=zones.inner_face(side)))
    paler = (broad.mean(axis=2) - of_skin).clip(0)
    return gain + (0.85 * zone * held)[..., None] * (own - fine) - (0.6 * zone * paler)[..., None]
