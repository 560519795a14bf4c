import numpy as np
import pytest

from studio.editing.mattes import Mattes
from studio.editing.scalp import scalp_in
from studio.faces.resample import Window


@pytest.mark.parametrize(
    ("skin", "band", "grain", "is_scalp"),
    [(70, 50, 0, True), (70, 50, 14, False), (200, 30, 0, False), (200, 190, 0, False)],
    ids=["a dark temple", "cropped hair", "black hair by fair skin", "smooth fair hair"],
)
def test_only_a_smooth_band_that_is_almost_as_dark_as_the_skin_is_scalp(skin, band, grain, is_scalp):
    hair = np.zeros((120, 120), np.float32)
    hair[:60] = 1
    noise = np.random.default_rng(0).normal(size=hair.shape)
    pixels = np.dstack([np.where(hair, band + grain * noise, skin)] * 3).astype(np.float32)
    share = scalp_in(
        Mattes(Window(0, 0, 120, 120), hair, 1 - hair, 1 - hair, pixels, 400, pixels, hair, 0 * hair)
    )[48:52].mean()
    assert share > 0.8 if is_scalp else share < 0.1


@pytest.mark.parametrize(("band", "is_scalp"), [((62, 44, 35), True), ((46, 48, 54), False)])
def test_a_smooth_band_without_the_skins_red_is_hair(band, is_scalp):
    hair = (np.indices((120, 120))[0] < 60).astype(np.float32)
    pixels = np.where(hair[..., None], band, (90, 62, 48)).astype(np.float32)
    mattes = Mattes(Window(0, 0, 120, 120), hair, 1 - hair, 1 - hair, pixels, 400, pixels, hair, 0 * hair)
    share = scalp_in(mattes)[48:52].mean()
    assert share > 0.8 if is_scalp else share < 0.2
