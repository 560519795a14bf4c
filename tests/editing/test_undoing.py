"""Taking a smile or makeup off a photo."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from PIL import Image, ImageDraw
from skimage.color import rgb2lab

import studio
from studio.data.gallery import GALLERY_DIR
from studio.editing.closing import close_lips
from studio.editing.lip_edges import COLUMNS, inner_edges, mouth_frame
from studio.editing.mouth import mouth_gap
from studio.editing.smile_lines import smoothed
from studio.faces.masks import polygon
from studio.faces.shape import eye_span
from studio.faces.warp import FaceWarp


@pytest.fixture(scope="module")
def grin():
    return studio.load_face(GALLERY_DIR / "04-smiling.jpg")


def within(face, points):
    return rgb2lab(face.image)[polygon(face.landmarks[points], face.image.shape) > 0]


def teeth(face):
    """How many pixels within the outline of the lips are light and not red."""
    colours = within(face, slice(48, 60))
    return ((colours[:, 0] > 55) & (colours[:, 1] < 9)).sum()


def width(face):
    return np.linalg.norm(face.landmarks[54] - face.landmarks[48]) / eye_span(face.landmarks)


def test_the_lips_close_over_the_teeth_by_degrees(portraits, grin):
    shown = [teeth(portraits.edit(grin, {"open_mouth": value})) / teeth(grin) for value in (0.7, 0.5, 0)]
    assert teeth(grin) > 100 and 1 > shown[0] > shown[1] >= shown[2] and shown[2] < 0.02


@pytest.mark.parametrize("value", [0, -1])
def test_without_its_smile_a_mouth_is_like_the_same_persons_at_rest(portraits, grin, value):
    edited = portraits.edit(grin, {"smiling": value, "open_mouth": value})
    found, at_rest = studio.load_face(edited.image), studio.load_face(GALLERY_DIR / "04-neutral.jpg")
    assert width(grin) > 1.1 * width(at_rest) and width(found) == pytest.approx(width(at_rest), rel=0.07)
    assert mouth_gap(found.landmarks) < 0.025 and teeth(edited) < 5


def test_a_smile_that_goes_leaves_no_snarl(portraits, grin):
    edited = portraits.edit(grin, {"smiling": 0})
    assert 0.02 < mouth_gap(edited.landmarks) < 0.06 and teeth(edited) < 0.5 * teeth(grin)


def test_lips_close_alike_on_a_tilted_head_at_the_photos_edge(portraits, grin):
    middle, turn = np.array(grin.image.shape[1::-1]) / 2 - 0.5, np.exp(-0.5j)
    points = ((grin.landmarks - middle) @ (1, 1j)) * turn
    landmarks = np.column_stack([points.real, points.imag]) + middle
    image = np.array(Image.fromarray(grin.image).rotate(np.degrees(0.5), Image.Resampling.BICUBIC))
    tilted = studio.Face(image[: int(landmarks[57, 1]) + 12], landmarks)
    assert teeth(portraits.edit(tilted, {"open_mouth": 0})) < 0.03 * teeth(tilted)


@pytest.mark.parametrize("slip", [-0.015, 0, 0.015])
def test_the_edges_of_the_lips_are_found_past_their_landmarks(grin, slip):
    origin, unit = mouth_frame(grin.landmarks)
    local = (grin.landmarks @ (1, 1j) - origin) / unit
    along = np.linspace(0, 1, 60)
    chord = local[48] + along * (local[54] - local[48])
    true = [chord + 1j * np.sin(np.pi * along) * (local[at] - chord[30]).imag for at in (62, 66)]
    # Drawn large, since Pillow fills the pixels that an outline only touches.
    picture = Image.new("RGB", tuple(8 * side for side in grin.image.shape[1::-1]), (170, 80, 90))
    outline = 8 * (np.r_[true[0], true[1][::-1]] * unit + origin + (0.5 + 0.5j))
    ImageDraw.Draw(picture).polygon(list(zip(outline.real, outline.imag, strict=True)), fill=(230, 225, 210))
    picture = picture.reduce(8)
    landmarks = grin.landmarks.copy()
    landmarks[[61, 62, 63, 65, 66, 67], 1] += slip * abs(unit)
    for edge, wanted, side in zip(inner_edges(np.array(picture), landmarks), true, (-1, 1), strict=True):
        assert 0 < side * (np.interp(wanted[30].real, COLUMNS, edge) - wanted[30].imag) < 0.013


@pytest.fixture(scope="module")
def made_up(portraits):
    bare = studio.load_face(GALLERY_DIR / "14-neutral.jpg")
    return bare, replace(portraits.edit(bare, {"makeup": 2}), _remarks=())


@pytest.mark.parametrize("value", [0, -1])
def test_makeup_goes_and_leaves_the_eyes_whole(portraits, made_up, value):
    bare, face = made_up
    edited = portraits.edit(face, {"makeup": value})
    natural, before, after = (
        within(each, [48, 67, 66, 65, 54, 56, 57, 58])[:, 1].mean() for each in (bare, face, edited)
    )
    assert before > natural + 8 and after == pytest.approx(natural, abs=5)
    heights = [np.ptp(each.landmarks[36:42, 1]) for each in (face, edited)]
    assert heights[1] > 0.9 * heights[0]
    # No rim around the eye is paler than the cheek, and the pupil stays dark.
    (x, y), span = edited.landmarks[[40, 41]].mean(axis=0).astype(int), int(eye_span(edited.landmarks))
    column = rgb2lab(edited.image)[y + 1 : y + span // 3, x - 5 : x + 5, 0].mean(axis=1)
    assert column[: span // 16].max() < column[span // 8 :].max()
    assert within(edited, slice(36, 42))[:, 0].min() < within(face, slice(36, 42))[:, 0].min() + 3


def test_taking_makeup_off_does_not_weaken_a_new_smile(portraits, made_up):
    alone, both = (portraits.edit(made_up[1], {"smiling": 1} | more) for more in ({}, {"makeup": 0}))
    assert width(alone) > 1.08 * width(made_up[1]) and width(both) == pytest.approx(width(alone), rel=0.05)


def test_an_edit_is_as_doubtful_as_its_photo(portraits, me, monkeypatch):
    found = replace(me, landmark_model="compact")
    monkeypatch.setattr("studio.faces.face.is_doubtful", lambda image, landmarks: image is not found.image)
    monkeypatch.setattr("studio.editing.photo_editor.to_be_edited", lambda model, face: found)
    assert not portraits.edit(found, {"eyeglasses": 1}).doubtful


@pytest.mark.parametrize("name", ["older", "makeup"])
def test_half_of_a_trait_is_about_half_of_its_edit(portraits, name):
    bare = studio.load_face(GALLERY_DIR / "04-neutral.jpg")
    own = portraits.encode(bare)["s"][0, portraits.attributes.index(name)]
    half, whole = (
        np.abs(portraits.edit(bare, {name: value}).landmarks - bare.landmarks).mean()
        for value in ((own + 1) / 2, 1)
    )
    assert 0.4 < half / whole < 0.6


def test_closed_lips_taper_to_their_corners_under_a_lipstick(grin):
    image, points = np.full_like(grin.image, (230, 185, 160)), grin.landmarks
    image[polygon(points[48:60], image.shape) > 0] = (170, 30, 70)
    image[polygon(points[60:68], image.shape) > 0] = (240, 235, 220)
    closed, span = close_lips(image, points, 1, 1), eye_span(points)
    heights = (image[..., 1] < 110).sum(axis=0) / span
    near_corners = [round(closed[48, 0] + 0.04 * span), round(closed[54, 0] - 0.04 * span)]
    assert heights[near_corners].max() < heights.max() / 3


def chin(face):
    """How far the chin is from the nose, and from the lower lip."""
    return np.linalg.norm(face.landmarks[[33, 57]] - face.landmarks[8], axis=1) / eye_span(face.landmarks)


def test_a_laugh_shuts_by_its_jaw_however_wide_it_is(portraits, grin):
    wider = grin.landmarks.copy()
    drop = np.zeros(68)
    drop[:17], drop[[55, 56, 57, 58, 59, 65, 66, 67]], drop[[48, 54, 60, 64]] = np.hanning(17), 1, 0.4
    wider[:, 1] += 0.13 * eye_span(wider) * drop
    laugh = studio.Face(FaceWarp(grin.landmarks, wider).apply(grin.image), wider)
    slight, wide = (chin(portraits.edit(each, {"smiling": 0, "open_mouth": 0})) for each in (grin, laugh))
    assert chin(laugh)[0] > chin(grin)[0] + 0.12
    assert wide == pytest.approx(slight, abs=0.03)
    assert wide == pytest.approx(chin(studio.load_face(GALLERY_DIR / "04-neutral.jpg")), abs=0.04)


@pytest.fixture
def cheek(grin):
    """Plain skin, the place of a corner of the mouth on it, and the eye span."""
    x, y = grin.landmarks[54].round().astype(int)
    return np.full(grin.image.shape, (200, 150, 130), np.float32), x, y, int(eye_span(grin.landmarks))


def without_creases(skin, grin):
    return smoothed(skin, grin.landmarks, 1, np.ones(skin.shape[:2], np.float32))


@pytest.mark.parametrize("far", [0.07, 0.17])
def test_a_smile_takes_its_creases_and_dimples_along_and_leaves_the_line_of_the_lips(cheek, grin, far):
    skin, x, y, span = cheek
    aside = x + int(far * span)
    skin[y - span // 8 : y + span // 8, aside : aside + 2] = (130, 80, 70)
    skin[y : y + 2, x - span // 2 : x] = (130, 80, 70)
    smooth = without_creases(skin, grin)
    assert smooth[y - 4, aside, 0] > 165 and np.abs(smooth - skin)[y, x - span // 2 : x - 5].max() < 2


def test_a_mole_and_pores_outlast_a_smile(cheek, grin):
    skin, x, y, span = cheek
    skin += np.random.default_rng(0).normal(0, 4, (*skin.shape[:2], 1))
    cv2.circle(skin, (x + span // 8, y), 2, (120, 80, 70), -1)
    smooth, above = without_creases(skin, grin), np.s_[y - span // 5 : y - 10, x + 5 : x + span // 6, 0]
    assert smooth[y, x + span // 8, 0] < 135 and smooth[above].std() > 0.8 * skin[above].std()


def test_the_edge_of_a_beard_is_no_crease(cheek, grin):
    skin, x, y, span = cheek
    skin[:, x + span // 10 :] *= np.random.default_rng(0).uniform(
        0.2, 0.6, skin[:, x + span // 10 :, :1].shape
    )
    assert np.abs(without_creases(skin, grin) - skin)[y - 5 : y + 5, x + span // 10 :].mean() < 2


def test_a_photo_may_end_anywhere_above_the_creases(cheek, grin):
    skin, _, y, span = cheek
    for bottom in range(y - span, y - span // 2):
        assert np.abs(without_creases(skin[:bottom], grin) - skin[:bottom]).max() < 0.5


def test_a_mouth_that_the_photos_edge_cuts_stays_and_says_so(portraits, grin):
    cut = studio.Face(grin.image[: int(grin.landmarks[[62, 66], 1].mean())], grin.landmarks)
    edited = portraits.edit(cut, {"smiling": 0, "open_mouth": 0})
    assert (
        np.array_equal(edited.landmarks[48:], cut.landmarks[48:]) and "hides the mouth" in edited.warnings[0]
    )


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_a_tiny_mouth_shuts_without_a_gash(portraits, grin):
    def tiny(face):
        return studio.Face(np.array(Image.fromarray(face.image).reduce(7)), (face.landmarks - 3) / 7)

    edited = portraits.edit(tiny(grin), {"smiling": 0, "open_mouth": 0})
    at_rest = tiny(studio.load_face(GALLERY_DIR / "04-neutral.jpg"))
    assert within(edited, slice(48, 60))[:, 0].min() > within(at_rest, slice(48, 60))[:, 0].min() - 8
