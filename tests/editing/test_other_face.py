import numpy as np
import pytest
from scipy.ndimage import gaussian_filter
from scipy.spatial.distance import pdist

from studio.editing.brow_hairs import brow_hairs
from studio.editing.colours import LUMINANCE, in_own_tones, kept_like_skin
from studio.editing.focus import as_crisp
from studio.editing.other_face import Otherness, bolder_move, fitted_move, with_complexion
from studio.faces.shape import spread
from studio.faces.shape_model import shape_model
from studio.faces.texture import reference_shape

FRONTAL = reference_shape(512)


@pytest.mark.parametrize("seed", range(5))
def test_no_feature_is_stretched_far_whatever_the_move(seed):
    move = np.random.default_rng(seed).normal(0, 0.1 * spread(FRONTAL), (68, 2))
    before, after = pdist(FRONTAL), pdist(FRONTAL + fitted_move(move, FRONTAL))
    assert np.abs(np.log(after / before))[before > 0.1 * spread(FRONTAL)].max() < np.log(1.5)


def test_a_brow_whose_points_move_apart_gets_no_kink():
    zigzag = np.zeros((68, 2))
    zigzag[17:22, 1] = 0.03 * spread(FRONTAL) * np.array([1, -1, 1, -1, 1])
    asked, made = (
        np.abs(np.diff(each[17:22, 1], 2)).max() for each in (zigzag, fitted_move(zigzag, FRONTAL))
    )
    assert made < 0.4 * asked


def test_a_donors_raised_brows_and_pout_are_held_back():
    span, move = FRONTAL[45, 0] - FRONTAL[36, 0], np.zeros((68, 2))
    move[17:27, 1] = -0.12 * span
    move[48:, 1] = 0.6 * (FRONTAL[48:, 0] - FRONTAL[51, 0]) ** 2 / span
    made = fitted_move(move, FRONTAL)[:, 1] / span
    assert -0.08 < made[17:27].mean() < -0.02
    assert made[48] - made[62] < 0.4 * (move[48, 1] - move[62, 1]) / span


def test_wider_brows_stay_within_the_temples():
    span, move = FRONTAL[45, 0] - FRONTAL[36, 0], np.zeros((68, 2))
    move[17:27, 0] = 0.1 * span * np.linspace(-1, 1, 10)
    assert 0 < fitted_move(move, FRONTAL)[26, 0] < 0.03 * span


def test_glasses_move_nearly_in_one_piece():
    move = np.zeros((68, 2))
    move[17:27, 1] = -0.06 * spread(FRONTAL)
    bare, worn = (np.ptp(fitted_move(move, FRONTAL, each)[[19, 41], 1]) for each in (False, True))
    assert worn < 0.3 * bare


def test_skin_that_darkens_keeps_its_shine():
    pixels = np.array([[[170, 125, 105], [252, 248, 245]]], np.float32)
    darker = with_complexion(pixels, *np.ones((2, 1, 2), np.float32), pixels[0, 0], 0.6 * pixels[0, 0])
    skin, shine = (darker @ LUMINANCE / (pixels @ LUMINANCE))[0]
    assert skin < 0.87 and shine > 0.95


def test_a_shine_that_is_dimmed_takes_the_skins_colour_and_red_lips_stay():
    before = np.full((8, 8, 3), (200, 150, 120), np.float32)
    before[1, 1:4] = (235, 230, 228), (235, 230, 228), (190, 70, 80)
    after = before.copy()
    after[1, 2:4] *= 0.7
    shine, dimmed, lip = kept_like_skin(before, after, np.ones((8, 8), np.float32))[1, 1:4]
    assert np.array_equal(shine, before[1, 1]) and np.array_equal(lip, after[1, 3])
    assert dimmed[0] > 1.4 * dimmed[2]


def test_a_grey_donor_does_not_turn_the_skin_grey():
    pixels = np.array([[[200, 150, 125]]], np.float32)
    red, _, blue = with_complexion(pixels, *np.ones((2, 1, 1), np.float32), pixels[0, 0], np.full(3, 155))[
        0, 0
    ]
    assert red - blue > 70


def test_skin_that_darkens_takes_the_tint_of_the_photos_own_shadows():
    light, shadow = (245, 235, 230), (190, 130, 100)
    before = np.repeat(np.array([light, shadow], np.float32), 15, axis=0)[:, None].repeat(30, axis=1)
    after = before.copy()
    after[3, 3] *= (shadow @ LUMINANCE) / (light @ LUMINANCE)
    toned = in_own_tones(before, after, np.ones((30, 30), np.float32))
    assert np.abs(toned[3, 3] - shadow).max() < 0.25 * np.abs(after[3, 3] - shadow).max()
    assert toned[4:] == pytest.approx(before[4:], abs=0.01)


def test_a_flattened_face_regains_its_contrast_and_not_its_old_features():
    old, new = gaussian_filter(np.random.default_rng(0).normal(size=(2, 96, 96, 1)), (0, 2, 2, 0))
    photo, flat = (
        (140 + size * each / each.std()).repeat(3, 2).astype(np.float32)
        for size, each in ((15, old), (10, new))
    )
    crisp = as_crisp(photo, flat, np.ones((96, 96), np.float32), zoom=2)
    assert crisp.std() == pytest.approx(15, rel=0.12)
    assert np.corrcoef(crisp.ravel(), flat.ravel())[0, 1] > 0.97


def test_brow_hairs_lie_on_the_brows_alone():
    size = np.sqrt(gaussian_filter(brow_hairs(512) ** 2, 4))[*FRONTAL.round().astype(int).T[::-1]]
    assert size[[18, 19, 20, 23, 24, 25]].min() > 0.4 and np.delete(size, range(17, 28)).max() < 0.1


def test_a_low_brow_is_lifted_less_than_one_with_a_lid_under_it():
    span, move, low = FRONTAL[45, 0] - FRONTAL[36, 0], np.zeros((68, 2)), FRONTAL.copy()
    move[17:27, 1] = -0.05 * span
    low[17:27, 1] += 0.09 * span
    usual, lowered = (-fitted_move(move, each)[19, 1] / span for each in (FRONTAL, low))
    assert lowered < 0.025 < usual


def test_a_d_like_the_photos_own_is_no_strangers():
    own, apart = np.eye(2)
    assert Otherness.between(own, own) == (0, 0) and Otherness.between(own, apart) == (1, 1)
    assert Otherness.between(own, own + 1.5 * apart) == (1, 0)
    assert np.isfinite(Otherness.between(own, 0 * own)).all()


def test_only_a_strangers_slight_change_is_enlarged():
    change = np.random.default_rng(0).normal(0, 0.3, len(shape_model().reliability))
    same, stranger = (np.linalg.norm(bolder_move(change, FRONTAL, each, 0)) for each in (0, 1))
    assert stranger > 1.6 * same > 0


@pytest.mark.parametrize(
    ("first", "second", "axis"),
    [([39], [42], 0), ([31], [35], 0), ([48], [54], 0), ([32, 33, 34], [50, 51, 52], 1)],
)
def test_a_wild_change_leaves_a_proportion_that_real_faces_have(first, second, axis):
    model, rng = shape_model(), np.random.default_rng(0)
    mean = 100 * model.mean_face_with(model.mean_expression[None])[0]
    changes = rng.normal(size=(100, len(model.reliability)))
    real = np.array([model.own_move(mean[None], each)[0] for each in changes])
    made = np.array([bolder_move(4 * each, mean, 1, 0) for each in changes])
    real, made = ((each[:, second] - each[:, first])[..., axis].mean(axis=1) for each in (real, made))
    assert real.std() < np.abs(made).max() < 2.5 * real.std()
