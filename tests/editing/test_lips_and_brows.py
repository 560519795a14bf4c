"""Lips and brows that are drawn as plain shapes, so that the right result is known."""

import numpy as np
import pytest
from scipy.ndimage import binary_dilation, binary_erosion, gaussian_filter

from studio.editing import brows, lips
from studio.editing.feature_shifts import shifts_between
from studio.editing.lip_shapes import parted_naturally, with_a_dropped_jaw
from studio.editing.mouth import mouth_gap
from studio.faces.masks import polygon
from studio.faces.spline import sample
from studio.faces.texture import reference_shape

SKIN, LIP = np.array([(205, 160, 140), (190, 115, 115)], np.float32)
REDDER = np.array([0, -0.3, -0.2], np.float32)


def with_lips(side, colour=LIP, lower=0):
    mask = polygon(reference_shape(side)[48:60] + np.array([0, lower]), (side, side)) > 0
    return np.where(mask[..., None], colour, SKIN), mask


def test_lipstick_follows_lips_that_lie_beside_their_landmarks():
    photo, mask = with_lips(768, lower=4)
    change = (photo - lips.coloured(photo, reference_shape(768), REDDER, np.ones((768, 768))))[..., 1]
    full = (LIP[1] + 25) * (1 - np.exp(REDDER[1]))
    assert change[binary_erosion(mask, iterations=5)].min() > 0.8 * full
    assert change[~binary_dilation(mask, iterations=3)].max() < 0.2 * full


def test_blotchy_decoded_lipstick_becomes_one_colour():
    before, mask = with_lips(128)
    after = before * np.exp(REDDER * (mask * (np.arange(128) % 4 < 2))[..., None])
    rest, gain = lips.parted_off(before, after, 0)
    assert gain[1] < gain[0] - 0.1 and np.abs(rest - before).max() < 1


def test_lips_that_only_move_keep_their_decoded_change():
    before, after = with_lips(128)[0], with_lips(128, 0.9 * (LIP + 25) - 25)[0]
    rest, gain = lips.parted_off(before, after, 0)
    assert np.allclose(rest, after, atol=0.01) and not gain.any()


def with_brows(lower, darkness=0.5):
    shape, rows = reference_shape(128), np.arange(128)[:, None]
    line = np.interp(np.arange(128), *shape[17:27].T) + lower
    return (SKIN * (1 - darkness * np.exp(-(((rows - line) / 1.6) ** 2)))[..., None]).astype(np.float32)


@pytest.mark.parametrize("lower", [-1, 1])
def test_a_brow_is_moved_to_where_the_other_persons_lies(lower):
    before, after = with_brows(0), with_brows(lower)
    moved, column = sample(before, shifts_between(before, after)), round(reference_shape(128)[19, 0])
    old, new = (np.abs(each - after)[:, column].sum() for each in (before, moved))
    assert new < 0.4 * old


def test_a_fairer_brow_is_not_moved():
    assert np.abs(shifts_between(with_brows(0), with_brows(0, darkness=0.25))).max() < 0.3


def test_no_second_brow_is_drawn_beside_the_photos():
    ghost = np.log(gaussian_filter(with_brows(-2.5), (0.3, 0, 0)) / SKIN)
    column = round(reference_shape(128)[19, 0])
    assert brows.with_own_brows(ghost, with_brows(1))[:, column].min() > 0.6 * ghost[:, column].min()


def test_a_nostril_is_moved_to_where_the_other_persons_lies():
    rows, columns = np.indices((128, 128))
    x, y = reference_shape(128)[32]
    before, after = (
        (SKIN * (1 - 0.5 * np.exp(-((columns - at) ** 2 + (rows - y) ** 2) / 4))[..., None]).astype(
            np.float32
        )
        for at in (x, x - 1)
    )
    moved = sample(before, shifts_between(before, after))
    assert np.abs(moved - after).sum() < 0.6 * np.abs(before - after).sum()


def test_lips_that_are_ajar_open_plainly_and_closed_ones_get_no_slit():
    def with_gap(gap):
        points = reference_shape(512).copy()
        points[[67, 66, 65], 1] = points[[61, 62, 63], 1] + gap * (points[45, 0] - points[36, 0])
        return points

    assert mouth_gap(parted_naturally(with_gap(0.035), with_gap(0.07))) > 0.075
    assert mouth_gap(parted_naturally(with_gap(0.005), with_gap(0.025))) < 0.008


def test_lips_part_by_the_jaw_and_a_lip_that_only_moves_is_left_alone():
    own = reference_shape(512).copy()
    own[[67, 66, 65]] = own[[61, 62, 63]]
    snarl, raised = own.copy(), own.copy()
    snarl[61:64, 1] -= 5
    snarl[65:68, 1] += 5
    raised[48:, 1] -= 5
    moves = (with_a_dropped_jaw(own, snarl) - own)[[62, 66, 8, 33], 1]
    assert moves == pytest.approx([-1, 9, 4, 0], abs=0.01)
    assert with_a_dropped_jaw(own, raised) == pytest.approx(raised)
