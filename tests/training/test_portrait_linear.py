"""The linear model of heads: what it reads of a face, and the effects of the attributes."""

from types import SimpleNamespace

import numpy as np
import pytest
import torch

from studio.data.labels import Labels
from studio.faces.shape import mirrored
from studio.faces.texture import reference_shape
from studio.methods.flf.portrait import edges
from studio.methods.flf.portrait.linear import LinearHeads
from studio.methods.flf.portrait.measuring import Heads
from studio.methods.flf.portrait.statistics import closest_pair

THREE = Labels({"tired": [], "smiling": [], "open": []})


def shape_of(landmarks):
    return torch.from_numpy(landmarks - reference_shape(128)).float().view(1, -1)


@pytest.mark.parametrize("seed", range(3))
def test_a_mirror_and_another_contrast_leave_the_edge_features_alone(seed):
    detail = torch.randn(1, 3, 48, 40, generator=torch.Generator().manual_seed(seed))
    landmarks = reference_shape(128) + np.random.default_rng(seed).normal(0, 4, (68, 2))
    own, other = (edges.left_share(shape_of(each)) for each in (landmarks, mirrored(landmarks[None], 128)[0]))
    features = edges.edge_features(detail, own)
    assert features.shape == (1, edges.feature_count(48, 40))
    torch.testing.assert_close(edges.edge_features(3 * detail.flip(3), other), features, atol=0.02, rtol=0)
    assert (edges.edge_features(detail.flip(2), own) - features).abs().mean() > 0.1


def test_the_wider_half_of_a_turned_face_counts_most():
    landmarks = reference_shape(128).copy()
    landmarks[[1, 29, 15], 0] = 30, 75, 90
    assert edges.left_share(shape_of(landmarks)).item() == pytest.approx(45**2 / (45**2 + 15**2))


def test_a_ramp_fills_the_bin_of_its_direction_and_a_quarter_of_those_beside_it():
    ramp = torch.linspace(-1, 1, 48).view(-1, 1).expand(1, 3, 48, 40)
    slope = 2 / 47 / ramp.square().mean().sqrt()
    bins = edges.edge_features(ramp, torch.full((1, 1, 1, 1), 0.5))[0, -8 * 12 * 5 :].view(8, -1)
    expected = 5 * (slope * torch.tensor([0, 0.25, 1, 0.25, 0, 0, 0, 0]) + 1e-3).sqrt()
    torch.testing.assert_close(bins, expected[:, None].expand_as(bins), atol=0.01, rtol=0)


def labelled(count):
    """A smile and an open mouth mostly come together."""
    draws = torch.rand(count, 3, generator=torch.Generator().manual_seed(0))
    smiling = draws[:, 1] < 0.5
    return torch.stack([draws[:, 0] < 0.5, smiling, smiling ^ (draws[:, 2] < 0.25)], dim=1).float()


def test_the_pair_is_the_most_correlated_of_those_with_enough_examples():
    s, every = labelled(800), torch.ones(3, dtype=torch.bool)
    assert closest_pair(s, THREE, every).tolist() == [0, 1, 1]
    assert closest_pair(s, THREE, torch.tensor([True, False, True])).tolist() == [1, 0, 1]
    assert closest_pair(s[:100], THREE, every).tolist() == [0, 0, 0]


@pytest.mark.parametrize("joint", [True, False])
def test_with_a_joint_effect_an_open_mouth_alone_is_no_smile(joint):
    s = labelled(800)
    widths = 2 * s[:, 1] + 3 * s[:, 1] * s[:, 2]
    config = SimpleNamespace(crop=[0, 0, 32], linear_size=4, joint_effect=joint, d_from_edges=False)
    model, blank = LinearHeads(config, 3), torch.zeros(800, 3, 32, 32)
    own = torch.zeros(800, model.own_effects.shape[1])
    heads = Heads(blank, blank, blank[:, :2], torch.zeros(800, 2, 3), widths[:, None].expand(-1, 136), own)
    model.fit_effects([heads], s, s[:, :0], THREE, torch.arange(800) // 8)
    mouths = torch.tensor([[0.0, 0, 0], [0, 0, 1], [0, 1, 0], [0, 1, 1]])
    decoded = model.decode(torch.zeros(4, model.d_size), mouths, torch.zeros(4, 142)).shape[:, 0]
    opened, smile, both = (decoded[1:] - decoded[0]).tolist()
    assert (opened, smile, both) == pytest.approx((0, 2, 5), abs=1e-3) if joint else opened > 1
