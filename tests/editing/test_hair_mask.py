import numpy as np
import pytest

from studio.editing.hair_mask import before_a_plain_wall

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
