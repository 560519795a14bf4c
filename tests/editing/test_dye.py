"""Hair that is nearly the colour asked for, cut off by the photo's edge, or in a tinted print."""

from dataclasses import replace

import numpy as np
import pytest
from skimage.color import rgb2lab

from studio.editing.hair_mask import past_the_frame
from studio.editing.photo_editor import PhotoEditor


def on_hair(portraits, face):
    editor = PhotoEditor(portraits.encoder, face)
    return editor.subject.everywhere(editor.mattes.hair)


def test_dark_auburn_hair_that_is_made_black_loses_its_red(portraits, me):
    hair = on_hair(portraits, me)
    auburn = me.image.mean(axis=2, keepdims=True) * (0.6, 0.3, 0.27)
    photo = replace(me, image=(me.image + hair[..., None] * (auburn - me.image)).astype(np.uint8))
    assert portraits.encode(photo)["s"].ravel()[portraits.attributes.index("hair_colour=black")] > 0.5
    own, black = (
        rgb2lab(each.image)[hair > 0.95].mean(axis=0)
        for each in (photo, portraits.edit(photo, {"hair_colour": "black"}))
    )
    assert black[1] < 0.5 * own[1] and black[0] <= own[0]


@pytest.mark.parametrize(("at_edge", "logit", "dyed"), [(40, 2, True), (200, 2, False), (40, -3, False)])
def test_hair_runs_on_to_the_photos_edge_unless_the_wall_shows_there(at_edge, logit, dyed):
    within, hair = np.ones((100, 100), np.uint8), np.zeros((100, 100), np.float32)
    square = np.full((100, 100, 3), 200, np.uint8)
    within[:20], hair[20:23, 20:80], hair[23:60, 20:80] = 0, 0.3, 1
    square[:23, 20:80], square[23:60, 20:80] = at_edge, 40
    strip = past_the_frame(hair, 0 * hair + logit, square, within)[20:22, 30:70]
    assert strip.min() > 0.9 if dyed else strip.max() < 0.35


def test_black_hair_in_a_reddened_print_is_no_greener_than_its_shadows(portraits, me):
    image = me.image.copy()
    image[-120:] = 20
    photo = replace(me, image=(image * 0.88 + (26, 4, 6)).astype(np.uint8))
    black = rgb2lab(portraits.edit(photo, {"hair_colour": "black"}).image)
    assert black[on_hair(portraits, me) > 0.95, 1].mean() > 0.6 * black[-20:, :, 1].mean()
