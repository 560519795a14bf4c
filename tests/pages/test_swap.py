import json

import cv2
import numpy as np
import pytest
from PIL import Image, ImageSequence
from scipy.spatial.distance import cosine

import studio
from studio import widgets
from studio.faces.pts import write_pts
from studio.pages.controller import Upload
from studio.pages.swap.controller import SwapController
from studio.pages.swap.preview import export, preview
from studio.pages.swap.view import SwapView
from studio.workspace.photo import Photo
from studio.workspace.portrait import Portrait
from studio.workspace.saved_view import SavedView
from studio.workspace.workspace import Workspace


def view_of(face, donor, *settings):
    return SwapView(Photo("a", face), Photo("b", donor), *settings)


@pytest.fixture(scope="module")
def large(face):
    return studio.Face(cv2.resize(face.image, None, fx=4, fy=4), face.landmarks * 4 + 1.5)


def test_the_preview_is_small_and_its_numbers_are_the_full_results(large, donor, dag):
    shown = preview(view_of(large, donor, 0.6), dag.encoder)
    result = studio.swap_geometry(large, donor, 0.6)
    assert len(shown.picture) < 500
    assert shown.phi_before == pytest.approx(studio.shape_distance(large, donor), abs=1e-4)
    assert shown.phi_after == pytest.approx(studio.shape_distance(result, donor), abs=1e-4)
    for name, (swapped, *sources) in dag.encode([result, large, donor]).items():
        assert shown.similarity[name] == pytest.approx([1 - cosine(swapped, s) for s in sources], abs=0.02)


def test_the_export_is_the_whole_photo_and_records_its_settings(large, donor, tmp_path):
    with Image.open(export(view_of(large, donor, -0.5, ("jaw",)), tmp_path, ".png")) as saved:
        assert np.array_equal(saved, studio.swap_geometry(large, donor, -0.5, "jaw").image)
        assert json.loads(saved.text["Swap"]) == {"amount": -0.5, "regions": ["jaw"]}
        assert saved.text["Landmark model"] == "supplied"


def test_the_animation_goes_from_the_photo_to_the_swap_and_back(face, donor, tmp_path):
    view = view_of(face, donor)
    with Image.open(export(view, tmp_path, ".gif")) as saved:
        frames = np.array([frame.convert("RGB") for frame in ImageSequence.Iterator(saved)], float)
    from_swap = np.abs(frames - preview(view).picture).mean(axis=(1, 2, 3))
    assert from_swap.argmin() == pytest.approx(len(frames) / 2, abs=1)
    assert from_swap.min() < min(from_swap[0], from_swap[-1]) / 1.5


def test_a_photo_and_its_small_copy_have_the_same_codes(large, face, dag):
    for whole, small, original in dag.encode([large, Portrait.of(large).small, face]).values():
        assert max(cosine(whole, small), cosine(whole, original)) < 0.001


def test_a_landmark_file_goes_to_the_faceless_upload_and_later_to_the_shown_photo(face, donor, tmp_path):
    swap, wall, points = SwapController(Workspace()), tmp_path / "wall.png", tmp_path / "wall.pts"
    Image.new("RGB", (448, 448), "grey").save(wall)
    write_pts(points, face.landmarks)
    notice = swap.set_photo(view_of(face, donor), "geometry", Upload("wall.png", wall))
    assert "No face was found in wall.png" in notice.text and notice.view.geometry.content is donor
    marked = swap.set_landmarks(notice.view, "geometry", Upload("wall.pts", points))
    assert marked.geometry.name == "wall.png" and marked.appearance.content is face
    np.testing.assert_allclose(marked.geometry.content.landmarks, face.landmarks, atol=0.01)
    replaced = swap.set_photo(notice.view, "geometry", Photo("b", donor))
    assert swap.set_landmarks(replaced, "geometry", Upload("wall.pts", points)).geometry.name == "b"


@pytest.fixture
def swap():
    return SwapController(Workspace(), "dag-faces")


def upload(path):
    return Upload(path.name, path)


def test_the_readout_shows_that_a_kept_smile_stays_and_that_own_shape_moves(face, donor):
    smile, stays = preview(SwapView(Photo("a", face), Photo("b", donor), keep=("pose", "expression"))).parts
    assert stays.expression == pytest.approx(smile.expression, rel=0.1)
    assert stays.own_shape < smile.own_shape / 4
    assert preview(view_of(face, donor)).parts[1].expression < smile.expression / 10


def test_the_app_finds_landmarks_with_the_fast_model_and_a_widget_as_load_face_does(
    swap, face, dag, tmp_path, monkeypatch
):
    monkeypatch.setenv("STUDIO_LANDMARKS", "shipped")
    face.save(path := tmp_path / "me.png")
    found = (
        page.set_photo(swap.first_view(), "geometry", upload(path)).geometry.face.landmark_model
        for page in (swap, widgets.Swap(dag)._controller)
    )
    assert list(found) == [studio.load_face(path, fast=fast).landmark_model for fast in (True, False)]


@pytest.mark.parametrize("shift", [10, 150])
def test_a_drag_previews_what_closing_the_editor_gives(swap, large, donor, shift):
    points = large.landmarks + shift * (np.arange(68) < 60)[:, None] * (1, 0)
    dragged = swap.move_landmarks(swap.open_editor(view_of(large, donor), "appearance"), points.tolist())
    closed = swap.close_editor(dragged)
    np.testing.assert_array_equal(closed.appearance.face.landmarks, points)
    assert dragged.editing and not closed.editing
    assert preview(dragged).phi_before == pytest.approx(preview(closed).phi_before, abs=1e-4)
    np.testing.assert_array_equal(swap.saved(dragged).photos[0].face.landmarks, points)


def test_three_clicks_place_the_landmarks_of_a_face_that_was_not_found(swap, face, donor, tmp_path):
    Image.new("RGB", (448, 448), "grey").save(wall := tmp_path / "wall.png")
    view = swap.mark_by_hand(swap.set_photo(view_of(face, donor), "geometry", upload(wall)).view, "geometry")
    assert "has no landmarks yet" in swap.show(view)["panels"]["results"]
    clicks = [face.landmarks[part].mean(axis=0) for part in (range(42, 48), range(36, 42), range(48, 68))]
    placed = swap.place_landmarks(view, clicks).photo("geometry").face.landmarks
    assert np.linalg.norm(placed - face.landmarks, axis=1).mean() < 8
    for stray in ([(200, 200)] * 3, [(100, 200), (300, 200), (200, 201)]):
        with pytest.raises(studio.StudioError, match="one spot or line"):
            swap.place_landmarks(view, stray)


def test_faces_with_other_points_are_swapped_and_the_page_says_what_needs_68(swap, face, donor, tmp_path):
    view, faces = swap.set(view_of(face, donor), "keep", ["pose"]), []
    for slot, each, said in (("appearance", face, "has 48 landmarks and"), ("geometry", donor, "need dlib")):
        faces.append(each.with_landmarks(each.landmarks[:48]))
        faces[-1].save(file := tmp_path / f"{slot}.tem")
        view = swap.set_photo(view, slot, upload(file))
        assert said in swap.show(view)["panels"]["results"]
    assert not swap.controls(view)["keep"].enabled
    with Image.open(export(swap.set(view, "appearance_amount", 0.5), tmp_path, ".png")) as saved:
        assert np.abs(np.array(saved, float) - studio.morph(*faces, 1, 0.5).image).mean() < 0.1


def test_a_view_of_a_group_keeps_its_list_of_faces(swap, face, donor, tmp_path):
    Image.fromarray(np.hstack([face.image, donor.image])).save(group := tmp_path / "group.png")
    view = swap.choose_face(swap.set_photo(view_of(face, donor), "geometry", upload(group)), "geometry", 1)
    swap.saved(view).write(tmp_path / "group.view")
    faces = swap.controls(swap.restored(SavedView.read(tmp_path / "group.view"), [0]))["face B"]
    assert (faces.value, len(faces.choices)) == (1, 2)
