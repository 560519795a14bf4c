"""Brows that are drawn as plain bands, so that their thickness and darkness are known."""

import cv2
import numpy as np
import pytest

from studio.editing.brow_hairs import brow_hairs
from studio.editing.brow_strip import Brow, measured
from studio.editing.other_brows import aimed_brow, with_brows
from studio.faces.texture import reference_shape

SIDE, SKIN = 512, np.array([205, 160, 140], np.float32)
SHAPE = reference_shape(SIDE)
SPAN, COLUMN = SHAPE[45, 0] - SHAPE[36, 0], round(SHAPE[19, 0])
EVERYWHERE, HAIRS = np.ones((SIDE, SIDE), np.float32), 0.3 * brow_hairs(SIDE)


def face(thickness=0.06, darkness=0.4):
    band = np.zeros((SIDE, SIDE), np.float32)
    lines = [(SHAPE[at : at + 5] + np.array([0, 4])).round().astype(np.int32) for at in (17, 22)]
    cv2.polylines(band, lines, False, 1, round(thickness * SPAN))
    return (SKIN + 25) * np.exp(-darkness * cv2.GaussianBlur(band, (0, 0), 1.2))[..., None] - 25


def by_hand(image):
    """Down one column: the rows that are at least half as dark as the darkest, and its darkness."""
    dark = np.log((SKIN[1] + 25) / (image[:, COLUMN - 3 : COLUMN + 4, 1].mean(axis=1) + 25))
    return np.array([(dark > dark.max() / 2).sum(), dark.max()])


def test_a_thicker_and_a_darker_band_measure_so():
    plain, thick, dark = (measured(face(*each), SHAPE) for each in ((0.05, 0.3), (0.1, 0.3), (0.05, 0.6)))
    assert thick.thickness > 1.4 * plain.thickness
    assert np.divide(dark, plain) == pytest.approx((1, 2), rel=0.03)


def test_a_fall_of_light_down_the_face_is_no_brow():
    shade = np.exp(np.linspace(0.8, -0.8, SIDE, dtype=np.float32))[:, None, None]
    assert measured((face(darkness=0) + 25) * shade - 25, SHAPE).darkness < 0.02


def test_a_tilted_head_has_the_same_brows():
    turn = cv2.getRotationMatrix2D((SIDE / 2, SIDE / 2), 25, 0.7)
    tilted = measured(cv2.warpAffine(face(), turn, (SIDE, SIDE)), cv2.transform(SHAPE[None], turn)[0])
    assert tilted == pytest.approx(measured(face(), SHAPE), rel=0.05)


@pytest.mark.parametrize("change", [(1.4, 1), (0.7, 1), (1, 1.4), (1, 0.7)])
def test_a_brow_changes_as_asked_and_the_eyes_stay(change):
    photo = face()
    photo[round(SHAPE[36:48, 1].min()) :: 2] *= 0.5
    aim = Brow(*np.multiply(measured(photo, SHAPE), change))
    result, eyes = with_brows(photo, SHAPE, aim, 1, EVERYWHERE, HAIRS), round(SHAPE[36:48, 1].min())
    assert by_hand(result[:eyes]) / by_hand(photo[:eyes]) == pytest.approx(change, rel=0.15)
    assert result[eyes:] == pytest.approx(photo[eyes:], abs=0.5)


def test_no_brow_is_drawn_on_bare_skin_or_under_a_fringe():
    bare, aim = face(darkness=0), Brow(0.1, 0.8)
    assert with_brows(bare, SHAPE, aim, 1, EVERYWHERE, HAIRS) == pytest.approx(bare, abs=0.5)
    assert with_brows(face(), SHAPE, aim, 1, 0 * EVERYWHERE, HAIRS) == pytest.approx(face(), abs=0.01)


@pytest.mark.parametrize("top", [200, 215, 260])
def test_brows_that_the_photos_edge_cuts_off_do_no_harm(top):
    result = with_brows(face()[top:], SHAPE - (0, top), Brow(0.1, 0.8), 1, EVERYWHERE[top:], HAIRS[top:])
    assert np.isfinite(result).all() and result[60:] == pytest.approx(face()[top + 60 :], abs=0.01)


def test_no_brow_becomes_a_pencil_line_or_a_slab():
    own, usual = Brow(0.1, 0.4), Brow(0.1, 0.3)
    thin, thick = (aimed_brow(own, usual, Brow(each, 0.3)).thickness for each in (0.03, 0.3))
    assert 0.08 < thin < own.thickness < thick < 0.12
