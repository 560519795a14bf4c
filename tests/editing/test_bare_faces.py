"""Makeup that the tests paint on, and that `bare-eyes` and the lips' rules must take off again."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from PIL import Image, ImageDraw, ImageFilter
from skimage.color import rgb2lab

import studio
from studio.data.gallery import GALLERY_DIR
from studio.editing.background import with_paint
from studio.editing.bare_lips import wiped
from studio.editing.eye_makeup import eye_makeup
from studio.editing.undoing import Undone
from studio.faces.masks import polygon
from studio.faces.shape import eye_span
from studio.faces.texture import reference_shape

LOWER_LIP = [48, 67, 66, 65, 54, 55, 56, 57, 58, 59]


@pytest.fixture(scope="module")
def bare():
    return studio.load_face(GALLERY_DIR / "04-neutral.jpg")


def enlarged(face, times):
    picture = Image.fromarray(face.image)
    picture = picture.resize((times * picture.width, times * picture.height), Image.Resampling.BICUBIC)
    return replace(face, image=np.array(picture), landmarks=(face.landmarks + 0.5) * times - 0.5)


def with_liner(face):
    """A winged line above both eyes, and where it lies."""
    span, mask = eye_span(face.landmarks), Image.new("1", face.image.shape[1::-1])
    for lid, outwards in (([39, 38, 37, 36], -1), ([42, 43, 44, 45], 1)):
        line = face.landmarks[lid] - (0, 0.018 * span)
        line = np.vstack([line[1:], line[-1] + span * np.array([0.07 * outwards, -0.025])])
        ImageDraw.Draw(mask).line(list(line.ravel()), 1, round(0.03 * span), joint="curve")
    mask = np.array(mask)
    return replace(face, image=np.where(mask[..., None], np.uint8(22), face.image)), mask


def wiped_eyes(face):
    image = face.image.copy()
    for eye in eye_makeup(face, torch.device("cpu")):
        eye.take_off(image, np.ones(eye.gain.shape[:2], np.float32))
    return image


def apart(one, other):
    return np.linalg.norm(rgb2lab(one) - rgb2lab(other), axis=-1)


@pytest.mark.parametrize("times", [1, 3])
def test_a_liner_goes_from_both_eyes_at_any_size(bare, times):
    bare = enlarged(bare, times)
    face, liner = with_liner(bare)
    before, after = (apart(each, bare.image) for each in (face.image, wiped_eyes(face)))
    left = np.arange(liner.shape[1]) < bare.landmarks[27, 0]
    for side in (left, ~left):
        assert after[liner & side].mean() < 0.35 * before[liner & side].mean()


def test_bare_eyes_stay_much_as_they_are(bare):
    change = apart(wiped_eyes(bare), bare.image)
    assert change[polygon(bare.landmarks[[17, 19, 24, 26, 46, 41]], change.shape) > 0].mean() < 2


def test_a_liner_goes_from_a_face_that_the_photos_edge_cuts_in_half(bare):
    (face, liner), kept = with_liner(bare), np.s_[:, : int(bare.landmarks[:, 0].mean()) + 2]
    half = replace(face, image=face.image[kept])
    before, after = (apart(each, bare.image[kept])[liner[kept]] for each in (half.image, wiped_eyes(half)))
    assert after.mean() < 0.35 * before.mean()


def test_an_edit_takes_the_liner_off(portraits):
    face, liner = with_liner(plain := studio.load_face(GALLERY_DIR / "01-neutral.jpg"))
    dark = [
        (rgb2lab(each.image)[..., 0] < 25)[liner].mean()
        for each in (plain, face, portraits.edit(face, {"makeup": 0}))
    ]
    assert dark[2] <= dark[0] < 0.6 and dark[1] == 1


def test_a_trait_that_colours_only_the_lips_leaves_the_eyes_their_makeup(portraits):
    codes = portraits.encode(GALLERY_DIR / "01-neutral.jpg")
    codes, at = {name: codes[name][0].copy() for name in "dsl"}, portraits.attributes.index("makeup")
    before, after = (
        portraits.encoder.layers(codes | {"s": np.where(np.arange(len(codes["s"])) == at, value, codes["s"])})
        for value in (1, 0)
    )
    assert Undone.between(before, after).eye_makeup > 0.9
    side = len(before.texture)
    above = np.arange(side)[:, None, None] < reference_shape(side)[30, 1]
    lipstick = Undone.between(before, after._replace(texture=np.where(above, before.texture, after.texture)))
    assert lipstick.makeup > 0.9 and lipstick.eye_makeup == 0


def wiped_lips(image, face):
    allowed = np.ones(image.shape[:2], np.float32)
    return wiped(image.astype(np.float32), face.landmarks, 1, allowed).round().clip(0, 255).astype(np.uint8)


def test_a_gloss_goes_and_the_teeth_stay():
    face = studio.load_face(GALLERY_DIR / "04-smiling.jpg")
    (x, y), glossy = (
        (0.6 * face.landmarks[57] + 0.4 * face.landmarks[66]).round().astype(int),
        face.image.copy(),
    )
    glossy[y - 1 : y + 1, x - 4 : x + 4] = 250
    after, own = wiped_lips(glossy, face), int(face.image[y, x, 1])
    assert after[y, x, 1] - own < 0.5 * (250 - own)
    x, y = face.landmarks[[62, 66]].mean(axis=0).round().astype(int)
    assert apart(after, glossy)[y - 2 : y + 2, x - 8 : x + 8].mean() < 2


def test_a_sharpened_lipstick_leaves_no_outline(bare):
    lips = polygon(bare.landmarks[48:60], bare.image.shape)
    painted = Image.fromarray(
        np.where(lips[..., None], bare.image * (0.8, 0.3, 0.4), bare.image).astype(np.uint8)
    )
    painted = np.array(painted.filter(ImageFilter.UnsharpMask(1, 80, 0)))
    x, y = bare.landmarks[57].round().astype(int)
    before, after = (
        np.abs(np.diff(rgb2lab(each)[y - 5 : y + 6, x - 4 : x + 4, 0], axis=0)).max()
        for each in (painted, wiped_lips(painted, bare))
    )
    assert before > 25 and after < 6


def test_dark_lipstick_fades_in_a_grey_photo_which_stays_grey(bare):
    grey = np.array(Image.fromarray(bare.image).convert("L").convert("RGB"))
    painted = (grey * (1 - 0.5 * polygon(bare.landmarks[48:60], grey.shape))[..., None]).astype(np.uint8)
    after, lip = wiped_lips(painted, bare), polygon(bare.landmarks[LOWER_LIP], grey.shape) > 0
    assert grey[lip].mean() > after[lip].mean() > 1.15 * painted[lip].mean()
    assert np.ptp(after, axis=2).max() <= 1


def test_an_edit_takes_a_black_lipstick_off_to_its_middle(portraits):
    plain = studio.load_face(GALLERY_DIR / "01-neutral.jpg")
    lips = polygon(plain.landmarks[48:60], plain.image.shape)[..., None]
    face = replace(plain, image=np.where(lips, plain.image * (0.2, 0.25, 0.28), plain.image).astype(np.uint8))
    x, y = (0.5 * plain.landmarks[57] + 0.5 * plain.landmarks[66]).round().astype(int)
    own, painted, after = (
        rgb2lab(each.image)[y - 1 : y + 2, x - 4 : x + 4, 0].mean()
        for each in (plain, face, portraits.edit(face, {"makeup": 0}))
    )
    assert painted < 0.3 * own and after > 0.7 * own


def test_paint_counts_as_face_but_sunglasses_and_the_wall_do_not(bare):
    head = polygon(bare.landmarks[[*range(17), *range(26, 16, -1)]], bare.image.shape).astype(np.float32)
    liner = with_liner(bare)[1]
    mended = with_paint(head * ~liner, bare.landmarks)
    assert mended[liner].mean() > 0.9 and mended[head == 0].mean() < 0.002
    lenses = polygon(bare.landmarks[[0, 17, 19, 24, 26, 16, 15, 1]], head.shape)
    eyes = bare.landmarks[36:48].round().astype(int)
    assert with_paint(head * (1 - lenses), bare.landmarks)[eyes[:, 1], eyes[:, 0]].max() == 0


def test_an_open_mouth_stays_dark_inside_a_black_lipstick(bare):
    landmarks = bare.landmarks.copy()
    landmarks[[55, 56, 57, 58, 59, 65, 66, 67], 1] += 0.25 * eye_span(landmarks)
    image = bare.image.copy()
    image[polygon(landmarks[48:60], image.shape) > 0] = 30
    after = wiped_lips(image, replace(bare, landmarks=landmarks))
    (x, y), (lip_x, lip_y) = landmarks[[[62, 66], [66, 57]]].mean(axis=1).round().astype(int)
    assert after[y, x].max() < 35 and after[lip_y, lip_x].mean() > 70
