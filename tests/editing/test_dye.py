"""Hair that is nearly the colour asked for, cut off by the photo's edge, or in a tinted print."""

from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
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


def with_hair(portraits, face, tint):
    hair = on_hair(portraits, face)
    tinted = (face.image.mean(axis=2, keepdims=True) * tint).clip(0, 255)
    return replace(
        face, image=(face.image + hair[..., None] * (tinted - face.image)).astype(np.uint8)
    ), hair > 0.95


def test_fair_hair_that_is_made_grey_keeps_its_own_shading(portraits, me):
    photo, hair = with_hair(portraits, me, (2.9, 2.4, 1.7))
    own, grey = (
        rgb2lab(each.image)[hair] for each in (photo, portraits.edit(photo, {"hair_colour": "gray"}))
    )
    assert np.corrcoef(own[:, 0], grey[:, 0])[0, 1] > 0.97 and grey[:, 0].mean() >= own[:, 0].mean()
    assert grey[:, 2].mean() < 0.4 * own[:, 2].mean()


def test_a_lighter_dye_dims_no_highlight(portraits, me):
    hair = on_hair(portraits, me) > 0.95
    rows = np.abs(np.arange(len(hair)) - np.median(np.nonzero(hair)[0]))[:, None] < 6
    shine = hair & rows & (np.arange(hair.shape[1]) % 6 < 2)
    photo = replace(me, image=np.where(shine[..., None], np.uint8(225), me.image))
    assert np.quantile(portraits.edit(photo, {"hair_colour": "blond"}).image[shine][:, 1], 0.25) > 228


def test_a_ponytail_is_dyed_far_below_the_chin(portraits, me):
    length, chin = np.ptp(me.landmarks[:, 1]), round(me.landmarks[8, 1])
    band = Image.fromarray(me.image[chin - 25 : chin + 25])
    drawn_out = np.array(band.resize((band.width, round(2.1 * length)), Image.Resampling.LANCZOS))
    # Beside the ponytail there is only wall, so that no long neck stands in the way.
    drawn_out[:, : round(me.landmarks[12, 0])] = me.image[10, 10]
    long = replace(me, image=np.vstack([me.image[: chin - 25], drawn_out]))
    blond, ends = portraits.edit(long, {"hair_colour": "blond"}), np.s_[chin + round(1.5 * length) :]
    own, new = (rgb2lab(each.image[ends])[..., 0] for each in (long, blond))
    assert (own < 20).sum() > 500 and np.median((new - own)[own < 20]) > 15


def test_grey_hair_in_an_amber_light_is_not_green(portraits, me):
    photo = replace(me, image=(me.image * (0.8, 0.62, 0.3)).astype(np.uint8))
    grey = rgb2lab(portraits.edit(photo, {"hair_colour": "gray"}).image)
    _, red, yellow = grey[on_hair(portraits, me) > 0.95].mean(axis=0)
    assert red > 0.2 * yellow > 0
