import numpy as np
import pytest

from studio.editing.ears import as_red_as_skin, could_be_an_ear
from studio.editing.hair_mask import before_a_plain_wall, dark_sideburns, fringe, white_sideburns
from studio.editing.neighbours import neighbours_hair
from studio.editing.rims import without_rims
from studio.faces.texture import reference_shape

CHIN, LOCK, HAT = 190, np.s_[150:175, 184:194], np.s_[48:70, 110:180]


@pytest.fixture
def head():
    """A block of dark hair on a block of skin, before a pale wall, with masks that know just those."""
    hair, skin = np.zeros((2, 288, 288), np.float32)
    hair[70:100, 105:184], skin[100:CHIN, 105:184] = 1, 1
    square = np.full((288, 288, 3), 220, np.uint8)
    square[hair > 0], square[skin > 0] = (40, 30, 25), (200, 150, 130)
    return hair, square, skin


def test_a_lock_behind_the_ear_is_found(head):
    hair, square, skin = head
    square[LOCK] = (45, 35, 28)
    hair_and_lock = hair.copy()
    hair_and_lock[LOCK] = 1
    assert np.abs(before_a_plain_wall(hair, square, skin, CHIN) - hair_and_lock).max() < 0.05


@pytest.mark.parametrize(
    ("places", "colour"),
    [([LOCK], (30, 30, 160)), ([HAT], (40, 30, 25)), ([np.s_[175:, 184:], np.s_[175:, :105]], (40, 30, 25))],
    ids=["a blue earring", "a dark hat", "a dark coat"],
)
def test_other_things_by_the_head_are_not_hair(head, places, colour):
    hair, square, skin = head
    for place in places:
        square[place] = colour
    assert np.abs(before_a_plain_wall(hair, square, skin, CHIN) - hair).max() < 0.05


def test_before_a_patterned_wall_colour_decides_nothing(head):
    hair, square, skin = head
    square[LOCK] = square[:, 215:225] = (40, 30, 25)
    assert np.array_equal(before_a_plain_wall(hair, square, skin, CHIN), hair)


def test_a_lock_on_the_forehead_is_hair_but_a_wrinkle_or_a_mole_is_not():
    points = reference_shape(96) + 96
    brows = round(points[:, 1].min())
    hair, square = np.zeros((288, 288), np.float32), np.full((288, 288, 3), 190, np.uint8)
    hair[: brows - 24], square[: brows - 24] = 1, 40
    lock, wrinkle, mole = (
        np.s_[brows - 24 : brows - 5, 150:153],
        np.s_[brows - 20, 122:144],
        np.s_[brows - 8, 134],
    )
    square[lock] = square[wrinkle] = square[mole] = 90
    found = fringe(square, hair, points)
    assert found[lock].mean() > 0.9 and max(found[wrinkle].max(), found[mole]) < 0.05


@pytest.mark.parametrize(("width", "found"), [(8, True), (40, False)], ids=["a sideburn", "a shaded cheek"])
def test_what_is_dark_before_the_ear_is_hair_only_if_it_is_narrow(width, found):
    points = reference_shape(160) + 64
    x, y = points[0].round().astype(int)
    hair, square = np.zeros((288, 288), np.float32), np.full((288, 288, 3), 190, np.uint8)
    hair[: y - 8], square[: y - 8] = 1, 40
    square[: y + 16, x + 4 - width : x + 4] = 50
    assert (fringe(square, hair, points)[y + 4 : y + 12, x] > 0.5).all() == found


@pytest.mark.parametrize(("colour", "found"), [((215, 212, 208), True), ((40, 38, 38), False)])
def test_a_sideburn_that_lacks_the_skins_red_is_hair_only_below_white_hair(colour, found):
    points = reference_shape(96) + 96
    (x, y), brows = points[0].round().astype(int), round(points[:, 1].min())
    hair, square = np.zeros((288, 288), np.float32), np.full((288, 288, 3), (200, 150, 130), np.uint8)
    hair[:brows], square[:brows], square[brows : y + 8, x - 4 : x + 3] = 1, colour, (215, 212, 208)
    sideburns = white_sideburns(square, hair, 1 - hair, points)
    assert (sideburns[y, x - 1] > 0.9) == found and sideburns[brows + 4 :, x + 6 :].max() < 0.05


def test_long_hair_that_brushes_a_face_stays_its_owners():
    hair, other, head = np.zeros((3, 288, 288), np.float32)
    head[60:CHIN, 120:200], hair[45:75, 112:200] = 1, 1
    other[110:CHIN, 20:60], hair[90:110, 20:119], hair[90:230, 60:119] = 1, 1, 1
    hair[75:90, 112:119] = 1
    theirs = neighbours_hair(hair, other, head.astype(np.uint8), CHIN)
    assert theirs[120:230, 60:119].min() == 1 and theirs[45:70, 112:200].max() == 0


def test_a_face_in_the_distance_takes_none_of_the_hair():
    hair, other, head = np.zeros((3, 288, 288), np.float32)
    head[60:CHIN, 120:200], hair[45:75, 60:200], hair[45:230, 60:119], other[110:150, 20:50] = 1, 1, 1, 1
    assert not neighbours_hair(hair, other, head.astype(np.uint8), CHIN).any()


def test_a_dark_ear_is_told_from_black_hair_but_not_from_brown():
    skin, hair = np.zeros((2, 30, 90), np.float32)
    skin[:, :30], hair[:, 60:] = 1, 1
    beside_black, beside_brown = (
        as_red_as_skin(
            np.tile(np.float32([(200, 150, 120), (70, 48, 38), own]).repeat(30, 0), (30, 1, 1)),
            hair,
            skin,
            160,
        )
        for own in ((25, 24, 24), (70, 48, 38))
    )
    assert beside_black[15, 45] > 0.9 and max(beside_black[15, 75], beside_brown.max()) < 0.1


@pytest.mark.parametrize(
    ("colour", "logit", "ear"),
    [
        pytest.param((80, 55, 42), -1, 1, id="an ear in shadow"),
        pytest.param((30, 16, 12), -1, 0, id="a black sideburn that the skin has reddened"),
        pytest.param((80, 55, 42), 4, 0, id="a lock that the closer look is sure of"),
    ],
)
def test_an_ear_is_lighter_than_black_hair_and_is_no_sure_lock(colour, logit, ear):
    pixels, skin = np.float32([[(200, 150, 120)] * 30 + [colour] * 30] * 30), np.zeros((30, 60), np.float32)
    skin[:, :30] = 1
    assert could_be_an_ear(pixels, pixels, skin, 0 * skin + logit, 160)[15, 45] == pytest.approx(
        ear, abs=0.01
    )


def test_a_pale_rim_around_hair_goes_and_a_shine_within_it_stays():
    radius = np.hypot(*(np.indices((300, 300)) - 150))
    lightness = (12 + 18 * np.exp((radius - 120).clip(max=0) / 4) + 30 * (radius < 20)).astype(np.float32)
    even = without_rims(lightness, (radius < 120).astype(np.float32), 300)
    assert even[(radius > 114) & (radius < 119)].mean() < 15 and even[150, 150] > 41


@pytest.mark.parametrize(
    ("beyond", "level", "logit", "found"),
    [
        pytest.param((200, 150, 130), 45, -5, True, id="by an ear"),
        pytest.param((225, 228, 228), 45, -5, False, id="by a bright wall"),
        pytest.param((200, 150, 130), 95, 0, True, id="thin, and seen by the probes"),
        pytest.param((200, 150, 130), 95, -5, False, id="a shadow"),
    ],
)
def test_a_dark_band_is_a_sideburn_only_with_skin_on_both_sides(beyond, level, logit, found):
    points = reference_shape(160) + 64
    x, y = points[0].round().astype(int)
    hair, square = np.zeros((288, 288), np.float32), np.full((288, 288, 3), (200, 150, 130), np.uint8)
    square[:, :x] = beyond
    hair[: y - 8], square[: y - 8], square[: y + 30, x - 4 : x + 6] = 1, 40, level
    assert (
        dark_sideburns(square, hair, 1 - hair, 0 * hair + logit, points)[y : y + 20, x + 1].min() > 0.8
    ) == found
