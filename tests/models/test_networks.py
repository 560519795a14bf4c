import math
from dataclasses import fields

import pytest
import torch

from studio.methods.dag.network import DagConfig, DagNetwork
from studio.models.heads import CosFace, SphereFace
from studio.training.presets import read_preset


def test_the_paper_preset_is_a_64_layer_network_that_ends_at_7_by_7_by_512():
    preset = read_preset("paper", "dag") | {"crop": [0, 0, 112]}
    with torch.device("meta"):
        network = DagNetwork(DagConfig(**{field.name: preset[field.name] for field in fields(DagConfig)}))
        images = torch.empty(2, 3, 112, 112)
    assert sum(isinstance(layer, torch.nn.Conv2d) for layer in network.modules()) == 64
    assert network.trunk(images).shape == (2, 512, 7, 7)
    assert [code.shape[1] for code in network(images).values()] == [256, 256, 512]


def at_angle(head, degrees, step=0):
    """The logits of a code of length 2, between a true class along x and another along y."""
    head.weight.data = torch.tensor([[3.0, 0], [0, 5.0]])
    code = 2 * torch.tensor([[math.cos(math.radians(degrees)), math.sin(math.radians(degrees))]])
    return head(code, torch.tensor([0]), step)[0].tolist()


def test_cosface_takes_the_margin_from_the_true_class_only():
    assert at_angle(CosFace(2, 2, scale=10, margin=0.35), 60) == pytest.approx([1.5, 10 * math.sqrt(3) / 2])


def test_sphereface_eases_from_the_cosine_to_its_margin():
    # At 60 degrees, psi = -cos(240) - 2 = -1.5. Lambda falls from 1000 to 5.
    assert at_angle(SphereFace(2, 2), 60)[0] == pytest.approx(2 * (1000 * 0.5 - 1.5) / 1001, abs=1e-5)
    assert at_angle(SphereFace(2, 2), 60, 10**6) == pytest.approx(
        [2 * (2.5 - 1.5) / 6, math.sqrt(3)], abs=1e-5
    )


def test_spherefaces_true_logit_falls_all_the_way_round():
    logits = [at_angle(SphereFace(2, 2), degrees, 10**6)[0] for degrees in range(0, 181, 5)]
    assert logits == sorted(logits, reverse=True)
