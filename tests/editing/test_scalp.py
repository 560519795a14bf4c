import numpy as np
import pytest

from studio.editing.mattes import Mattes
from studio.editing.scalp import scalp_in
from studio.faces.resample import Window

ROWS = np.indices((120, 120))[0]
HAIR = (ROWS < 60).astype(np.float32)  # as the matte has it; skin lies below
NOISE = np.random.default_rng(0).normal(size=(120, 120, 1))


def scalp(above, skin, logits=0 * HAIR):
    """Its share in each row."""
    pixels = np.where(HAIR[..., None], above, np.ones(3) * skin).astype(np.float32)
    window = Window(0, 0, 120, 120)
    mattes = Mattes(window, HAIR, 1 - HAIR, 1 - HAIR, pixels, 400, pixels, HAIR, 0 * HAIR, logits)
    return scalp_in(mattes).mean(axis=1)


@pytest.mark.parametrize(
    ("skin", "band", "grain", "is_scalp"),
    [(70, 50, 0, True), (70, 50, 14, False), (200, 30, 0, False), (200, 190, 0, False)],
    ids=["a dark temple", "cropped hair", "black hair by fair skin", "smooth fair hair"],
)
def test_only_a_smooth_band_that_is_almost_as_dark_as_the_skin_is_scalp(skin, band, grain, is_scalp):
    share = scalp(band + grain * NOISE, skin)[48:52].mean()
    assert share > 0.8 if is_scalp else share < 0.1


@pytest.mark.parametrize(("band", "is_scalp"), [((62, 44, 35), True), ((46, 48, 54), False)])
def test_a_smooth_band_without_the_skins_red_is_hair(band, is_scalp):
    share = scalp(band, (90, 62, 48))[48:52].mean()
    assert share > 0.8 if is_scalp else share < 0.2


def test_a_smooth_fringe_in_a_dim_photo_is_hair_if_the_closer_look_is_sure():
    assert scalp((62, 44, 35), (90, 62, 48), 6 * HAIR - 3)[48:52].mean() < 0.1


@pytest.mark.parametrize(("band", "is_scalp"), [((46, 48, 54), True), ((5, 5, 6), False)])
def test_a_bluish_temple_below_grainy_hair_is_scalp_but_plain_black_is_not(band, is_scalp):
    cropped = ROWS < 36
    above = np.where(cropped[..., None], 48 + 12 * NOISE, band)
    share = scalp(above, (90, 62, 48), np.where(cropped, 2, -1).astype(np.float32))
    assert share[48:52].mean() > 0.8 if is_scalp else share[48:52].mean() < 0.1
    assert share[:30].max() < 0.1
