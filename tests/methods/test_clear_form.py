"""A thing's one clear form, on drawn examples whose answer is known."""

import cv2
import numpy as np

from studio.methods.flf.portrait.clear_form import clear_form

BARE = np.full((48, 40, 3), 0.3, np.float32)


def rings(rng, count):
    examples = np.repeat(BARE[None], count, axis=0)
    for each in examples:
        cv2.circle(each, rng.integers(18, 23, 2).tolist(), int(rng.integers(9, 13)), (-0.8,) * 3, 2)
    return examples


def test_rings_of_many_sizes_and_places_give_one_sharp_ring():
    examples = rings(np.random.default_rng(0), 200)
    form, average = clear_form(examples, BARE)[..., 0], (examples.mean(axis=0) - BARE)[..., 0]
    assert average.min() > -0.7 and form[20, :20].min() < -0.9 and form[20:, 20].min() < -0.9
    assert abs(form[20, 20]) < 0.05


def test_a_smooth_tint_or_a_handful_of_examples_is_no_thing():
    rng = np.random.default_rng(0)
    assert clear_form(BARE - 0.5 + rng.normal(0, 0.1, (200, *BARE.shape)).astype(np.float32), BARE) is None
    assert clear_form(rings(rng, 5), BARE) is None
