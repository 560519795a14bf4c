import json

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

import studio
from studio.evaluation.face_changes import AMOUNTS, changed_faces, working_copy
from studio.faces.shape_model import shape_model

GEOMETRIC, PHOTOMETRIC = ["shape", "pose", "expression"], ["colour", "texture"]


class Known:
    """One code reads only the landmarks, one only the face's mean colour, and one nothing."""

    def encode(self, faces):
        return {
            "landmarks": np.array([face.landmarks.ravel() for face in faces]),
            "colour": np.array([[*face.image[28:84, 28:84].mean(axis=(0, 1)), 1000] for face in faces]),
            "constant": np.ones((len(faces), 2)),
        }


@pytest.fixture(scope="module")
def people():
    return studio.open_collection().select(range(0, 96, 8))


@pytest.fixture(scope="module")
def scores(people):
    return studio.evaluate(Known(), people, measures="sensitivity")


def curves(scores, code):
    return next(each for each in scores.attrs["sensitivity"] if each["code"] == code)


def test_a_code_of_landmarks_answers_to_geometry_alone(scores):
    found = curves(scores, "landmarks")
    assert found["index"]["value"] > 0.99
    assert all(max(found[change]["high"]) < 1e-3 for change in PHOTOMETRIC)
    for change in GEOMETRIC:
        value, low, high = (np.array(found[change][part]) for part in ("value", "low", "high"))
        assert (
            value / value[-1] == pytest.approx(AMOUNTS, abs=0.05) and ((low < value) & (value < high)).all()
        )
    # These faces differ mostly in their own shape, so taking another's moves the code about one unit.
    assert found["shape"]["value"][-1] == pytest.approx(1, abs=0.3)


def test_a_code_of_mean_colour_answers_to_colour(scores):
    found = curves(scores, "colour")
    assert found["index"]["value"] < -0.6
    assert found["colour"]["value"][-1] == pytest.approx(1, abs=0.35)
    assert all(found[change]["value"][-1] < 0.3 for change in (*GEOMETRIC, "texture"))


def test_a_code_that_never_moves_has_no_score_and_the_details_are_json(scores):
    assert scores.query("code == 'constant'")["value"].isna().all()
    json.dumps(scores.attrs, allow_nan=False)


def test_each_change_of_geometry_moves_its_own_part(face, donor):
    face = working_copy(face)
    shape, pose, expression = changed_faces(face, working_copy(donor))[3:12:4]
    parts = shape_model().split(np.array([each.landmarks for each in (face, shape, pose, expression)]))
    yaw, smile = (np.abs(values[1:, 0] - values[0, 0]) for values in (parts.pose, parts.expression))
    assert yaw == pytest.approx([0, 15, 0], abs=2) and smile == pytest.approx([0, 0, 1], abs=0.25)
    assert np.linalg.norm(parts.own[1:] - parts.own[0], axis=1).argmax() == 0


def test_a_change_of_geometry_does_not_blur(face, donor):
    grain = np.random.default_rng(0).normal(128, 60, face.image.shape)
    grainy = studio.Face(gaussian_filter(grain, (1, 1, 0)).round().astype(np.uint8), face.landmarks)
    faces = [grainy, *changed_faces(grainy, donor)[:12:4]]
    contrast = [each.image[150:350, 130:320].std() for each in faces]
    assert contrast[1:] == pytest.approx([contrast[0]] * 3, rel=0.025)


def test_the_table_has_the_measures_numbers(scores, people):
    table = studio.figures.table("sensitivity-table", Known(), people)
    np.testing.assert_allclose(table.data["value"], scores["value"])
    assert "12 faces" in table.caption and "+1.00 [+1.00, +1.00]" in table.markdown().replace("\\", "")


def test_images_without_faces_are_refused():
    with pytest.raises(studio.StudioError, match="needs faces"):
        studio.evaluate("flf-digits", "sprites", measures="sensitivity")


def test_a_signed_index_has_an_unsigned_spread(scores):
    assert "+1.00 ± 0.00" in scores._repr_html_()
