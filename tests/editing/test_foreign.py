"""Things in or over the hair, which must not be dyed."""

import numpy as np
import pytest

from studio.editing.foreign import foreign, wool_hat
from studio.faces.texture import reference_shape

POINTS = reference_shape(160) + np.array([64, 40])
BAND = np.s_[90:104, 40:160]


def brown_hair():
    shading = np.random.default_rng(0).uniform(0.5, 1.5, (200, 200, 1))
    return (shading * (80, 55, 40)).astype(np.float32), np.ones((200, 200), np.float32)


@pytest.mark.parametrize(
    ("colour", "logit", "spared"),
    [
        pytest.param((40, 90, 200), -1, True, id="a blue band"),
        pytest.param((40, 90, 200), 1.5, False, id="a lock that a blue lamp lights"),
        pytest.param((68, 47, 34), -1, False, id="a shadow that the probes doubt"),
    ],
)
def test_only_what_is_doubted_and_has_another_colour_is_foreign(colour, logit, spared):
    pixels, hair = brown_hair()
    logits = 4 * hair
    pixels[BAND], logits[BAND] = colour, logit
    found = foreign(pixels, hair, logits, 200)
    assert found[93:101, 45:155].min() > 0.9 if spared else found.max() < 0.1
    assert found[:80].max() == 0


def test_a_glint_of_another_colour_leaves_no_spot():
    pixels, hair = brown_hair()
    logits = 4 * hair
    for part in (BAND, np.s_[30:36, 30:36]):
        pixels[part], logits[part] = (40, 90, 200), -1
    found = foreign(pixels, hair, logits, 200)
    assert found[97, 100] > 0.9 and not found[:80].any()


def test_without_sure_hair_nothing_is_foreign():
    pixels, hair = brown_hair()
    pixels[BAND] = 240
    assert not foreign(pixels, hair, 0 * hair, 200).any()


@pytest.mark.parametrize(
    ("crown_seen", "logit", "rows", "hat"),
    [
        pytest.param(0, 1.5, 50, 1, id="a hat"),
        pytest.param(1, 1.5, 50, 0, id="white hair"),
        pytest.param(0, 5, 50, 0, id="hair under a cap"),
        pytest.param(0, 1.5, 6, 0, id="cropped hair"),
    ],
)
def test_a_hat_is_thick_and_neither_look_is_sure_of_it(crown_seen, logit, rows, hat):
    hair = np.zeros((288, 288), np.float32)
    hair[50 : 50 + rows, 100:190] = 1
    assert wool_hat(hair, 0 * hair + crown_seen, 0 * hair + logit, POINTS) == hat
