"""Landmark files, photos that lie on their side, and fits that cannot be trusted."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import studio
from studio.data.gallery import gallery_photos
from studio.faces.landmark_model import LandmarkModel
from studio.faces.pts import read_landmarks
from studio.faces.shape import eye_span

CURVES = "2\n0\n3\n0 1 2\n0\n2\n5 6\n"


def error(found, expected):
    return np.linalg.norm(found.landmarks - expected, axis=1).mean() / eye_span(expected)


def masked(face):
    outline = face.landmarks[[*range(2, 15), 28]].round().astype(np.int32)
    return cv2.fillPoly(face.image.copy(), [outline], (150, 190, 225))


@pytest.mark.parametrize("name", ["a.pts", "a.tem", "a.TEM"])
@pytest.mark.parametrize("count", [40, 68])
def test_saved_landmarks_are_read_again(face, tmp_path, name, count):
    face.with_landmarks(face.landmarks[:count]).save(tmp_path / name)
    found = studio.load_face(face.image, landmarks=tmp_path / name)
    np.testing.assert_allclose(found.landmarks, face.landmarks[:count], atol=0.005)


@given(
    st.sampled_from([(" ", "."), ("\t", "."), (",", "."), (";", ","), ("\t", ",")]),
    st.sampled_from(["\n", "\r\n", "\r", "\n\n", " \n"]),
    st.sampled_from(["", "\ufeff", "# from WebMorph\n", "\n"]),
    st.sampled_from(["", "0\n", CURVES]),
)
def test_a_tem_file_is_its_counted_points_from_zero_whatever_follows(tmp_path, marks, end, top, curves):
    points = np.random.default_rng(0).uniform(0, 900, (189, 2)).round(3)
    rows = [marks[0].join(str(value).replace(".", marks[1]) for value in point) for point in points]
    text = top + "\n".join(["189", *rows, curves])
    (tmp_path / "a.tem").write_text(text.replace("\n", end), encoding="utf-8", newline="")
    np.testing.assert_allclose(read_landmarks(tmp_path / "a.tem"), points)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.tem", "1 2\n" * 20, "does not start with its number of points"),
        ("a.tem", "", "does not start with its number of points"),
        ("a.tem", "21\n" + "1 2\n" * 20 + CURVES, "states 21 points but holds 20"),
        ("a.tem", "19\n" + "1 2\n" * 20 + CURVES, "states 19 points but holds 20"),
        ("a.tem", "20\n1 2\n3 x\n", "Line 3 of"),
        ("a.pts", "n_points: 21\n" + "1 2\n" * 20, "holds 20 points: give 21"),
    ],
)
def test_a_broken_landmark_file_says_what_is_wrong(tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(studio.StudioError, match=message):
        read_landmarks(tmp_path / name)


def test_a_tem_beside_the_photo_is_mentioned_and_used_only_when_named(face, tmp_path):
    face.save(tmp_path / "me.png")
    face.with_landmarks(face.landmarks[:40]).save(tmp_path / "me.tem")
    found = studio.load_face(tmp_path / "me.png")
    assert len(found.landmarks) == 68 and "me.tem was seen but not used" in found.warnings[0]
    named = studio.load_face(tmp_path / "me.png", landmarks=tmp_path / "me.tem")
    assert len(named.landmarks) == 40 and not named.warnings


@pytest.mark.parametrize("degrees", [90, 180, 270])
@pytest.mark.parametrize("photo", gallery_photos()[::37], ids=lambda path: path.stem)
def test_a_photo_on_its_side_or_upside_down_is_turned(photo, degrees):
    face = studio.load_face(photo)
    upright = face.image[:, 30:]
    found = studio.load_face(np.rot90(upright, degrees // 90))
    assert np.array_equal(found.image, upright) and error(found, face.landmarks - (30, 0)) < 0.03
    assert found.turned_by == degrees and f"turned {degrees} degrees" in found.warnings[0]


@pytest.mark.parametrize("suffix", [".pts", ".tem"])
def test_a_turned_photos_landmarks_fit_both_the_file_it_came_from_and_the_one_it_saves(
    face, tmp_path, suffix
):
    Image.fromarray(np.rot90(face.image)).save(tmp_path / "side.png")
    found = studio.load_face(tmp_path / "side.png")
    found.with_landmarks(face.landmarks).save(tmp_path / f"mended{suffix}")
    found.save(tmp_path / "upright.png")
    for photo in ("side.png", "upright.png"):
        again = studio.load_face(tmp_path / photo, landmarks=tmp_path / f"mended{suffix}")
        assert np.array_equal(again.image, face.image) and error(again, face.landmarks) < 1e-3


def test_a_turned_photo_is_averaged_and_encoded_upright(face, tmp_path, dag):
    Image.fromarray(np.rot90(face.image)).save(tmp_path / "side.png")
    assert np.array_equal(studio.average_faces([tmp_path / "side.png"]).image, face.image)
    expected = dag.encode([face.image])["appearance"]
    for _ in ("found", "cached"):
        np.testing.assert_allclose(
            dag.encode(studio.open_collection(tmp_path))["appearance"], expected, atol=1e-4
        )


@pytest.mark.parametrize("photo", gallery_photos()[::25], ids=lambda path: path.stem)
def test_a_fit_under_a_mask_is_doubtful_until_it_is_mended(photo):
    face = studio.load_face(photo)
    clear = studio.load_face(face.image)
    assert not clear.doubtful and not clear.warnings
    covered = studio.Face(masked(face), clear.landmarks, "me.jpg", clear.landmark_model)
    assert covered.doubtful and "me.jpg are doubtful" in covered.warnings[0]
    assert not covered.with_landmarks(face.landmarks).warnings


@pytest.mark.parametrize("side", [96, 200, 448])
def test_the_fast_model_finds_a_face_with_or_without_the_detector(face, monkeypatch, side):
    monkeypatch.setenv("STUDIO_LANDMARKS", "fast")
    image = cv2.resize(face.image, (side, side), interpolation=cv2.INTER_AREA)
    (found,) = studio.load_faces(image)
    assert found.landmark_model.startswith("fast:")
    assert error(found, (face.landmarks + 0.5) * side / 448 - 0.5) < 0.03


def test_the_fast_model_guesses_no_face_where_there_is_none(face, monkeypatch):
    monkeypatch.setenv("STUDIO_LANDMARKS", "fast")
    rng = np.random.default_rng(0)
    disc = cv2.circle(np.zeros((100, 100), np.uint8), (50, 55), 30, 200, -1)
    for image in (
        np.full((90, 90), 128, np.uint8),
        rng.integers(256, size=(99, 99)),
        disc,
        face.image[:120, 150:270],
    ):
        with pytest.raises(studio.StudioError, match="No face"):
            studio.load_face(image)


def test_the_fast_model_takes_the_larger_of_two_faces_in_a_small_photo(face, donor, monkeypatch):
    monkeypatch.setenv("STUDIO_LANDMARKS", "fast")
    large, small = cv2.resize(face.image, (140, 140)), cv2.resize(donor.image, (100, 100))
    first, second = studio.load_faces(
        np.hstack([large, np.pad(small, ((20, 20), (0, 0), (0, 0)), mode="edge")])
    )
    assert first.landmarks[:, 0].max() < 140 < second.landmarks[:, 0].min()


@pytest.mark.parametrize("degrees", [-33, 33])
def test_a_fit_that_slips_on_a_leaning_head_is_made_again(face, degrees, monkeypatch):
    turn = cv2.getRotationMatrix2D(tuple(face.landmarks.mean(axis=0)), degrees, 1)
    leaning = cv2.warpAffine(face.image, turn, face.image.shape[1::-1], borderMode=cv2.BORDER_REPLICATE)
    locate = LandmarkModel.locate

    # Composites are too easy for a real slip, so the first fit stays upright.
    def slipping(model, grey, box, tilt=0):
        return locate(model, grey, box, tilt) if tilt else face.landmarks

    monkeypatch.setattr(LandmarkModel, "locate", slipping)
    found = studio.load_face(leaning)
    assert not found.doubtful and error(found, cv2.transform(face.landmarks[None], turn)[0]) < 0.04
