"""The outline and the gloss of a thing, at the size of a large photo."""

import numpy as np
from scipy.ndimage import map_coordinates

from studio.editing.things import _gloss, _with_smooth_outline
from studio.faces.texture import reference_shape


def test_a_round_outline_has_no_steps():
    disc = np.hypot(*(np.indices((300, 300)) - 150)) < 100
    angles, radii = np.linspace(0, 2 * np.pi, 720)[:, None], np.arange(90, 110, 0.1)
    rays = map_coordinates(
        _with_smooth_outline(disc), 150 + radii * [np.sin(angles), np.cos(angles)], order=1
    )
    edge = 90 + 0.1 * rays.sum(axis=1)
    assert abs(edge.mean() - 99.5) < 1 and np.abs(np.diff(edge)).max() < 0.08


def test_a_wide_gloss_has_no_stripes():
    rows, columns = np.indices((300, 400))
    below_a_slanting_edge = (rows - 100 - columns / 5).clip(0, 1).astype(np.float32)
    along = _gloss(below_a_slanting_edge, 4 * reference_shape(512))[
        np.arange(126, 166), np.arange(100, 300, 5)
    ]
    assert along.min() > 0.02 and np.abs(np.diff(along, 2)).max() < 0.15 * along.mean()
