"""Mattes of hair that Pillow draws, whose true shares are known."""

import numpy as np
import pytest
import torch
from PIL import Image, ImageDraw
from scipy.ndimage import gaussian_filter

from studio.editing.hair_share import hair_share
from studio.models.hair_edges import ROUGH_HEAD, rough_guide

DARK, FAIR, SKIN, WALL = (45, 32, 25), (205, 175, 125), (215, 165, 140), (40, 60, 90)
VIOLET = (112, 4, 200)


def locks(side):
    """A cap of hair over the top third, from which locks hang."""
    picture = Image.new("L", (2400, 2400))
    pen, rng = ImageDraw.Draw(picture), np.random.default_rng(0)
    pen.rectangle((0, 0, 2400, 800), 255)
    for root in np.repeat(np.arange(200, 2400, 330), 14):
        run, (start, tip) = np.linspace(0, 1, 12), rng.normal(0, (22, 9))
        xs = root + start * (1 - run) + (tip + 70) * run**2
        pen.line(list(zip(xs, 780 + rng.uniform(170, 260) * run, strict=True)), 255, 3)
    return np.asarray(picture.resize((side, side), Image.Resampling.BOX), np.float32) / 255


def matted(side, own, behind):
    """The true shares, the picture, and what `hair_share` finds from a mask of the cap alone."""
    true, small = locks(side), locks(ROUGH_HEAD)
    pixels, few = (
        (behind + each[..., None] * np.subtract(own, behind)).astype("f4") for each in (true, small)
    )
    rough = gaussian_filter((np.indices(small.shape)[0] < ROUGH_HEAD / 3).astype("f4"), 1.2)
    guide, zoom = rough_guide(few, rough, (1 - rough) * (behind == SKIN)), ROUGH_HEAD / side
    to_guide = np.column_stack([zoom * np.eye(2), [(zoom - 1) / 2] * 2])
    return true, pixels, *hair_share(pixels, guide, to_guide, side, torch.device("cpu"))


@pytest.mark.parametrize("side", [200, 400, 800])
@pytest.mark.parametrize(
    ("own", "behind", "most_left"), [(DARK, SKIN, 0.5), (FAIR, WALL, 0.7)], ids=["dark", "fair"]
)
def test_locks_that_the_rough_mask_misses_are_found_at_any_size(side, own, behind, most_left):
    true, pixels, share, apart = matted(side, own, behind)
    hanging = np.s_[round(0.35 * side) : round(0.44 * side)]
    assert np.corrcoef(share[hanging].ravel(), true[hanging].ravel())[0, 1] > 0.9
    assert share[: side // 4].min() > 0.95 and share[side // 2 :].max() < 0.02
    left, whole = (
        np.abs(each - behind)[hanging].sum() for each in (pixels - share[..., None] * apart, pixels)
    )
    assert left < most_left * whole


def test_hair_before_a_vivid_wall_is_solid_up_to_its_edge():
    share = matted(400, DARK, VIOLET)[2]
    assert share[:128].min() > 0.95 and share[200:].max() < 0.02
