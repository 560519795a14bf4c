"""A grey, sepia or otherwise toned photo has one colour for each level, and an edit must bring no other."""

import numpy as np

from studio.editing.colours import LUMINANCE, tints_by_level

_STRAY = 10.0  # levels, by which nearly all pixels of a toned photo lie within its one colour


def toning_of(pixels: np.ndarray) -> np.ndarray | None:
    """`(256, 3)`: the colour of each level of brightness, if the photo is toned."""
    levels = (pixels @ LUMINANCE).round().clip(0, 255).astype(np.uint8)
    every, seen = np.arange(256), (levels.min(), levels.max())
    # Beyond the levels that the photo has, the tint fades towards black and white.
    tints = tints_by_level(pixels, np.ones(levels.shape), width=4)[every.clip(*seen)]
    table = every[:, None] + tints * np.interp(every, (-1, *seen, 256), (0, 1, 1, 0))[:, None]
    if np.quantile(np.ptp(pixels - table[levels], axis=-1), 0.995) > _STRAY:
        return None
    return table.round().clip(0, 255).astype(np.uint8)


def retone(image: np.ndarray, photo: np.ndarray, toning: np.ndarray) -> None:
    """In place, wherever `image` differs from the `photo`."""
    changed = (image != photo).any(axis=2)
    image[changed] = toning[(image[changed] @ LUMINANCE).round().clip(0, 255).astype(np.uint8)]
