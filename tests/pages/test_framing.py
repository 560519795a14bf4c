"""A photo that ends at the forehead, whose edge a model sees repeated."""

from dataclasses import replace

import numpy as np
import pytest

import studio
from studio import figures
from studio.pages.codes.mix import Mix
from studio.pages.codes.view import CodesView
from studio.workspace.photo import Photo

ABOVE, FACE = np.s_[:24, 40:88], np.s_[60:]


@pytest.fixture(scope="module")
def portraits():
    return studio.load_model("flf-portraits", "cpu")


@pytest.fixture(scope="module")
def cut_off(face):
    top = round(face.landmarks[:, 1].min() - 0.25 * np.ptp(face.landmarks[:, 1]))
    return studio.load_face(face.image[top:], landmarks=face.landmarks - (0, top))


def is_blank(picture):
    return np.ptp(picture[ABOVE]) == 0


def test_decoded_pictures_end_where_the_photo_that_gives_l_does(portraits, cut_off, donor):
    view = CodesView((Photo("cut off", cut_off), Photo("whole", donor)), donors=(1, 0, 0))
    mix = Mix(portraits.encoder, view)
    raw = portraits.decode(**mix.codes())[0]
    assert not is_blank(raw) and np.array_equal(mix.decoded()[FACE], raw[FACE])
    assert all(map(is_blank, [mix.decoded(), mix.images[0].reconstruction, *mix.grid()[0]]))
    assert not any(map(is_blank, mix.grid()[1]))
    for change in ({"zeroed": ("l",)}, {"blended": "l", "towards": 1, "amount": 1.0}):
        other = Mix(portraits.encoder, replace(view, **change))
        assert np.array_equal(other.decoded(), portraits.decode(**other.codes())[0])


def test_an_interpolation_of_l_ends_where_either_photo_does(portraits, cut_off, donor):
    figure = figures.draw("interpolation", portraits, images=[cut_off, donor], codes="d,l", steps=3)
    pictures = [np.asarray(image.get_array()) for axes in figure.axes for image in axes.images]
    tops = [np.ptp(each[: len(each) // 8, len(each) // 3 : -len(each) // 3]) == 0 for each in pictures]
    assert tops == [True, True, True, True, False, True, True, True, False, False]
    assert "beyond a photo's edge" in figure.caption
