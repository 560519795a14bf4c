import json

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from studio.data.gallery import GALLERY_DIR
from studio.faces.pts import read_pts
from studio.faces.shape import eye_span, mirrored, phi, transform
from studio.faces.shape_model import shape_model, shape_model_path
from studio.recipes import shape_model as recipe


@pytest.fixture(scope="module")
def gallery():
    return {
        expression: np.stack([read_pts(path) for path in sorted(GALLERY_DIR.glob(f"*-{expression}.pts"))])
        for expression in ("neutral", "smiling")
    }


def lip_gap(shapes):
    return np.array([np.linalg.norm(shape[66] - shape[62]) / eye_span(shape) for shape in shapes])


def projected(points, angles):
    """`(N, 68, 3)` points, with depth towards the camera, as seen with the head at `(N, 2)` yaw and pitch."""
    x, y, depth = np.moveaxis(points, -1, 0)
    yaw, pitch = angles.T[..., None]
    nodded_y, nodded_depth = (
        y * np.cos(pitch) + depth * np.sin(pitch),
        depth * np.cos(pitch) - y * np.sin(pitch),
    )
    return np.stack([x * np.cos(yaw) + nodded_depth * np.sin(yaw), nodded_y], axis=-1)


def turned(shapes, yaw, pitch):
    """Frontal shapes, given the mean face's depth and seen from another side."""
    pose = shape_model().pose
    depth = np.broadcast_to(pose.views[1, ::2], shapes.shape[:2])
    angles = np.radians(np.tile([yaw, pitch], (len(shapes), 1)))
    return projected(np.dstack([pose.fit(shapes).aligned, depth]), angles)


@given(st.floats(-170, 170), st.floats(0.1, 30))
def test_only_roll_depends_on_the_frame(face, angle, scale):
    moved = transform(face.landmarks, cv2.getRotationMatrix2D((50, 900), -angle, scale))
    own, pose, expression = shape_model().split(np.stack([face.landmarks, moved]))
    np.testing.assert_allclose(own[1], own[0], atol=1e-6)
    np.testing.assert_allclose(expression[1], expression[0], atol=1e-6)
    np.testing.assert_allclose(pose[1] - pose[0], [0, 0, angle], atol=1e-6)


def test_a_mirror_image_has_the_same_own_shape_and_the_opposite_yaw(gallery):
    shapes = turned(gallery["smiling"], 20, 5)
    ours, mirror = shape_model().split(shapes), shape_model().split(mirrored(shapes, 1))
    np.testing.assert_allclose(mirror.own, ours.own, atol=1e-4)
    np.testing.assert_allclose(mirror.pose, ours.pose * (-1, 1, -1), atol=1e-4)


@pytest.mark.parametrize(("yaw", "real"), [(0, (0.108, 0.107)), (31, (0.125, 0.047)), (-31, (0.046, 0.131))])
def test_a_smile_moves_the_far_corner_less_as_in_real_photos(gallery, yaw, real):
    """`real` is how far the two corners move outwards, over 12,000 of CelebA's training photos."""
    neutral, smiling = (turned(each, 0, 0).mean(axis=0, keepdims=True) for each in gallery.values())
    frame = 90 * np.array([(0.8, 0.6), (-0.6, 0.8)])
    move = shape_model().turned_move(turned(neutral, yaw, 0) @ frame, (smiling - neutral) @ frame)
    left, right = (move @ np.linalg.inv(frame))[0, [48, 54], 0] * (-1, 1)
    assert left / (left + right) == pytest.approx(real[0] / sum(real), abs=0.06)


def test_a_nose_to_the_right_and_below_is_positive_yaw_and_pitch(face):
    moved = face.landmarks.copy()
    moved[27:36] += 12
    before, after = shape_model().split(np.stack([face.landmarks, moved])).pose
    assert (after - before)[:2].min() > 2


def test_a_smiling_composite_is_nearest_to_its_own_neutral_shape(gallery):
    neutral, smiling = (shape_model().split(shapes) for shapes in gallery.values())
    units = [parts.own / np.linalg.norm(parts.own, axis=1, keepdims=True) for parts in (neutral, smiling)]
    assert np.mean((units[1] @ units[0].T).argmax(axis=1) == np.arange(64)) > 0.85
    assert (smiling.expression[:, 0] - neutral.expression[:, 0]).min() > 0.2


@pytest.mark.parametrize(("yaw", "pitch"), [(30, 0), (-25, 15), (0, 30), (0, -30)])
def test_a_donors_turn_and_smile_stay_behind(gallery, yaw, pitch):
    faces, donors = gallery["neutral"], turned(gallery["smiling"][::-1], yaw, pitch)
    results = shape_model().with_own_shape(faces, donors)
    before, after = (shape_model().split(shapes).pose for shapes in (faces, results))
    assert np.abs(after - before)[:, 0].max() < 1
    assert np.abs((after - before)[:, 1].mean()) < 5
    assert np.abs(lip_gap(results) - lip_gap(faces)).max() < 0.015
    wanted = gallery["neutral"][::-1]
    own = [shape_model().split(shapes).own for shapes in (faces, results, wanted)]
    assert np.linalg.norm(own[1] - own[2]) < 0.85 * np.linalg.norm(own[0] - own[2])


def test_what_is_not_kept_comes_from_the_donor(gallery):
    faces, donors = gallery["neutral"], turned(gallery["smiling"][::-1], 25, 0)
    model = shape_model()
    start, goal = model.split(faces), model.split(donors)
    smiles, turns = (
        model.split(model.with_own_shape(faces, donors, [kept])) for kept in ("pose", "expression")
    )
    np.testing.assert_allclose(smiles.expression, goal.expression, atol=0.1)
    np.testing.assert_allclose(smiles.pose[:, 0], start.pose[:, 0], atol=1)
    np.testing.assert_allclose(turns.expression, start.expression, atol=0.1)
    np.testing.assert_allclose(turns.pose[:, :2], goal.pose[:, :2], atol=2)


def test_a_face_is_its_own_donor_without_change(gallery):
    shapes = turned(gallery["smiling"], -20, 10)
    for keep in (["pose"], ["expression"], ["pose", "expression"]):
        results = shape_model().with_own_shape(shapes, shapes, keep)
        assert max(map(phi, results, shapes)) < 1e-6


@given(st.integers(0, 10**6), st.floats(0, 60))
def test_poor_landmarks_give_a_shape_in_the_range_of_real_faces(face, donor, seed, noise):
    poor = donor.landmarks + np.random.default_rng(seed).normal(0, noise, (68, 2))
    assert phi(shape_model().with_own_shape(face.landmarks[None], poor[None])[0], face.landmarks) < 0.16


def test_the_recipe_recovers_a_head_from_its_views(face):
    front = recipe.symmetric(shape_model().pose.mean_face(np.zeros((1, 2)))[0])
    depth = np.cos(front[:, 0]) + 0.4 * (np.arange(68) == 30)
    head = np.column_stack([front, depth - depth.mean()])
    angles = np.random.default_rng(0).normal(0, (0.35, 0.15), (100, 2))
    found = recipe.rigid_head(projected(np.tile(head, (200, 1, 1)), np.vstack([angles, -angles])))
    np.testing.assert_allclose(found, head, atol=0.03)


def test_the_card_states_the_recipes_scores():
    card = shape_model_path().with_name("README.md").read_text()
    scores = json.loads(shape_model_path().with_name("scores.json").read_text())["test"]
    assert all(f"{value:.3f}" in card for value in scores.values() if value < 1)


def test_a_stray_point_that_would_cancel_a_swap_gets_a_warning(face):
    assert face.with_landmarks(face.landmarks).warnings == []
    points = face.landmarks.copy()
    points[48, 0] -= 0.5 * eye_span(points)
    assert "look for a stray point" in face.with_landmarks(points).warnings[0]
