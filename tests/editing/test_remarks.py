"""An edit says what it was asked for and could not do."""

from dataclasses import replace

import numpy as np

from studio.faces.masks import hull, with_forehead


def test_a_plain_edit_has_nothing_to_say(portraits, me):
    assert portraits.edit(me, {"hair_colour": "blond", "eyeglasses": 1, "smiling": 1}).warnings == []


def test_a_photo_without_hair_says_so_though_its_smile_changes(portraits, me):
    face = hull(with_forehead(me.landmarks, 0.3), me.image.shape)[..., None]
    hooded = replace(me, image=np.where(face, me.image, np.uint8((40, 90, 200))))
    (said,) = portraits.edit(hooded, {"hair_colour": "blond", "smiling": 1}).warnings
    assert said.startswith("No hair was found in") and me.name in said
    assert portraits.edit(hooded, {"smiling": 1}).warnings == []


def test_a_grey_photo_says_that_it_takes_no_colour(portraits, me):
    grey = replace(me, image=me.image[..., 1:2].repeat(3, axis=2))
    (said,) = portraits.edit(grey, {"hair_colour": "blond"}).warnings
    assert "only grows lighter or darker" in said


def test_glasses_that_are_there_say_that_they_stay(portraits, me):
    worn = portraits.edit(me, {"eyeglasses": 1})
    (said,) = portraits.edit(worn, {"eyeglasses": 0}).warnings
    assert "cannot take it off" in said
