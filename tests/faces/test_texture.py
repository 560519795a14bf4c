"""From an aligned head to its shape-free texture, and back."""

import cv2
import numpy as np
import pytest
from scipy.interpolate import RBFInterpolator

from studio.faces.alignment import template
from studio.faces.texture import reference_shape, shaped, square_places, texture_places, with_border

SIZE, UPPER, LOWER = 128, [61, 62, 63], [67, 66, 65]


def head(seed, gap):
    """Turned and widened at random, with its inner lips `gap` pixels apart."""
    rng, shape = np.random.default_rng(seed), template(SIZE, "head").copy()
    shape[LOWER] = shape[UPPER] + (0, gap)
    turn = 6 * rng.uniform(-1, 1) * np.cos((shape[:, :1] - 64) / 22)
    return (shape - 64) * rng.uniform(0.9, 1.1, 2) + 64 + turn * (1, 0)


@pytest.mark.parametrize("seed", range(4))
def test_the_way_back_undoes_scipys_spline(seed):
    landmarks = head(seed, gap=3)
    there = RBFInterpolator(with_border(reference_shape(SIZE), SIZE), with_border(landmarks, SIZE))
    pixels = np.stack(np.meshgrid(*[np.arange(4, SIZE - 4, 3)] * 2), axis=-1).reshape(-1, 2)
    places = square_places(landmarks, SIZE)[pixels[:, 1], pixels[:, 0]]
    errors = np.linalg.norm(there(places) - pixels, axis=1)
    assert errors.max() < 0.7 and np.median(errors) < 0.1


@pytest.mark.parametrize("gap", [-0.5, 0, 0.3, 4])
def test_closed_lips_come_back_from_their_texture_untorn(gap):
    noise = cv2.GaussianBlur(np.random.default_rng(0).normal(size=(SIZE, SIZE)).astype(np.float32), (0, 0), 2)
    landmarks, image = head(1, gap), noise / noise.std()
    texture = cv2.remap(image, texture_places(landmarks[None], SIZE)[0], None, cv2.INTER_CUBIC)
    (left, top), (right, bottom) = (
        landmarks[[4, 33]].diagonal().astype(int),
        landmarks[[12, 8]].diagonal().astype(int),
    )
    assert np.abs(shaped(texture, landmarks) - image)[top:bottom, left:right].max() < 0.4
