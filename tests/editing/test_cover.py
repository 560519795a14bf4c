from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from typer.testing import CliRunner

from studio.cli import app
from studio.data.gallery import GALLERY_DIR
from studio.editing import head_map
from studio.editing.cover import Cover
from studio.editing.photo_editor import PhotoEditor
from studio.faces.masks import hull
from studio.faces.shape import eye_span, transform

SMILE = {"smiling": 1, "open_mouth": 1}


def covering(monkeypatch, face, corners):
    """Has edits take this part of the photo for a hand."""
    mask = hull(transform(corners, head_map.to_square(face)), (288, 288)).astype(np.float32)
    monkeypatch.setattr(head_map, "in_front", lambda *_: mask)
    return mask


def box(centre, half):
    return centre + half * np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)])


def test_a_bare_face_has_no_cover(portraits, me):
    assert PhotoEditor(portraits.encoder, me).subject.cover is None
    assert not portraits.edit(me, SMILE).warnings


def test_a_photo_that_ends_above_the_chin_has_no_cover(portraits, me):
    cut_off = replace(me, image=me.image[: round(me.landmarks[57, 1] + 0.1 * eye_span(me.landmarks))])
    assert PhotoEditor(portraits.encoder, cut_off).subject.cover is None


def test_a_board_before_the_chin_keeps_its_straight_edge(portraits, me):
    image, top = me.image.copy(), round(me.landmarks[57, 1] + 0.1 * eye_span(me.landmarks))
    image[top:] = (30, 90, 220)
    edited = portraits.edit(replace(me, image=image), SMILE).image
    blue = edited[..., 2] / 1 - edited[..., 0] > 95
    assert np.abs(blue.argmax(axis=0) - top).max() <= 2
    assert np.abs(edited[:top] / 1 - image[:top]).max() > 60


def test_what_covers_an_eye_is_neither_bent_nor_drawn_on(portraits, me, monkeypatch):
    centre, span = me.landmarks[36:42].mean(axis=0), eye_span(me.landmarks)
    covering(monkeypatch, me, box(centre, 0.25 * span))
    edited = portraits.edit(me, {"eyeglasses": 1, "older": 1}, d_from=GALLERY_DIR / "14-neutral.jpg").image
    under, beside = (
        np.abs(edited / 1 - me.image)[hull(box(each, 0.2 * span), edited.shape) > 0]
        for each in (centre, me.landmarks[42:48].mean(axis=0))
    )
    assert under.max() <= 45 < beside.max() / 2 and under.std() < beside.std() / 3


def test_a_hidden_mouth_stays_and_the_user_is_told(portraits, me, monkeypatch, tmp_path):
    covering(monkeypatch, me, box(me.landmarks[54], 0.25 * eye_span(me.landmarks)))
    edited = portraits.edit(me, SMILE)
    assert np.array_equal(edited.landmarks[48:], me.landmarks[48:])
    assert ["hides the mouth" in each for each in edited.warnings] == [True]
    assert not portraits.edit(me, {"hair_colour": "blond"}).warnings
    Image.fromarray(me.image).save(photo := tmp_path / "me.png")
    said = CliRunner().invoke(
        app, ["edit", str(photo), "-o", str(tmp_path / "new.png"), "--set", "smiling=1"]
    )
    assert "hides the mouth" in " ".join(said.output.split())


def test_landmarks_stop_before_a_cover_and_move_freely_away_from_it(me, monkeypatch):
    span = eye_span(me.landmarks)
    cover = Cover(me, covering(monkeypatch, me, box(me.landmarks[8], 0.15 * span)))
    moves = cover.reached(me.landmarks + np.array([0, 0.1 * span])) - me.landmarks
    assert moves[8] == pytest.approx(0) and moves[36, 1] == pytest.approx(0.1 * span)


def test_a_frame_beside_the_cheek_stays_straight(portraits, me):
    image, left = me.image.copy(), round(me.landmarks[16, 0] + 0.22 * eye_span(me.landmarks))
    image[:, left:] = (30, 90, 220)
    edited = portraits.edit(replace(me, image=image), {"smiling": 2, "open_mouth": 1}).image
    assert np.abs((edited[..., 2] / 1 - edited[..., 0] > 95).argmax(axis=1) - left).max() <= 1


def test_a_table_that_the_chin_rests_on_gets_no_dent(portraits, me):
    image, top = me.image.copy(), round(me.landmarks[8, 1] + 0.03 * eye_span(me.landmarks))
    image[top:] = (30, 90, 220)
    edited = portraits.edit(replace(me, image=image), {"open_mouth": 1}).image
    assert np.abs((edited[..., 2] / 1 - edited[..., 0] > 95).argmax(axis=0) - top).max() <= 1
