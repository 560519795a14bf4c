"""The gallery's default UMAPs, which ship ready fitted so that a newcomer need not wait for the compiler."""

from pathlib import Path

import numpy as np

GALLERY_MAPS = Path(__file__).with_suffix(".npz")
_TOLERANCE = 0.02  # of the mean distance; another processor's codes differ by far less


def gallery_umap(cosines: np.ndarray) -> np.ndarray | None:
    """The shipped points, if each image is as far from its neighbours as when they were fitted."""
    with np.load(GALLERY_MAPS) as shipped:
        for distances, points in zip(shipped["distances"], shipped["points"], strict=True):
            if distances.shape == cosines.shape and np.allclose(
                1 - cosines, distances, rtol=0, atol=_TOLERANCE * distances.mean()
            ):
                return points
    return None
