import json
import tracemalloc
from dataclasses import replace
from itertools import pairwise

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

import studio
from studio.data.gallery import GALLERY_DIR
from studio.faces.measures import MEASURE_NAMES, before_and_after, face_measures, poses_differ
from studio.faces.shape import fitted_onto, phi, transform


def shape_difference(face, other):
    return before_and_after([(face, face, other)])[0][0]


def gallery(expression, count):
    return [studio.load_face(GALLERY_DIR / f"{number:02}-{expression}.jpg") for number in range(1, count + 1)]


def colour_at(face, *points):
    """The mean colour around the middle of these landmarks."""
    x, y = face.landmarks[list(points)].mean(axis=0).round().astype(int)
    return face.image[y - 2 : y + 3, x - 2 : x + 3].mean(axis=(0, 1))


def cheek(face):
    return colour_at(face, 2, 31, 41)


def darkened(face):
    return replace(face, image=(face.image * (0.6, 0.5, 0.45)).astype(np.uint8))


def moved(face, angle, scale, size):
    matrix = cv2.getRotationMatrix2D((224, 224), angle, scale) + [[0, 0, size / 2 - 224]] * 2
    image = cv2.warpAffine(face.image, matrix, (size, size), borderMode=cv2.BORDER_REPLICATE)
    return studio.Face(image, transform(face.landmarks, matrix))


def resampled(face, count):
    """A template of another size: the 68 points, and some of the points half way between them."""
    return face.with_landmarks(
        np.vstack([face.landmarks, (face.landmarks[1:] + face.landmarks[:-1]) / 2])[:count]
    )


def test_a_morph_of_geometry_alone_is_a_swap(face, donor):
    for keep in ((), ("pose", "expression")):
        swapped = studio.swap_geometry(face, donor, 0.7, "jaw,mouth", keep=keep)
        assert np.array_equal(
            studio.morph(face, donor, 0.7, 0, regions="jaw,mouth", keep=keep).image, swapped.image
        )
    assert np.array_equal(studio.morph(face, donor, 0, 0).image, face.image)


@pytest.mark.parametrize("amount", [-0.3, 0.25, 0.5, 1])
def test_colour_alone_moves_in_proportion(face, amount):
    dark = darkened(face)
    result = studio.morph(face, moved(dark, 25, 1.7, 800), geometry=0, appearance=amount)
    np.testing.assert_allclose(result.landmarks, face.landmarks)
    np.testing.assert_allclose(
        cheek(result), (cheek(face) + amount * (cheek(dark) - cheek(face))).clip(0, 255), atol=5
    )


def test_the_neck_follows_the_face_with_no_seam_and_the_background_stays(face):
    result = studio.morph(face, darkened(face), 0, 1).image
    x, chin = face.landmarks[8].round().astype(int)
    errors = (result - darkened(face).image.astype(int))[chin - 30 : chin + 30, x].mean(axis=1)
    assert np.abs(errors).max() < 14 and np.abs(np.diff(errors)).max() < 4
    assert np.array_equal(result[:, :25], face.image[:, :25])


def test_a_neck_in_a_glare_darkens_with_the_face_and_a_white_backdrop_stays(face):
    glaring = replace(face, image=cv2.convertScaleAbs(face.image, alpha=1.4))
    x, y = (face.landmarks[8] + (0, 55)).round().astype(int)
    assert glaring.image[y, x, 0] == glaring.image[y - 100, 60].min() == 255
    result = studio.morph(glaring, darkened(face), 0, 1).image
    assert result[y, x, 0] < 190 and result[y - 100, 60].min() == 255


def test_a_cheek_that_the_other_face_hides_is_not_smeared_over_the_photos(face):
    turned = face.landmarks.copy()
    turned[:7, 0] += 0.6 * (turned[31, 0] - turned[:7, 0])
    image = face.image.copy()
    image[:, : round(turned[31, 0]) - 10] = (0, 0, 255)
    result = studio.morph(face, studio.Face(image, turned), 0, 1)
    red, _, blue = colour_at(result, 2, 2, 31)
    assert red > blue


def test_a_donors_blink_is_no_own_shape(face, donor):
    blinking = donor.landmarks.copy()
    blinking[[37, 38, 43, 44]] = blinking[[41, 40, 47, 46]]
    result = studio.swap_geometry(face, donor.with_landmarks(blinking), keep="pose,expression").landmarks
    assert np.linalg.norm(result[41] - result[37]) > 0.19 * np.linalg.norm(result[39] - result[36])


def test_a_few_faces_get_the_surroundings_of_one_that_is_posed_like_their_mean(face):
    aside = face.landmarks.copy()
    aside[17:] += (30, 0)
    brighter = studio.Face(cv2.add(face.image, (20, 20, 20, 0)), aside)
    assert (
        np.abs(studio.average_faces([face, brighter, face]).image[:9, :9] - face.image[:9, :9] / 1).max() < 6
    )


def test_the_other_faces_fringe_leaves_no_ghost(donor):
    image = donor.image.copy()
    image[: round(donor.landmarks[19, 1]) + 3] = 30
    result = studio.morph(donor, replace(donor, image=image), 0, 1)
    forehead = np.s_[round(donor.landmarks[19, 1]) - 40 : round(donor.landmarks[19, 1]) - 5, 190:260]
    assert np.abs(result.image[forehead] - donor.image[forehead].astype(int)).mean() < 6


def test_teeth_come_from_the_face_that_shows_them(face, donor):
    for a, b, geometry in ((face, donor, 0), (donor, face, 1)):
        result = studio.morph(a, b, geometry, 0.5)
        np.testing.assert_allclose(colour_at(result, 62, 66), colour_at(face, 62, 66), atol=20)


@settings(max_examples=15)
@given(st.floats(-1, 2), st.floats(-1, 2), st.integers(0, 170), st.floats(0.15, 1))
def test_a_face_may_be_tiny_or_cut_by_the_photos_edge(face, donor, geometry, appearance, cut, scale):
    small = moved(face, 0, scale, round(448 * scale))
    cut = round(cut * scale)
    cropped = studio.Face(small.image[cut:, cut:], small.landmarks - cut)
    with np.errstate(all="raise", under="ignore"):
        assert studio.morph(cropped, donor, geometry, appearance).image.shape == cropped.image.shape
        assert studio.transform_face(donor, cropped, face, geometry, appearance).image.shape == (448, 448, 3)


def test_a_transform_adds_the_difference_between_prototypes(face, donor):
    result = studio.transform_face(donor, face, darkened(face))
    np.testing.assert_allclose(cheek(result), cheek(darkened(donor)), atol=8)
    np.testing.assert_allclose(result.landmarks, donor.landmarks, atol=1e-6)
    assert np.abs(studio.transform_face(donor, face, face).image - donor.image.astype(int)).max() <= 1


def test_a_transform_from_neutral_to_smiling_gives_the_persons_smile(donor):
    neutral, smiling = (studio.average_faces(gallery(expression, 6)) for expression in ("neutral", "smiling"))
    found = studio.load_face(studio.transform_face(donor, neutral, smiling).image)
    smiles = face_measures(np.stack([donor.landmarks, found.landmarks, smiling.landmarks]))["smile"]
    assert smiles[1] - smiles[0] > 0.6 * (smiles[2] - face_measures(neutral.landmarks[None])["smile"][0])
    assert shape_difference(found, donor).own_shape < shape_difference(found, smiling).own_shape


def test_a_caricature_moves_away_from_the_average(donor):
    average = studio.average_faces(gallery("neutral", 3))
    caricature = studio.transform_face(donor, average, donor, 0.5, 0)
    ratio = studio.shape_distance(caricature, average) / studio.shape_distance(donor, average)
    assert ratio == pytest.approx(1.5, abs=0.05)


def test_the_average_has_the_mean_shape_and_colour_and_sharp_eyes(face):
    faces = [
        moved(each, 7 * index - 30, 1 + index / 20, 600 + index)
        for index, each in enumerate(gallery("neutral", 10))
    ]
    average = studio.average_faces(faces)
    assert (
        phi(average.landmarks, np.mean([fitted_onto(f.landmarks, face.landmarks) for f in faces], axis=0))
        < 0.003
    )
    np.testing.assert_allclose(cheek(average), np.mean([cheek(each) for each in faces], axis=0), atol=3)
    assert studio.shape_distance(studio.load_face(average.image), average) < 0.03
    pupils = [colour_at(each, 37, 38, 40, 41).mean() for each in faces]
    assert colour_at(average, 37, 38, 40, 41).mean() < np.mean(pupils) + 8


@pytest.mark.parametrize("count", [1, 2, 4])
def test_the_order_of_the_faces_and_how_they_are_given_do_not_matter(count):
    faces = gallery("smiling", count)
    average = studio.average_faces(faces).image
    assert average.shape == (448, 448, 3)
    for others in (iter(faces[::-1]), [each.name for each in faces]):
        assert np.abs(studio.average_faces(others).image - average.astype(int)).mean() < 0.05
    assert count > 1 or np.array_equal(average, faces[0].image)


@pytest.mark.parametrize("count", [2, 3, 4])
def test_among_a_few_faces_one_persons_hat_is_no_ghost(face, count):
    hat = face.image.copy()
    hat[:40, 150:300] = 0
    average = studio.average_faces([replace(face, image=hat), *[face] * (count - 1)]).image
    assert (
        min(
            np.abs(average[:30, 160:290] - image[:30, 160:290].astype(int)).max()
            for image in (hat, face.image)
        )
        < 6
    )


def test_an_average_holds_a_few_photos_in_memory(face):
    small = moved(face, 0, 0.3, 200)
    peaks = []
    for count in (10, 50):
        tracemalloc.start()
        studio.average_faces(replace(small, image=small.image.copy()) for _ in range(count))
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] - peaks[0] < 4 * small.image.nbytes


@pytest.mark.parametrize(
    ("faces", "message"), [([], "no faces"), ("folder", "several faces"), (3, "several faces")]
)
def test_an_average_of_nothing_is_refused(faces, message):
    with pytest.raises(studio.StudioError, match=message):
        studio.average_faces(faces)


def test_faces_with_another_number_of_points_are_swapped_morphed_and_averaged(face, donor):
    a, b = resampled(face, 100), resampled(darkened(donor), 100)
    assert studio.shape_distance(studio.swap_geometry(a, b), b) < 1e-6
    for result in (
        studio.morph(a, b),
        studio.average_faces([a, b]),
        studio.transform_face(a, a, b, 0.5, 0.5),
    ):
        assert len(result.landmarks) == 100
        np.testing.assert_allclose(cheek(result), (cheek(a) + cheek(b)) / 2, atol=10)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda a, _: studio.swap_geometry(a, a, keep="pose"), "pose or expression needs dlib's 68"),
        (lambda a, _: studio.morph(a, a, regions="jaw"), "regions needs dlib's 68"),
        (lambda a, _: studio.load_model(device="cpu").encode([a]), "model needs dlib's 68"),
        (studio.morph, "has 68 landmarks and .* has 100"),
        (studio.shape_distance, "has 68 landmarks and .* has 100"),
        (lambda a, b: studio.average_faces([a, b]), "has 68 landmarks and .* has 100"),
        (lambda a, b: studio.transform_face(a, a, b), "has 68 landmarks and .* has 100"),
        (lambda _, b: studio.morph(b, b, appearance=3), "appearance amount 3 is out of range"),
        (lambda _, b: studio.swap_geometry(b, b, keep="smile"), "choose from pose, expression"),
        (lambda _, b: studio.swap_geometry(b, b, keep=True), "choose from pose, expression"),
    ],
)
def test_what_cannot_be_done_says_why(face, donor, call, message):
    with pytest.raises(studio.StudioError, match=message):
        call(resampled(face, 100), donor)


def test_the_readout_tells_own_shape_from_pose_and_expression(face, donor):
    before = shape_difference(face, donor)
    after = shape_difference(studio.swap_geometry(face, donor, keep="pose,expression"), donor)
    assert after.own_shape < 0.25 * before.own_shape
    assert after.expression == pytest.approx(before.expression, abs=0.004)
    assert shape_difference(studio.swap_geometry(face, donor), donor) == pytest.approx((0, 0, 0), abs=1e-6)
    aside = face.landmarks.copy()
    aside[17:] += (25, 0)
    assert poses_differ(face, face.with_landmarks(aside)) and not poses_differ(face, moved(face, 40, 1, 448))


def test_measures_are_nan_only_where_there_is_no_face(face):
    measures = face_measures(np.stack([face.landmarks, np.full((68, 2), np.nan)]))
    assert list(measures) == list(MEASURE_NAMES)
    assert all(np.isfinite(values).tolist() == [True, False] for values in measures.values())
    assert np.isnan(face_measures(np.full((2, 68, 2), np.nan))["yaw"]).all()


def test_a_saved_png_records_how_it_was_made(face, donor, tmp_path):
    studio.morph(face, donor, 0.25, 1, keep="pose").save(tmp_path / "a.png")
    recorded = json.loads(Image.open(tmp_path / "a.png").text["Morph"])
    assert (recorded["geometry"], recorded["appearance"], recorded["keep"]) == (0.25, 1, ["pose"])


@pytest.mark.parametrize("amount", [-1, -0.5, 0.5, 2])
def test_the_distance_in_own_shape_follows_the_amount_past_the_range_of_real_faces(amount):
    faces = [studio.load_face(GALLERY_DIR / f"{number:02}-neutral.jpg") for number in range(1, 9)]
    swaps = [(a, studio.swap_geometry(a, b, amount, keep="pose,expression"), b) for a, b in pairwise(faces)]
    ratios = [after.own_shape / before.own_shape for before, after in before_and_after(swaps)]
    assert np.median(ratios) == pytest.approx(abs(1 - amount), abs=0.1)
