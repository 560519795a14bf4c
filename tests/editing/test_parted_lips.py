"""The inside of a mouth that an edit has opened."""

from dataclasses import replace

import numpy as np
from skimage.color import rgb2lab

from studio.editing.mouth import mouth_gap
from studio.faces.shape import eye_span


def column(face, across):
    """L*a*b* from the upper lip to the lower, at a share of the way from the middle to a corner."""
    points = face.landmarks
    x = points[62, 0] + across * (points[64, 0] - points[62, 0])
    top, bottom = (np.interp(x, *points[lip].T) for lip in ([62, 63, 64], [66, 65, 64]))
    return rgb2lab(face.image[round(top) : round(bottom) + 1, round(x) - 2 : round(x) + 3]).mean(axis=1)


def test_a_broad_smile_opens_about_as_far_as_a_real_one(portraits, me):
    assert 0.1 < mouth_gap(portraits.edit(me, {"smiling": 1, "open_mouth": 1}).landmarks) < 0.14


def test_without_a_smile_only_the_front_teeth_are_lit_and_they_are_not_pink(portraits, me):
    edited = portraits.edit(me, {"open_mouth": 1})
    front, side = (max(column(edited, across), key=lambda colour: colour[0]) for across in (0.1, 0.6))
    assert side[0] < 0.68 * front[0] and front[1] < 8


def test_a_wide_mouth_that_opens_gets_no_grin(portraits, me):
    points = me.landmarks.copy()
    points[[48, 60, 54, 64]] += eye_span(points) * np.array([(-0.06, -0.02)] * 2 + [(0.06, -0.02)] * 2)
    wide = replace(me, landmarks=points)
    parted, grin = (portraits.edit(wide, {"open_mouth": 1, "smiling": smile}) for smile in (0, 1))
    assert column(parted, 0.6)[:, 0].max() < 0.8 * column(grin, 0.6)[:, 0].max()
