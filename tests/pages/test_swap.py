import json

import cv2
import numpy as np
import pytest
from PIL import Image, ImageSequence
from scipy.spatial.distance import cosine

import studio
from studio.faces.pts import write_pts
from studio.pages.controller import Upload
from studio.pages.swap.controller import SwapController
from studio.pages.swap.preview import export, preview
from studio.pages.swap.view import SwapView
from studio.workspace.photo import Photo
from studio.workspace.portrait import Portrait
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
