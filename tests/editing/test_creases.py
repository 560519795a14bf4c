import numpy as np
import pytest

from studio.editing.creases import Creases
from studio.faces.texture import reference_shape

SIDE, ZOOM = 128, 4
ROW, COLUMN = (reference_shape(SIDE)[[3, 31, 41]].mean(axis=0) * ZOOM).round().astype(int)[::-1]  # on a cheek
PLACES = (np.indices((SIDE * ZOOM,) * 2, np.float32).T + 0.5) / ZOOM - 0.5


def furrow(depth):
    """Broad, and straight across the face."""
    profile = -depth * np.exp(-0.5 * ((np.arange(SIDE) - ROW / ZOOM) / 2) ** 2)
    return np.tile(profile[:, None], SIDE).astype(np.float32)


def changed(pixels, effect, amount):
    return Creases(effect).deepened(pixels, PLACES, np.full(pixels.shape[:2], amount, np.float32), ZOOM)


@pytest.fixture
def skin():
    return np.full((SIDE * ZOOM, SIDE * ZOOM, 3), 150, np.float32)


def test_a_broad_faint_furrow_becomes_a_narrow_line_in_the_same_place(skin):
    across = (150 - changed(skin, furrow(0.03), 1))[ROW - 20 : ROW + 20, COLUMN, 1]
    assert abs(across.argmax() - 20) <= 3 and across.max() > 2 * 0.03 * 150
    # The furrow is 19 pixels wide at half its depth.
    assert (across > across.max() / 2).sum() < 8


@pytest.mark.parametrize("depth", [-0.03, 0], ids=["a ridge", "no effect"])
def test_a_trait_without_valleys_adds_nothing(skin, depth):
    assert np.abs(changed(skin, furrow(depth), 1) - skin).max() < 0.01


def test_less_of_the_trait_fades_the_photos_own_lines_and_more_deepens_them(skin):
    row = ROW + 24
    skin[row : row + 2] -= 12
    less, more = (changed(skin, furrow(0.03), amount)[:, COLUMN, 1] for amount in (-1, 1))
    assert less[row + 6] - less[row] < 10 and more[row + 6] - more[row] > 14
