import numpy as np
import pytest
import torch

import studio
from studio.data.gallery import GALLERY_DIR
from studio.editing.closer_look import closer_look, mended_hair, solid_hair, without_strays
from studio.editing.head_map import to_square
from studio.editing.nape import by_the_neck
from studio.faces.masks import hull
from studio.faces.resample import Window
from studio.faces.shape import transform
from studio.faces.texture import reference_shape

POINTS = reference_shape(160) + np.array([64, 40])
CROWN, NAPE, AROUND_NAPE = np.s_[50:80, 100:190], np.s_[150:180, 190:204], np.s_[146:184, 186:208]


def scene(nape, crown=40):
    """A crown that the first look found, and a nape that only the second did, a cell too wide."""
    square, (hair, logits) = np.full((288, 288, 3), 200, np.uint8), np.zeros((2, 288, 288), np.float32)
    square[CROWN], square[NAPE], hair[CROWN] = crown, nape, 1
    logits -= 4
    logits[CROWN], logits[AROUND_NAPE], logits[NAPE] = 4, 1.5, 4
    return hair, 0 * hair, logits, square, POINTS


def test_hair_at_the_nape_is_added_up_to_its_own_edge():
    found = mended_hair(*scene(45))
    assert found[NAPE].mean() > 0.9 and found[CROWN].min() > 0.9
    assert found[150:180, 206:].max() < 0.1


def test_dark_hair_behind_a_white_head_is_left_to_its_owner():
    assert mended_hair(*scene(30, crown=235))[NAPE].max() < 0.05


def test_a_patterned_thing_in_the_hair_goes_and_plain_black_stays():
    hair, skin, logits, square, points = scene(45)
    logits[54:76, 104:134] = logits[54:76, 156:186] = -5
    square[54:76:4, 104:134] = 120
    found = mended_hair(hair, skin, logits, square, points)
    assert found[65, 119] < 0.1 and found[65, 171] > 0.9


def test_a_plain_black_top_goes_down_to_its_hem_and_the_hair_over_it_stays():
    hair, skin, logits, square, points = scene(45)
    hair[180:284, 90:200], square[180:284, 90:200] = 1, 5
    logits[180:264, 90:200], logits[180:264, 90:115], logits[264:] = -2, 4, 0
    found = mended_hair(hair, skin, logits, square, points)
    assert found[185:280, 125:195].max() < 0.1 and found[185:282, 92:112].min() > 0.9


def test_a_few_cells_that_score_low_make_no_hole_in_long_hair():
    hair, skin, logits, square, points = scene(45)
    hair[180:250, 60:120], square[180:250, 60:120], logits[180:250, 60:120] = 1, 30, 1
    logits[205:218, 82:95] = -3
    assert mended_hair(hair, skin, logits, square, points)[200:225, 75:100].min() > 0.9


def test_a_lesser_piece_in_which_the_closer_look_sees_no_hair_is_left_out():
    hair, _, logits, *_ = scene(45)
    ear = np.s_[150:170, 60:75]
    hair[NAPE] = hair[ear] = 1
    found = without_strays(hair, logits)
    assert found[ear].max() == 0 and found[NAPE].min() == found[CROWN].min() == 1
    assert without_strays(hair, 0 * logits - 1)[CROWN].min() == 1  # White hair scores low all over.


def test_only_the_inside_of_what_both_looks_call_hair_is_solid():
    hair, skin, logits, *_ = scene(45)
    logits[50:80, 160:190] = 1
    solid = solid_hair(hair, skin, logits)
    assert solid[65, 130] > 0.8 and max(solid[52, 130], solid[65, 175]) < 0.1


@pytest.mark.parametrize(("reach", "logit", "found"), [(6, 1, True), (6, -3, False), (60, 1, False)])
def test_a_ponytail_beside_the_neck_is_hair_but_not_a_collar_or_a_neighbours(reach, logit, found):
    hair, skin, logits, square, points = scene(200)
    (x, y), logits[AROUND_NAPE] = points[8].astype(int), -4
    neck, lock = np.s_[y - 20 : y + 40, x - 26 : x + 26], np.s_[y : y + 24, x + 26 : x + 26 + reach]
    skin[neck], square[neck], square[lock], logits[lock] = 1, (200, 160, 140), 50, logit
    share = by_the_neck(hair, skin, logits, square, points)
    assert (share[y + 4 : y + 20, x + 27 : x + 31].mean() > 0.8) if found else share.max() < 0.05
    assert share[neck].max() < 0.05


@pytest.mark.parametrize("cut_off", [0, 150])
def test_the_probes_find_a_composites_hair_and_no_hand(cut_off):
    face = studio.load_face(GALLERY_DIR / "30-neutral.jpg")
    face = studio.Face(face.image[:, cut_off:], face.landmarks - (cut_off, 0))
    matrix = to_square(face)
    within = hull(transform(Window(0, 0, *face.image.shape[1::-1]).corners(margin=1), matrix), (288, 288))
    logits, points = (
        closer_look(face.image, matrix, within, torch.device("cpu")),
        transform(face.landmarks, matrix),
    )
    (x, nose), crown = points[30].astype(int), int(2.5 * points[27, 1] - 1.5 * points[33, 1] - 12)
    assert logits[crown, x, 0] > 1 > -1 > logits[nose, x, 0]
    assert logits[..., 1:].max() < 2
