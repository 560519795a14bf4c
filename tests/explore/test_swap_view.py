import json

import cv2
import numpy as np
import pytest
from PIL import Image, ImageSequence
from scipy.spatial.distance import cosine

import studio
from studio.explore.portrait import Portrait
from studio.explore.swap_view import SwapView


@pytest.fixture(scope="module")
def large(face):
    return studio.Face(cv2.resize(face.image, None, fx=4, fy=4), face.landmarks * 4 + 1.5)


def test_the_preview_is_small_and_its_numbers_are_the_full_results(large, donor, dag):
    preview = SwapView(Portrait.of(large), Portrait.of(donor), 0.6, model=dag.encoder).preview()
    result = studio.swap_geometry(large, donor, 0.6)
    assert len(preview.picture) < 500
    assert preview.phi_before == pytest.approx(studio.shape_distance(large, donor), abs=1e-4)
    assert preview.phi_after == pytest.approx(studio.shape_distance(result, donor), abs=1e-4)
    for name, (swapped, *sources) in dag.encode([result, large, donor]).items():
        assert preview.similarity[name] == pytest.approx([1 - cosine(swapped, s) for s in sources], abs=0.02)


def test_the_export_is_the_whole_photo_and_records_its_settings(large, donor, tmp_path):
    SwapView(Portrait.of(large), Portrait.of(donor), -0.5, ("jaw",)).save_picture(tmp_path / "out.png")
    with Image.open(tmp_path / "out.png") as saved:
        assert np.array_equal(saved, studio.swap_geometry(large, donor, -0.5, "jaw").image)
        assert json.loads(saved.text["Swap"]) == {"amount": -0.5, "regions": ["jaw"]}
        assert saved.text["Landmark model"] == "supplied"


def test_the_animation_goes_from_the_photo_to_the_swap_and_back(face, donor, tmp_path):
    view = SwapView(Portrait.of(face), Portrait.of(donor))
    view.save_animation(tmp_path / "out.gif")
    with Image.open(tmp_path / "out.gif") as saved:
        frames = np.array([frame.convert("RGB") for frame in ImageSequence.Iterator(saved)], float)
    from_swap = np.abs(frames - view.preview().picture).mean(axis=(1, 2, 3))
    assert from_swap.argmin() == pytest.approx(len(frames) / 2, abs=1)
    assert from_swap.min() < min(from_swap[0], from_swap[-1]) / 1.5


def test_a_photo_and_its_small_copy_have_the_same_codes(large, face, dag):
    for whole, small, original in dag.encode([large, Portrait.of(large).small, face]).values():
        assert max(cosine(whole, small), cosine(whole, original)) < 0.001
