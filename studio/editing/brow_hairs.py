"""The hairs of a brow that grows thicker. The decoder draws a smooth band, which would look like a smudge."""

from functools import cache

import numpy as np

from studio.editing.flow import along
from studio.faces.masks import blurred
from studio.faces.texture import reference_shape


@cache
def brow_hairs(side: int) -> np.ndarray:
    """Streaks of size 1 that lie on the brows of a shape-free texture of this side, and are 0 elsewhere."""
    shape, (rows, columns) = reference_shape(side), np.indices((side, side), np.float32)
    brow, middle = shape[22:27], shape[27, 0]
    # They stand up by the nose, and lie down towards the temple.
    outwards = np.abs(columns - middle) + middle
    rise = np.interp(outwards, brow[:, 0], (1.1, 0.55, 0.25, -0.15, -0.5))
    step = np.dstack([np.sign(columns - middle) * np.cos(rise), -np.sin(rise)]).astype(np.float32)
    noise = blurred(np.random.default_rng(0).standard_normal((side, side), np.float32), max(0.6, side / 800))
    hairs = along(noise - blurred(noise, side / 200), step * side / 70)
    near = np.exp(-(((rows - side / 100 - np.interp(outwards, *brow.T)) / (side / 46)) ** 2))
    return (hairs / hairs.std() * near * (outwards < brow[-1, 0] + side / 50)).astype(np.float32)
