"""The inside of a mouth that an edit has opened."""

from dataclasses import replace

import numpy as np
import pytest
from skimage.color import rgb2lab

from studio.editing.lip_shapes import parted_naturally
from studio.editing.mouth import drawn_share, mouth_gap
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


def test_teeth_on_the_dark_side_of_a_face_lie_in_its_shadow(portraits, me):
    middle, span = me.landmarks[62, 0], eye_span(me.landmarks)
    lamp = np.interp(np.arange(me.image.shape[1]), middle + span * np.array([0, 0.15]), (1, 0.25))[:, None]
    halved = replace(me, image=(me.image * lamp).astype(np.uint8))
    even, hard = (portraits.edit(each, {"smiling": 1, "open_mouth": 1}) for each in (me, halved))
    assert column(hard, 0.65)[:, 0].max() < 0.33 * column(even, 0.65)[:, 0].max()


def test_a_smile_keeps_a_deep_shadow_under_the_lip(portraits, me):
    def under_lip(face):
        x, y = (face.landmarks[57] + (0, 0.05 * span)).round().astype(int)
        return rgb2lab(face.image[y - 2 : y + 3, x - 8 : x + 9])[..., 0].mean()

    span, (rows, columns) = eye_span(me.landmarks), np.indices(me.image.shape[:2])
    x, y = me.landmarks[57] + (0, 0.05 * span)
    shadow = 1 - 0.75 * np.exp(-(((columns - x) / (0.25 * span)) ** 4) - ((rows - y) / (0.06 * span)) ** 4)
    photo = replace(me, image=(me.image * shadow[..., None]).astype(np.uint8))
    assert under_lip(portraits.edit(photo, {"smiling": 1, "open_mouth": 1})) < under_lip(photo) + 6


@pytest.mark.parametrize("values", [{"open_mouth": 1}, {"smiling": 1}, {"smiling": 1, "open_mouth": 1}])
def test_a_mouth_moves_without_tilting_the_head(portraits, me, values):
    move = (portraits.edit(me, values).landmarks - me.landmarks)[:, 1] / eye_span(me.landmarks)
    ears, nose = move[[0, 16]].mean(), move[30]
    assert abs(ears) < 0.01 and abs(nose - ears) < 0.015


def test_a_broad_smile_lifts_the_upper_lip_as_far_as_it_drops_the_lower(portraits, me):
    move = portraits.edit(me, {"smiling": 1, "open_mouth": 1}).landmarks - me.landmarks
    assert 0.7 < -move[62, 1] / move[66, 1] < 1.4


def opened(landmarks, gap):
    points = landmarks.copy()
    points[[55, 56, 57, 58, 59, 65, 66, 67], 1] += (gap - mouth_gap(points)) * eye_span(points)
    return points


def test_teeth_are_never_half_drawn_in_a_mouth_that_was_ajar(me):
    shares = [
        drawn_share(opened(me.landmarks, 0.04), opened(me.landmarks, gap), own_teeth, asked)
        for gap in np.linspace(0.052, 0.12, 40)
        for own_teeth, asked in ((1, 0.05), (0.5, 0.05), (0, 0.015))
    ]
    assert set(shares) == {0, 1}


def test_a_mouth_that_is_wide_open_opens_no_further(me):
    assert mouth_gap(parted_naturally(opened(me.landmarks, 0.135), opened(me.landmarks, 0.21))) < 0.14


def test_the_hollow_of_a_mouth_has_the_tint_of_a_faded_print(portraits, me):
    faded = replace(me, image=(me.image * (0.55, 0.6, 0.5) + (110, 35, 90)).astype(np.uint8))
    hollow = min(column(portraits.edit(faded, {"open_mouth": 1}), 0.5), key=lambda colour: colour[0])
    darkest = rgb2lab(np.uint8([[faded.image.min(axis=(0, 1))]]))[0, 0]
    assert np.abs(hollow[1:] - darkest[1:]).max() < 9
