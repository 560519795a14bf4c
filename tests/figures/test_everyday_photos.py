"""Figures of photos that, unlike the gallery's, are cropped, turned and unlabelled."""

import numpy as np
import pytest

import studio
from studio import figures
from studio.data.gallery import GALLERY_DIR
from studio.faces.shape_model import shape_model


def face(number):
    return studio.load_face(GALLERY_DIR / f"{number:02}-neutral.jpg")


def pictures(figure):
    return [np.asarray(image.get_array()) for axes in figure.axes for image in axes.images]


def test_a_pair_is_blank_where_its_source_has_ended(tmp_path):
    donor = face(2)
    top = int(donor.landmarks[:, 1].min()) - 10
    cropped = studio.Face(donor.image[top:] // 2, donor.landmarks - (0, top))
    for suffix in ("png", "pts"):
        cropped.save(tmp_path / f"cropped.{suffix}")
    made = figures.draw("pairs", data=tmp_path, images=[face(1)])
    (matched,) = [each for each in pictures(made) if (each[:10] == 255).all() and each[-60:].max() < 200]
    assert matched[len(matched) // 2].min() < 100
    assert "another photo" in made.caption and "person" not in made.caption


def test_a_swap_matrix_of_turned_heads_says_how_to_keep_the_pose():
    first, second = face(1), face(2)
    landmarks = second.landmarks.copy()
    landmarks[17:, 0] += 0.12 * np.ptp(landmarks[:, 0])
    turned = second.with_landmarks(landmarks)
    assert abs(shape_model().split(landmarks[None]).pose[0, 0]) > 12
    assert "keep=pose,expression" in figures.draw("swap-matrix", images=[first, turned]).advice[0]
    assert not figures.draw("swap-matrix", images=[first, turned], keep="pose").advice
    assert not figures.draw("swap-matrix", images=[first, second]).advice


@pytest.mark.parametrize("labelled", [False, True])
def test_a_tsne_without_labels_shows_its_images(labelled):
    some = studio.open_collection().select(range(12))
    some = some if labelled else studio.Collection("some", some.table[["id", "path"]])
    assert bool(pictures(figures.draw("tsne", "dag-faces", some))) != labelled
