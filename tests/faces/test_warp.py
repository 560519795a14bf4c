import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.ndimage import map_coordinates

import studio
from studio.data.gallery import gallery_photos
from studio.faces.pts import read_pts
from studio.faces.shape import REGIONS, fitted_onto, spread
from studio.faces.spline import backward_spline, offset_field, sample
from studio.faces.target import donor_shape, target_shape
from studio.faces.warp import RING, FaceWarp, warp_into

CANVAS = np.zeros((448, 448), np.uint8)
shapes = st.sampled_from(gallery_photos()).map(lambda photo: read_pts(photo.with_suffix(".pts")))
regions = st.sets(st.sampled_from(list(REGIONS)), min_size=1)
keeps = st.sets(st.sampled_from(["pose", "expression"]))


def least_determinant(offsets):
    """Of the backward map's Jacobian, between each pixel and its neighbours. Below 0, the picture folds."""
    across, down = np.diff(offsets, axis=1)[:-1], np.diff(offsets, axis=0)[:, :-1]
    return ((1 + across[..., 0]) * (1 + down[..., 1]) - across[..., 1] * down[..., 0]).min()


def field(source, target):
    warp = FaceWarp(source, target)
    return warp.offsets(warp.window(CANVAS)), warp.window(CANVAS)


def misses(source, target):
    """How far from `source` the field says that each landmark of `target` came from."""
    offsets, window = field(source, target)
    places = (target - (window.left, window.top)).T[::-1]
    shown = target + np.column_stack(
        [map_coordinates(offsets[..., axis], places, order=1) for axis in (0, 1)]
    )
    return np.linalg.norm(shown - source, axis=1)


def with_open_mouth(landmarks, gap):
    opened = landmarks.copy()
    opened[[*range(5, 12), *range(55, 60), 65, 66, 67]] += (0, gap)
    return opened


@settings(max_examples=80)
@given(shapes, shapes, st.floats(-1, 2), regions, keeps)
def test_no_amount_or_choice_of_regions_folds_the_picture(own, donor, amount, regions, keep):
    target = target_shape(own, donor_shape(own, donor, keep), amount, regions)
    assert least_determinant(field(own, target)[0]) > 0


@given(shapes, st.integers(0, 10**6), st.floats(0, 6))
def test_landmarks_that_are_thrown_about_do_not_fold_it(own, seed, noise):
    target = own + np.random.default_rng(seed).normal(0, noise, own.shape)
    assert least_determinant(field(own, target)[0]) > 0


@pytest.mark.parametrize("gap", [8, 25])
def test_a_closed_mouth_opens_and_closes_again_without_a_fold(donor, gap):
    closed = donor.landmarks.copy()
    closed[[61, 62, 63]] = closed[[67, 66, 65]] - (0, 0.5)
    opened = with_open_mouth(closed, gap)
    for source, target in ((closed, opened), (opened, closed)):
        assert least_determinant(field(source, target)[0]) > 0
        assert misses(source, target)[:60].max() < 1
    assert misses(closed, opened).max() < 1.5


@given(shapes, shapes, st.floats(-1, 2), regions)
def test_a_moving_region_does_not_crease_the_skin_beside_it(own, donor, amount, regions):
    target = target_shape(own, donor_shape(own, donor), amount, regions)
    moving = np.isin(range(68), [point for name in regions for point in REGIONS[name]])
    before, after = (np.linalg.norm(shape[moving, None] - shape[~moving], axis=2) for shape in (own, target))
    assert (after > 0.58 * before).all() and (after < 1.85 * before).all()
    assert np.array_equal(target[~moving], own[~moving])


def test_jaw_and_nose_at_1_4_leave_the_temples_their_width():
    face, donor = (studio.load_face(gallery_photos()[index]) for index in (63, 64))
    result = studio.swap_geometry(face, donor, 1.4, "jaw,nose")
    plain = face.landmarks + 1.4 * (fitted_onto(donor.landmarks, face.landmarks) - face.landmarks)
    width = face.landmarks[17, 0] - face.landmarks[0, 0]
    assert face.landmarks[17, 0] - plain[0, 0] < 0.5 * width < face.landmarks[17, 0] - result.landmarks[0, 0]


def test_a_swap_that_does_not_fold_is_one_faded_spline(donor):
    other = studio.load_face(gallery_photos()[0])
    own, target = donor.landmarks, fitted_onto(other.landmarks, donor.landmarks)
    centre = own.mean(axis=0)
    radius = np.linalg.norm(np.vstack([own, target]) - centre, axis=1).max()
    ring = centre + 1.7 * radius * RING
    offsets = offset_field(backward_spline(np.vstack([own, ring]), np.vstack([target, ring])), 0, 0, 448, 448)
    distance = np.hypot(*(np.indices((448, 448)) - centre[::-1, None, None])) / radius
    inside = ((1.7 - distance) / 0.4).clip(0, 1)
    expected = sample(donor.image, (offsets * (inside**2 * (3 - 2 * inside))[..., None]).astype(np.float32))
    difference = np.abs(studio.swap_geometry(donor, other).image - expected.astype(int))
    assert difference.mean() < 0.02


def test_a_photo_is_warped_into_another_frame_and_says_where_it_ends(face, donor):
    target = donor.landmarks * 0.5 + (150, 20)
    ys, xs = np.mgrid[:448, :448]
    blob = np.exp(-((xs - face.landmarks[30, 0]) ** 2 + (ys - face.landmarks[30, 1]) ** 2) / 18)
    window = (
        FaceWarp(donor.landmarks, donor.landmarks)
        .window(CANVAS)
        ._replace(left=0, top=0, width=448, height=448)
    )
    warped, covered = warp_into(blob.astype(np.float32), face.landmarks, target, window)
    assert (
        np.linalg.norm(np.unravel_index(warped.argmax(), warped.shape)[::-1] - target[30])
        < spread(target) / 30
    )
    assert covered[130, 260] == 1 and covered[400, 50] == 0
