import numpy as np
import torch
from scipy.stats import norm, rankdata

from studio.models.hair_light import KINDS, hair_light, normal_scores

CPU = torch.device("cpu")


def test_normal_scores_are_scipys_and_ignore_any_rising_curve():
    values = np.random.default_rng(0).exponential(size=5000)
    expected = norm.ppf((rankdata(values) - 0.5) / len(values))
    for each in (values, np.sqrt(values)):
        assert np.abs(normal_scores(each, np.ones(5000)) - expected)[np.abs(expected) < 1.8].max() < 0.05


def curves(hair_colour, light=1.0):
    rows, columns = np.indices((128, 128))
    skin = np.hypot((columns - 64) / 30, (rows - 76) / 42) < 1
    hair = (np.hypot((columns - 64) / 46, (rows - 64) / 56) < 1) & ~skin & (rows < 100)
    image = np.full((128, 128, 3), 170, np.float32)
    image[skin], image[hair] = (205, 155, 130), hair_colour
    return hair_light(light * image, *(each.astype(np.float32) for each in (hair, skin)), CPU)[:, :, 5, 16]


def test_the_hairs_own_colour_has_no_say():
    assert np.abs(curves((10, 10, 10)) - curves((230, 200, 150))).max() < 0.5


def test_curves_rise_and_follow_the_kind_and_the_light():
    bright, dim = (curves((40, 30, 25), light).mean(axis=2) for light in (1, 0.4))
    black, brown, blond = (bright[KINDS.index(each), 2] for each in ("black", "brown", "blond"))
    assert (np.diff(bright, axis=1) > 0).all() and black < brown < blond
    assert dim[KINDS.index("blond"), 2] < 0.75 * blond
