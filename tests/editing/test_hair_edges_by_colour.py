"""Edges of hair that are mixed here from known shares, and found again from a matte that errs."""

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

from studio.editing.ears import ear_zone
from studio.editing.loose_locks import with_loose_locks
from studio.editing.pale_hairline import with_a_pale_hairline
from studio.editing.unlikely_locks import on_a_rough_ground
from studio.editing.unmixing import unmixed
from studio.faces.alignment import template

BLACK, WHITE, SKIN, HEAD = (22, 20, 20), (225, 222, 220), (215, 155, 125), 400
ROWS = np.indices((240, 240), np.float32)[0]
HAIRLINE = np.s_[100:112, 40:200]


def mixed(share, own):
    return (SKIN + share[..., None] * np.subtract(own, SKIN)).astype(np.float32)


def thinning(width=12):
    return ((100 + width - ROWS) / width).clip(0, 1)


def test_a_dark_hairline_that_was_taken_for_solid_hair_is_split_again():
    true = thinning()
    pixels = mixed(true, BLACK)
    share, colours = unmixed(pixels, found := (2.5 * true).clip(max=1), pixels, 1 - found, HEAD)
    assert np.abs(share - true)[HAIRLINE].max() < 0.1
    assert np.abs(colours - BLACK)[100:110, 40:200].max() < 12


def test_a_gloss_deep_in_the_hair_and_the_locks_of_fair_hair_are_no_gaps():
    hair = thinning()
    glossy = mixed(hair, BLACK)
    glossy[30:40] = SKIN
    assert unmixed(glossy, hair, glossy, 1 - hair, HEAD)[0][30:40].min() > 0.99
    locks = gaussian_filter(np.random.default_rng(0).standard_normal(hair.shape), (12, 1.5))
    fair = mixed(hair, (150, 110, 80)) + (hair * 25 * locks / locks.std())[..., None].astype(np.float32)
    assert unmixed(fair, hair, fair, 1 - hair, HEAD)[0][:100].min() > 0.95


@pytest.mark.parametrize(
    ("top", "colour", "allowed", "found"),
    [(100, BLACK, 1, True), (118, BLACK, 1, False), (100, (20, 30, 150), 1, False), (100, BLACK, 0, False)],
    ids=["a lock", "a line apart", "a blue cord", "not allowed"],
)
def test_a_thin_lock_is_followed_only_from_the_hair_and_in_its_colour(top, colour, allowed, found):
    hair = (ROWS < 100).astype(np.float32)
    pixels = mixed(hair, BLACK)
    pixels[top:130, 118:123] = colour
    share = with_loose_locks(pixels, hair, pixels, allowed + 0 * hair, HEAD)[0]
    assert share[120:128, 120].min() > 0.9 if found else share[120:128, 120].max() < 0.05
    assert share[102:, :110].max() < 0.01


def test_white_hair_thins_out_over_the_skin_and_a_shine_is_none():
    true, hair = thinning(), (ROWS < 104).astype(np.float32)
    pixels = mixed(true, WHITE)
    pixels[112:120, 60:80] = 255
    share = with_a_pale_hairline(pixels, hair, pixels, 1 - hair, 1 + 0 * hair, HEAD)[0]
    errors = [np.abs(each - true)[100:112, 140:200].mean() for each in (share, hair)]
    assert errors[0] < 0.35 * errors[1] and share[115:117, 65:75].max() < 0.1


def test_no_ear_is_looked_for_on_the_far_side_of_a_turned_head():
    points, skin = template(160, "head") + 40, np.ones((240, 240), np.float32)
    row, (left, right) = round(points[29, 1]), (points[[0, 16], 0] + (-4, 4)).round().astype(int)
    assert ear_zone(skin, points)[row, [left, right]].min() > 0.9
    points[27:36, 0] += 0.3 * (right - left)
    near, far = ear_zone(skin, points)[row, [left, right]]
    assert near > 0.9 and far == 0


@pytest.mark.parametrize(("grain", "logit", "unlikely"), [(25, -4, True), (0, -4, False), (25, 1, False)])
def test_stray_locks_are_doubted_only_before_a_rough_ground(grain, logit, unlikely):
    hair = (ROWS < 100).astype(np.float32)
    rock = 150 + grain * np.random.default_rng(0).standard_normal((240, 240, 1), np.float32)
    doubt = on_a_rough_ground(rock.repeat(3, axis=2), hair, 0 * hair, logit + 0 * hair)
    assert doubt[:100].max() == 0 and (doubt[104:110].min() > 0.9 if unlikely else doubt.max() < 0.05)
