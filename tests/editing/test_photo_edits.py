"""Edits of whole photos, judged by landmarks that are found anew and by colours at fixed places."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from PIL import Image, ImageDraw
from scipy.ndimage import binary_dilation, binary_erosion, gaussian_filter, label, laplace
from skimage.color import rgb2lab
from typer.testing import CliRunner

import studio
from studio.cli import app
from studio.data.gallery import GALLERY_DIR, LIT_DIR
from studio.editing.finish import unfinished
from studio.editing.other_face import Otherness
from studio.editing.photo_editor import PhotoEditor, to_be_edited
from studio.editing.undoing import Undone
from studio.faces.masks import polygon
from studio.faces.shape import eye_span
from studio.faces.shape_model import shape_model


def colour(image, face, right, down):
    """L*a*b* at a place that is given in eye spans from between the brows."""
    x, y = (
        face.landmarks[[21, 22]].mean(axis=0) + eye_span(face.landmarks) * np.array([right, down])
    ).astype(int)
    return rgb2lab(image[y - 6 : y + 6, x - 6 : x + 6]).mean(axis=(0, 1))


def mouth_width(image):
    points = studio.load_face(image).landmarks
    return np.linalg.norm(points[54] - points[48])


def test_no_change_gives_the_photo_back(portraits, me):
    assert np.array_equal(portraits.edit(me).image, me.image)


def test_a_smile_widens_the_mouth_and_leaves_the_wall(portraits, me):
    edited = portraits.edit(me, {"smiling": 1}).image
    assert mouth_width(edited) > 1.05 * mouth_width(me.image)
    assert np.abs(edited[:20] / 1 - me.image[:20]).max() <= 2


def test_a_mouth_that_is_turned_down_ends_as_a_smile_too(portraits, me):
    def corners_above_middle(points):
        return (points[62, 1] - points[[48, 54], 1].mean()) / eye_span(points)

    points = me.landmarks.copy()
    points[[48, 54, 60, 64], 1] += 0.04 * eye_span(points)
    plain, frowning = (
        corners_above_middle(portraits.edit(each, {"smiling": 1, "open_mouth": 1}).landmarks)
        for each in (me, replace(me, landmarks=points))
    )
    assert frowning > max(0, plain - 0.025)


def test_teeth_in_a_burnt_out_face_before_a_blue_sky_are_not_blue(portraits, me):
    image = (me.image * (2.0, 2.0, 1.5)).clip(0, 255)
    image[me.image[..., 2] > me.image[..., 0] - 8] = (40, 120, 230)
    edited = portraits.edit(replace(me, image=image.astype(np.uint8)), {"smiling": 1, "open_mouth": 1})
    inside = binary_erosion(polygon(edited.landmarks[60:], image.shape), iterations=2)
    assert np.median(rgb2lab(edited.image)[inside, 2]) > 4


def test_blond_changes_the_hair_and_nothing_else(portraits, me):
    edited = portraits.edit(me, {"hair_colour": "blond"}).image
    hair, *rest = (
        colour(edited, me, *place) - colour(me.image, me, *place)
        for place in ((0, -0.95), (-0.4, 0.55), (0.4, 0.55), (-1.4, -1.0))
    )
    assert hair[0] > 15 and np.linalg.norm(rest, axis=1).max() < 3


def test_grey_takes_the_colour_out_of_fair_hair(portraits, me):
    fair = portraits.edit(me, {"hair_colour": "blond"})
    grey = portraits.edit(fair, {"hair_colour": "gray"})
    before, after = (np.hypot(*colour(each.image, me, 0, -0.95)[1:]) for each in (fair, grey))
    assert after < 0.5 * before


@pytest.mark.parametrize("side", [-1, 1])
def test_dyed_hair_is_lighter_on_the_side_that_the_face_is_lit_from(portraits, me, side):
    hair = PhotoEditor(portraits.encoder, me).mattes
    across = side * (np.arange(me.image.shape[1]) - me.landmarks[27, 0]) / eye_span(me.landmarks)
    pixels = me.image * (0.7 + 0.4 * np.tanh(2 * across))[:, None]
    # The hair itself stays evenly lit, so only the face and the wall tell where the lamp is.
    pixels[hair.window.slices] += hair.hair[..., None] * (hair.pixels - pixels[hair.window.slices])
    edited = portraits.edit(replace(me, image=pixels.clip(0, 255).astype(np.uint8)), {"hair_colour": "blond"})
    lit, shaded = (colour(edited.image, me, each * 0.62, -0.65)[0] for each in (side, -side))
    assert lit > shaded + 10


def test_grey_hair_takes_the_tint_of_a_violet_print(portraits, me):
    veil = np.array([40, 0, 40])
    faded = replace(me, image=(veil + me.image * (1 - veil / 255)).astype(np.uint8))
    plain, tinted = (
        colour(portraits.edit(each, {"hair_colour": "gray"}).image, me, 0, -0.95) for each in (me, faded)
    )
    assert tinted[1] > plain[1] + 5


def test_a_navy_collar_does_not_tint_the_hair(portraits, me):
    faded = (30 + 0.88 * me.image).astype(np.uint8)
    dressed = faded.copy()
    dressed[int(me.landmarks[8, 1]) + 5 :] = (20, 12, 70)
    plain, beside = (
        colour(portraits.edit(replace(me, image=each), {"hair_colour": "gray"}).image, me, 0, -0.95)
        for each in (faded, dressed)
    )
    assert np.abs(beside - plain)[1:].max() < 2


def test_fair_hair_that_is_made_brown_is_not_charcoal(portraits):
    face = studio.load_face(GALLERY_DIR / "62-neutral.jpg")
    mattes = PhotoEditor(portraits.encoder, face).mattes
    brown, black = (
        rgb2lab(portraits.edit(face, {"hair_colour": each}).image[mattes.window.slices])[mattes.hair > 0.95]
        for each in ("brown", "black")
    )
    assert brown[:, 0].mean() > black[:, 0].mean() + 7 and np.hypot(*brown[:, 1:].mean(axis=0)) > 7


def test_hair_that_is_made_black_is_nowhere_lighter(portraits, me):
    fair = portraits.edit(me, {"hair_colour": "blond"}).image
    lamp = np.interp(np.arange(fair.shape[1]), (260, 330), (1, 0.05))[:, None]
    photo = replace(me, image=(fair * lamp).astype(np.uint8))
    change = (rgb2lab(portraits.edit(photo, {"hair_colour": "black"}).image) - rgb2lab(photo.image))[..., 0]
    assert change.min() < -10 and (change > 3).sum() < 20


def test_dark_blond_hair_that_is_made_grey_grows_lighter(portraits):
    face = studio.load_face(GALLERY_DIR / "62-neutral.jpg")
    grey = portraits.edit(face, {"hair_colour": "gray"})
    hair = PhotoEditor(portraits.encoder, face).mattes
    before, after = (
        rgb2lab(each.image[hair.window.slices])[hair.hair > 0.9].mean(axis=0) for each in (face, grey)
    )
    assert after[0] > before[0] + 5 and np.hypot(*after[1:]) < 6


def test_well_lit_hair_keeps_its_own_strands(portraits):
    face = studio.load_face(GALLERY_DIR / "18-neutral.jpg")
    mattes, grey = PhotoEditor(portraits.encoder, face).mattes, portraits.edit(face, {"hair_colour": "gray"})
    own, dyed = (
        laplace(gaussian_filter(each.image[mattes.window.slices][..., 1] / 1, 0.8))[
            binary_erosion(mattes.hair > 0.95, iterations=4)
        ]
        for each in (face, grey)
    )
    assert np.corrcoef(own, dyed)[0, 1] > 0.95


def test_plain_black_hair_that_is_made_blond_has_strands(portraits, me):
    hair, pixels = PhotoEditor(portraits.encoder, me).mattes, me.image.copy()
    pixels[hair.window.slices] = hair.pixels + hair.hair[..., None] * (12 - hair.pixels)
    edited = portraits.edit(replace(me, image=pixels), {"hair_colour": "blond"}).image[hair.window.slices]
    lightness, inner = rgb2lab(edited)[..., 0], binary_erosion(hair.hair > 0.95, iterations=8)
    assert lightness[inner].mean() > 30 and (lightness - gaussian_filter(lightness, 3))[inner].std() > 2


def test_the_far_rim_of_a_turned_head_stands_before_the_hair(portraits, me):
    points = me.landmarks.copy()
    points[13:17, 0] = points[45, 0] + 0.03 * eye_span(points)
    beside = np.arange(me.image.shape[1]) > points[16, 0]
    hair, pixels = np.ones((len(me.image), 1), np.float32) * beside, np.full(me.image.shape, 200, np.float32)
    overlay = PhotoEditor(portraits.encoder, me).overlays[0]
    bare, hairy = (
        overlay.put_on(pixels, points, each, 1 - each, 1)[:, beside, 1] for each in (0 * hair, hair)
    )
    assert (bare < 70).sum() > 50 and (hairy < 70).sum() > 0.8 * (bare < 70).sum()


def test_the_skin_does_not_show_through_a_frame(portraits, me):
    stripes = np.where(np.arange(me.image.shape[1]) // 4 % 2, 0.8, 0.2)[:, None]
    plain = portraits.edit(me, {"eyeglasses": 1}).image
    frame = binary_erosion((plain[..., 1] < 0.35 * me.image[..., 1]) & (me.image[..., 1] > 110), iterations=2)
    editor = PhotoEditor(portraits.encoder, me)
    pixels = (me.image * stripes).astype(np.float32)
    worn = editor.overlays[0].put_on(pixels, me.landmarks, 0 * pixels[..., 0], np.ones(frame.shape), 1)[
        ..., 0
    ]
    light, dark = (worn[frame & (stripes[:, 0] == each)].mean() for each in (0.8, 0.2))
    assert abs(light - dark) < 2


def test_glasses_have_a_dark_frame_and_clear_lenses(portraits, me):
    change = portraits.edit(me, {"eyeglasses": 1}).image.mean(axis=2) - me.image.mean(axis=2)
    (x, y), span = me.landmarks[36:42].mean(axis=0).astype(int), eye_span(me.landmarks)
    below = change[y + round(0.08 * span) : y + round(0.45 * span), x]
    assert below.min() < -30 and np.median(below) > -20


def test_half_a_pair_of_glasses_is_thinner_and_no_ghost(portraits, me):
    half, whole = (
        me.image.mean(axis=2) - portraits.edit(me, {"eyeglasses": value}).image.mean(axis=2)
        for value in (0.5, 1)
    )
    assert half.max() > 0.85 * whole.max() and 0.4 < (half > 60).sum() / (whole > 60).sum() < 0.8


def test_glasses_reach_the_ear_across_a_wide_temple_but_not_past_the_head(portraits, me):
    span, points = eye_span(me.landmarks), me.landmarks.copy()
    points[:4, 0] -= 0.45 * span
    grey, head = np.full(me.image.shape, 170, np.float32), np.zeros(me.image.shape[:2], np.float32)
    head[:, round(points[0, 0]) :] = 1
    darker = (
        170 - PhotoEditor(portraits.encoder, me).overlays[0].put_on(grey, points, 0 * head, head, 1)[..., 1]
    )
    assert darker[:, : round(points[0, 0] - 0.08 * span)].max() < 5
    temple = darker[:, round(points[0, 0]) : round(me.landmarks[0, 0]) - 2]
    assert temple.max(axis=0).min() > 60 and (temple > 60).sum(axis=0).max() < 0.1 * span
    assert abs(temple[:, 0].argmax() - points[0, 1]) < 0.2 * span


def test_sunglasses_get_no_second_pair(portraits, me):
    photo, span = Image.fromarray(me.image), eye_span(me.landmarks)
    draw, eyes = ImageDraw.Draw(photo), [me.landmarks[eye : eye + 6].mean(axis=0) for eye in (36, 42)]
    for x, y in eyes:
        draw.ellipse([x - 0.29 * span, y - 0.17 * span, x + 0.29 * span, y + 0.27 * span], (25, 22, 25))
    draw.line([tuple(me.landmarks[end] - (0, 0.08 * span)) for end in (0, 27, 16)], (25, 22, 25), 6)
    shaded = studio.Face(np.array(photo), me.landmarks)
    edited = portraits.edit(shaded, {"eyeglasses": 1})
    assert np.abs(edited.image / 1 - shaded.image).max() <= 3
    assert "glasses already" in edited.warnings[0]
    (said,) = portraits.edit(shaded, {"eyeglasses": 0}).warnings
    assert "cannot be taken off" in said


def test_makeup_draws_no_eyes_on_sunglasses(portraits, me):
    picture, span = Image.fromarray(me.image), eye_span(me.landmarks)
    for x, y in (eyes := me.landmarks[36:48].reshape(2, 6, 2).mean(axis=1)):
        ImageDraw.Draw(picture).circle((x, y), 0.3 * span, fill=(30, 20, 40))
    edited = portraits.edit(replace(me, image=np.array(picture)), {"makeup": 2}).image
    for x, y in eyes.astype(int):
        assert np.ptp(edited[y - 10 : y + 10, x - 12 : x + 12], axis=(0, 1)).max() < 5


def test_age_adds_lines_to_the_cheeks_and_makeup_does_not(portraits, me):
    def lines(face):
        grey, points = face.image.mean(axis=2), face.landmarks
        cheek = polygon(np.array([points[3], points[48], points[31], points[40], points[1]]), grey.shape)
        detail = gaussian_filter(grey, 1) - gaussian_filter(grey, 3)
        return detail[binary_erosion(cheek, iterations=8)].std()

    older, made_up = (lines(portraits.edit(me, {name: 1})) / lines(me) for name in ("older", "makeup"))
    assert older > 2 and made_up < 1.4


def test_age_adds_lines_that_run_across_the_forehead(portraits, me):
    (x, y), span = me.landmarks[[21, 22]].mean(axis=0), eye_span(me.landmarks)
    forehead = np.s_[int(y - 0.38 * span) : int(y - 0.12 * span), int(x - 0.3 * span) : int(x + 0.3 * span)]
    change = (portraits.edit(me, {"older": 1}).image / 1 - me.image).mean(axis=2)[forehead]
    down, across = (np.abs(each).mean() for each in np.gradient(gaussian_filter(change, 0.7)))
    assert down > 1 and down > 2 * across


def test_makeup_reddens_the_lips_and_casts_no_shadow_by_the_nose(portraits):
    me = studio.load_face(GALLERY_DIR / "14-neutral.jpg")
    edited = portraits.edit(me, {"makeup": 1})

    def at(face, *points):
        x, y = face.landmarks[list(points)].mean(axis=0).round().astype(int)
        return rgb2lab(face.image[y - 2 : y + 3, x - 2 : x + 3]).mean(axis=(0, 1))

    lip, beside_nose = (at(edited, *points) - at(me, *points) for points in ((57, 66), (29, 29, 31, 39)))
    assert lip[1] > 8 and abs(beside_nose[0]) < 5


def test_a_bent_face_is_as_crisp_as_the_photo(portraits, me):
    grain = np.random.default_rng(0).normal(0, 5, (*me.image.shape[:2], 1))
    grainy = studio.Face((me.image + gaussian_filter(grain, 0.5)).clip(0, 255).astype(np.uint8), me.landmarks)
    chin = polygon(me.landmarks[[4, 6, 8, 10, 12, 57]], me.image.shape) > 0
    before, after = (
        np.median(np.abs(laplace(each.image.mean(axis=2)))[chin])
        for each in (grainy, portraits.edit(grainy, {"smiling": 1}))
    )
    assert after > 0.62 * before  # linear sampling keeps half


def test_grey_hair_and_teeth_take_the_colour_of_a_warm_lamp(portraits, me):
    def warmth(photo):
        edited = portraits.edit(photo, {"hair_colour": "gray", "smiling": 1, "open_mouth": 1})
        x, y = edited.landmarks[[62, 66]].mean(axis=0).round().astype(int)
        teeth = rgb2lab(edited.image[y - 1 : y + 1, x - 10 : x + 10]).mean(axis=(0, 1))
        return np.array([colour(edited.image, me, 0, -0.95)[2], teeth[2]])

    lamplit = studio.Face((me.image * (1, 0.8, 0.5)).astype(np.uint8), me.landmarks)
    assert (warmth(lamplit) > warmth(me) + 12).all()


def test_fair_hair_takes_a_violet_light_on_the_head_though_the_wall_is_white(portraits, me):
    def redness(photo):
        return colour(portraits.edit(photo, {"hair_colour": "gray"}).image, me, 0, -0.95)[1]

    lit = np.where(me.image.min(axis=2, keepdims=True) > 200, 255, me.image * (0.9, 0.76, 0.9))
    assert 2 < redness(studio.Face(lit.astype(np.uint8), me.landmarks)) - redness(me) < 10


def test_glasses_have_no_negative(portraits, me):
    assert np.abs(portraits.edit(me, {"eyeglasses": -1}).image / 1 - me.image).max() <= 3


def test_another_d_changes_who_it_is(portraits, me, donor, dag):
    edited = portraits.edit(me, d_from=donor)
    mine, theirs, new = (code / np.linalg.norm(code) for code in dag.encode([me, donor, edited])["identity"])
    # Hair, makeup and most of the skin's colour stay, and this recogniser heeds those too.
    assert new @ theirs > mine @ theirs + 0.15 and new @ mine < 0.7
    mine, theirs, new = portraits.encode([me, donor, edited.image])["d"]
    assert np.linalg.norm(new - theirs) < np.linalg.norm(new - mine)
    assert np.abs(edited.image[:10] / 1 - me.image[:10]).mean() < 1


def test_a_pattern_behind_the_head_stays_straight(portraits, me):
    pixels = np.pad(me.image, [(0, 0), (0, 100), (0, 0)], mode="edge")
    wall = pixels[:340, round(me.landmarks[16, 0] + 0.7 * eye_span(me.landmarks)) :]
    wall[::4] = wall[:, ::4] = 150
    edited = portraits.edit(replace(me, image=pixels), {"older": 1}).image
    assert np.abs(edited[:340, -wall.shape[1] :] / 1 - wall).max() <= 2


@pytest.mark.parametrize("lowered", [-0.06, 0.06])
def test_brows_that_move_leave_the_hairline(portraits, me, lowered):
    editor = PhotoEditor(portraits.encoder, me)
    landmarks = editor.before.landmarks.copy()
    landmarks[17:27, 1] += lowered * eye_span(landmarks)
    rows = np.indices(me.image.shape)[0].astype(np.uint8)  # shows where each pixel came from
    moved = editor.reshaper.reshape(
        bent := rows.copy(),
        editor.before._replace(landmarks=landmarks),
        Otherness(0, 0),
        Undone(editor.before),
    )
    span, (x, y) = eye_span(me.landmarks), moved[19].round().astype(int)
    at_brow, at_hairline = (abs(int(bent[row, x, 0]) - row) for row in (y, y - round(0.6 * span)))
    assert at_brow > 0.03 * span and at_hairline <= 1


def test_a_wall_within_the_jaws_landmarks_gets_no_shading(portraits, donor):
    face = studio.load_face(GALLERY_DIR / "57-neutral.jpg")
    wide = face.landmarks.copy()
    wide[10:14, 0] += 0.4 * eye_span(wide)
    edited = portraits.edit(replace(face, landmarks=wide), d_from=donor)
    x, y = (edited.landmarks[12] - (0.14 * eye_span(wide), 0)).astype(int)
    wall = edited.image[y - 5 : y + 5, x - 5 : x + 5]
    assert np.abs(wall - np.median(face.image[y - 5 : y + 5, x + 20 : x + 30], axis=(0, 1))).max() < 8


def test_a_donors_glasses_leave_no_ghost(portraits, me, donor):
    span, photo = eye_span(donor.landmarks), Image.fromarray(donor.image)
    for x, y in (donor.landmarks[eye : eye + 6].mean(axis=0) for eye in (36, 42)):
        box = [x - 0.3 * span, y - 0.14 * span, x + 0.3 * span, y + 0.17 * span]
        ImageDraw.Draw(photo).ellipse(box, outline=(20, 20, 20), width=7)

    def lines(face):
        edited = portraits.edit(me, d_from=face)
        grey, points = edited.image.mean(axis=2), edited.landmarks
        below = np.vstack([points[[36, 45]] + (0, 0.13 * span), points[[45, 36]] + (0, 0.33 * span)])
        return (grey - gaussian_filter(grey, 10))[polygon(below, grey.shape) > 0].std()

    assert lines(replace(donor, image=np.array(photo))) < 1.15 * lines(donor)


def test_flf_lighting_relights_the_whole_photo_in_colour(me):
    model = studio.load_model("flf-lighting", "cpu")
    edited = model.edit(me, {"lighting": "upper left"}).image
    left, right = (colour(edited, me, side, 0.55) for side in (-0.45, 0.45))
    assert left[0] > right[0] + 15 and left[1] > 5 and edited.shape == me.image.shape
    lit, shaded = (
        colour(edited, me, side, -0.3) - colour(me.image, me, side, -0.3) for side in (-0.35, 0.35)
    )
    # The forehead is lit as the cheeks are, and keeps its red in the shadow.
    assert lit[0] > -8 and shaded[0] < lit[0] - 12 and shaded[1] > -1


def test_a_face_that_is_lit_from_the_other_side_does_not_go_dark():
    me = studio.load_face(LIT_DIR / "04-lower_right.jpg")
    edited = studio.load_model("flf-lighting", "cpu").edit(me, {"lighting": "upper left"}).image
    assert colour(edited, me, -0.45, 0.55)[0] > colour(me.image, me, 0.45, 0.55)[0] - 8


def test_a_burnt_out_face_has_the_colour_of_skin_in_its_new_shadow(me):
    burnt = replace(me, image=(255 * (1 - (1 - me.image / 255) ** 3)).astype(np.uint8))
    edited = studio.load_model("flf-lighting", "cpu").edit(burnt, {"lighting": "upper left"}).image
    assert np.hypot(*colour(edited, me, 0.45, 0.55)[1:]) > 16


@pytest.mark.parametrize("name", ["dag-faces", "flf-digits"])
def test_a_model_that_cannot_edit_says_which_can(name, me):
    with pytest.raises(studio.StudioError, match="such as flf-portraits"):
        studio.load_model(name, "cpu").edit(me)


def test_the_command_edits_one_photo_or_a_folder_and_spares_its_inputs(portraits, album, monkeypatch):
    def run(*arguments):
        return CliRunner().invoke(app, ["edit", *arguments, "--set", "smiling=1"], catch_exceptions=False)

    monkeypatch.chdir(album)
    Image.new("RGB", (80, 80)).save("ben/wall.png")
    assert ["replaced" in run("ben/1.jpg", "-o", "../one.png").stderr for _ in range(2)] == [False, True]
    with pytest.raises(studio.StudioError, match=r"write a fraction as 0\.5"):
        run("ben/1.jpg", "-o", "../one.png", "--set", "older=0,5")
    assert np.array_equal(Image.open("../one.png"), portraits.edit("ben/1.jpg", {"smiling": 1}).image)
    assert "Wrote 2 pictures, and skipped 1" in run("ben", "-o", "../many").stderr
    table = pd.read_csv("../many/edits.csv").set_index("photo")
    assert "No face" in table.loc["wall.png", "note"]
    assert np.array_equal(Image.open(f"../many/{table.loc['1.jpg', 'file']}"), Image.open("../one.png"))
    with pytest.raises(studio.StudioError, match="one of the inputs"):
        run("ben/1.jpg", "-o", "ben/1.jpg")
    with pytest.raises(studio.StudioError, match="exists already"):
        run("ben", "-o", "../many")


def test_a_grey_photo_stays_grey(portraits, me):
    grey = studio.Face(np.array(Image.fromarray(me.image).convert("L").convert("RGB")), me.landmarks)
    edited = portraits.edit(grey, {"smiling": 1, "open_mouth": 1, "eyeglasses": 1, "makeup": 1}).image
    assert not np.array_equal(edited, grey.image) and np.ptp(edited, axis=2).max() == 0


def test_the_mouth_opens_by_degrees(portraits, me):
    editor, column = PhotoEditor(portraits.encoder, me), portraits.attributes.index("open_mouth")
    s, mouths = editor.codes["s"].copy(), []
    (left, top), (right, bottom) = (end(me.landmarks[48:], axis=0).astype(int) for end in (np.min, np.max))
    for s[0, column] in np.linspace(0, 1, 41):
        mouths.append(editor.edited(editor.codes | {"s": s}).image[top:bottom, left:right].astype(float))
    steps = np.abs(np.diff(mouths, axis=0)).mean(axis=(1, 2, 3))
    assert steps.max() < 0.2 * np.abs(mouths[-1] - mouths[0]).mean()


def test_teeth_are_as_grainy_as_the_photo(portraits, me):
    def grain(noise):
        pixels = me.image + np.random.default_rng(0).normal(0, noise, me.image.shape[:2])[..., None]
        photo = replace(me, image=pixels.clip(0, 255).astype(np.uint8))
        edited = portraits.edit(photo, {"smiling": 1, "open_mouth": 1})
        x, y = (0.6 * edited.landmarks[62] + 0.4 * edited.landmarks[66]).round().astype(int)
        teeth = edited.image[y - 2 : y + 3, x - 15 : x + 15, 1] / 1
        return np.median(np.abs(np.diff(np.diff(teeth, axis=0), axis=1)))

    assert grain(5) > 1.4 * grain(0)


def test_teeth_are_about_as_bright_in_a_dark_face_as_in_a_fair_one(portraits):
    def teeth(name):
        smile = portraits.edit(GALLERY_DIR / name, {"smiling": 1, "open_mouth": 1})
        inside = polygon(smile.landmarks[60:], smile.image.shape) > 0
        return np.quantile(smile.image[inside][:, 1], 0.9)

    assert teeth("23-neutral.jpg") > 0.72 * teeth("29-neutral.jpg")


def test_a_broad_smile_shows_teeth_between_the_lips(portraits, me):
    edited = portraits.edit(me, {"smiling": 1, "open_mouth": 1}).image
    points = studio.load_face(edited).landmarks
    (x, y), (_, lip) = (points[pair].mean(axis=0).round().astype(int) for pair in ([62, 66], [57, 66]))
    teeth, lips = (rgb2lab(edited[row - 1 : row + 1, x - 10 : x + 10]).mean(axis=(0, 1)) for row in (y, lip))
    assert teeth[0] > lips[0] + 15 and teeth[1] < lips[1] - 8


@pytest.mark.parametrize("slip", [-0.08, 0.08])
def test_lips_that_a_landmark_model_misplaced_are_put_right_and_a_users_stay(portraits, me, slip):
    span, points = eye_span(me.landmarks), me.landmarks.copy()
    points[48:, 1] += slip * span
    found = replace(me, landmarks=points, landmark_model="fast:0")
    checked = to_be_edited(portraits.encoder, found).landmarks
    assert np.abs(checked - me.landmarks)[60:, 1].mean() < 0.02 * span
    assert np.array_equal(checked[:48], me.landmarks[:48])
    assert np.array_equal(to_be_edited(portraits.encoder, me.with_landmarks(points)).landmarks, points)
    right = replace(me, landmark_model="fast:0")
    assert to_be_edited(portraits.encoder, right) is right


def test_a_neighbours_hair_keeps_its_colour(portraits, me):
    (left, right), span = me.landmarks[[0, 16], 0], eye_span(me.landmarks)
    seam, start = round(right + 0.22 * span), round(left - 0.22 * span)
    pair = studio.Face(np.hstack([me.image[:, :seam], me.image[:, start:]]), me.landmarks)
    edited, apart = portraits.edit(pair, {"hair_colour": "blond"}).image, (seam - start) / span
    mine, theirs = (
        (colour(edited, me, across, -0.95) - colour(pair.image, me, across, -0.95))[0]
        for across in (0, apart - 0.45)
    )
    assert mine > 15 and abs(theirs) < 2


def test_the_command_says_when_it_has_changed_nothing(me, tmp_path):
    photo = str(GALLERY_DIR / "30-neutral.jpg")
    for value, unchanged in ((-1, True), (1, False)):
        arguments = ["edit", photo, "-o", str(tmp_path / "new.png"), "--set", f"eyeglasses={value}"]
        assert ("is unchanged" in CliRunner().invoke(app, arguments).stderr) == unchanged


def test_a_ground_as_dark_as_the_hair_keeps_its_colour(portraits, me):
    span, wall = eye_span(me.landmarks), me.image[:20].mean(axis=(0, 1))
    pieces = label(np.abs(me.image - wall).max(axis=2) < 40)[0]
    ground = binary_dilation(pieces == pieces[0, 0], iterations=8)
    clouds = gaussian_filter(np.random.default_rng(0).normal(size=ground.shape), (20, 5))
    dark = np.array([52, 45, 38]) * np.exp(0.25 * clouds / clouds.std())[..., None]
    share = gaussian_filter(ground.astype(float), 2)[..., None]
    photo = studio.Face((me.image + share * (dark - me.image)).astype(np.uint8), me.landmarks)
    edited = portraits.edit(photo, {"hair_colour": "blond"}).image
    lighter = edited.mean(axis=2) - photo.image.mean(axis=2) > 10
    clear = binary_erosion(ground, iterations=round(0.1 * span))
    assert lighter[clear].sum() < 0.02 * span**2
    assert colour(edited, me, 0, -0.95)[0] > colour(photo.image, me, 0, -0.95)[0] + 15


def test_a_sepia_photo_stays_sepia(portraits, me):
    grey = me.image.mean(axis=2, keepdims=True)
    sepia = (255 * (grey / 255) ** np.array([0.8, 1, 1.35])).round().astype(np.uint8)
    edited = portraits.edit(replace(me, image=sepia), {"makeup": 1, "hair_colour": "gray"}).image
    assert np.abs(edited / 1 - sepia).max() > 30
    assert np.abs(255 * (edited[..., 1:2] / 255) ** np.array([0.8, 1, 1.35]) - edited).max() < 8


def test_another_d_neither_tilts_the_head_nor_changes_the_smile(portraits, me):
    editor = PhotoEditor(portraits.encoder, me)
    d = editor.codes["d"].copy()
    # The last part of the own shape, which another landmark model fills with its errors.
    d[0, portraits.encoder.network.linear.d_size - 4] += 1.2
    decoded = [portraits.encoder.layers(each).landmarks for each in (editor.codes, editor.codes | {"d": d})]
    edited = [editor.face.landmarks, editor.edited(editor.codes | {"d": d}).landmarks]
    decoded, edited = (shape_model().split(np.stack(each)) for each in (decoded, edited))
    assert np.ptp(decoded.pose[:, 1]) > 8 and np.ptp(edited.pose[:, 1]) < 1.5
    assert np.ptp(edited.expression[:, 0]) < 0.1


def test_the_finish_calms_the_gloss_of_lightened_hair_and_touches_nothing_else(portraits, me):
    editor = PhotoEditor(portraits.encoder, me)
    plain = unfinished(editor.subject, editor.before.hair_colour, "blond")
    editor.finish.apply(finished := plain.copy(), np.array([152, 122, 89]), 1)
    inside = binary_erosion(editor.mattes.hair > 0.9, iterations=8)
    old, new = (rgb2lab(each / 255)[..., 0] for each in (plain, finished))
    old_gloss, new_gloss = (
        (gaussian_filter(each, 1.5) - gaussian_filter(each, 5))[inside].std() for each in (old, new)
    )
    assert 0.4 * old_gloss < new_gloss < 0.95 * old_gloss and abs((new - old)[inside].mean()) < 8
    assert np.array_equal(finished[editor.mattes.hair == 0], plain[editor.mattes.hair == 0])
