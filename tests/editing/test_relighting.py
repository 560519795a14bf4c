import numpy as np
import pytest

import studio
from studio.editing.mattes import Regions
from studio.editing.relighting import Reach
from studio.faces.resample import Window


@pytest.fixture
def head(me):
    """Dark hair around a face, before a bright wall. The masks have a hole, and claim a piece of the wall."""
    rows, columns = np.indices(me.image.shape[:2])
    x, y = me.landmarks[30]
    radius = np.hypot(columns - x, rows - y)
    pixels = np.select([radius < 100, radius < 150], [150, 40], 220).astype(np.float32)
    hole, stray = (np.hypot(columns - x - at, rows - y) < 9 for at in (100, -156))
    skin = ((radius < 100) & ~hole).astype(np.float32)
    hair = ((radius >= 100) & (radius < 150) & ~hole | stray).astype(np.float32)
    regions = Regions(Window(0, 0, *radius.shape[::-1]), hair, skin, skin, np.dstack([pixels] * 3), 400)
    return Reach.of(regions, me.landmarks).of_shadow[..., 0], hole, stray & (radius > 153), radius


def test_a_shadow_covers_a_gap_between_the_masks_and_spares_the_wall(head):
    shadow, hole, wall, radius = head
    assert shadow[hole].min() > 0.85 and shadow[(radius > 105) & (radius < 145)].mean() > 0.9
    assert shadow[wall].max() < 0.05 and shadow[radius > 170].max() == 0


def test_fair_skin_does_not_burn_out(me):
    fair = studio.Face((255 * (me.image / 255) ** 0.45).astype(np.uint8), me.landmarks)
    model, (x, y) = studio.load_model("flf-lighting", "cpu"), me.landmarks[[2, 31]].mean(axis=0).astype(int)
    lit = model.edit(model.edit(fair, {"lighting": "lower right"}), {"lighting": "lower left"})
    for each in (lit, model.edit(fair, {"lighting": "lower left"})):
        assert each.image[y - 25 : y + 10, x - 10 : x + 10, 1].max() < 228
