import math

import numpy as np
import pytest
import torch

import studio
from studio.data.labels import Labels
from studio.data.preprocess import preprocess
from studio.loop.hardware import start_accelerator
from studio.loop.step import as_tensors
from studio.methods.flf.eraser import Eraser
from studio.methods.flf.settings import FlfSettings
from studio.methods.flf.trainer import FlfTrainer
from studio.models.label_losses import confusion, cross_entropy
from studio.training.presets import checked, whole_preset

PAPER = {
    "shared_trunk": False,
    "confusion": False,
    "s_from_l_weight": 0,
    "edit_weight": 0,
    "alpha": 0.5,
    "beta": 0.3,
}
PARTS = {
    "E_d": ("d_trunk", "d_head"),
    "E_l": ("l_encoder",),
    "C_d": ("classifier",),
    "Dec": ("decoder",),
    "predictor": ("s_trunk", "s_predictor"),
    "Dis": ("s from d",),
    "C_l": ("y from l",),
    "s from l": ("s from l",),
}


def loaded(batches, turn=0):
    return as_tensors(batches.load(turn, np.random.default_rng(turn)), torch.device("cpu"))


@pytest.fixture
def method_with(shapes, tiny_flf):
    def make(**changes):
        settings = whole_preset(None, "flf") | checked(
            tiny_flf | {"crop": [0, 0, 16]} | changes, "here", "flf"
        )
        collection = studio.open_collection(shapes)
        plan = FlfTrainer(collection, FlfSettings(**settings))
        plan.split(preprocess(collection, plan.preprocessing), lambda message: None)
        torch.manual_seed(0)
        method = plan.build(None, start_accelerator("cpu", False))
        return method, method.batches.augmented(loaded(method))

    return make


def weights(method, part):
    return [p for name in PARTS[part] if name in method.networks for p in method.networks[name].parameters()]


def gradient(loss, parameters):
    found = torch.autograd.grad(loss, parameters, retain_graph=True, materialize_grads=True)
    return torch.cat([each.flatten() for each in found])


def reached(method, loss):
    return {part for part in PARTS if weights(method, part) and gradient(loss, weights(method, part)).any()}


def test_each_loss_updates_only_the_parts_that_it_names(method_with):
    method, batch = method_with(**PAPER | {"s_from_l_weight": 1, "edit_weight": 1, "swap_weight": 1})
    codes = method.encode(batch)
    assert {name: reached(method, loss) for name, (_, loss) in method.losses(batch, codes, 1).items()} == {
        "classifier loss": {"E_d", "C_d"},
        "reconstruction loss": {"E_d", "E_l", "Dec"},
        "hiding s from d": {"E_d"},
        "hiding y from l": {"E_l"},
        "hiding s from l": {"E_l"},
        "predictor loss": {"predictor"},
        "edit loss": {"Dec"},
        "swap loss": {"Dec"},
    }
    guesses = method.adversary_losses(batch, codes)
    assert [reached(method, loss) for loss in guesses.values()] == [{"Dis"}, {"C_l"}, {"s from l"}]


def test_one_backward_pass_gives_algorithm_1(method_with):
    method, batch = method_with(**PAPER, l_reconstruction_weight=0.2)
    network, codes = method.network, method.encode(batch)
    total = sum(weight * loss for weight, loss in method.losses(batch, codes, ramp=1).values())

    softmax, sigmoid = torch.nn.functional.cross_entropy, torch.nn.functional.binary_cross_entropy_with_logits
    c_d = softmax(network.classifier(codes["d"]), batch.y[:, 0])
    c_l = softmax(method.networks["y from l"](codes["l"]), batch.y[:, 0])
    guess = method.networks["s from d"](codes["d"])
    dis = softmax(guess[:, :3], batch.s[:, 0]) + sigmoid(guess[:, 3], batch.s[:, 1].float())
    rebuilt = network.decoder(codes["d"], batch.s_outputs, codes["l"])
    rec = ((rebuilt - batch.images) / 2).square().sum(dim=(1, 2, 3)).mean()
    printed = {"E_d": c_d - 0.5 * dis + 0.3 * rec, "E_l": 0.2 * rec - c_l, "Dec": rec, "C_d": c_d}
    for part, loss in printed.items():
        ours, papers = (gradient(each, weights(method, part)) for each in (total, loss))
        torch.testing.assert_close(ours, papers, atol=1e-4, rtol=1e-3)


def test_alpha_rises_from_zero_over_its_share_of_the_run(method_with):
    method, batch = method_with(alpha=0.5, ramp=0.5, steps=1000)
    alphas = [
        method.losses(batch, method.encode(batch), method.ramp(n))["hiding s from d"][0]
        for n in (0, 249, 900)
    ]
    assert alphas == pytest.approx([0.001, 0.25, 0.5])


def test_a_spared_column_is_hidden_from_l_but_not_from_d(method_with):
    adversaries = method_with(spared="Colour")[0].adversaries
    assert (adversaries["s from d"].labels.columns, adversaries["s from l"].labels.columns) == (
        ["framed"],
        ["colour", "framed"],
    )


def test_the_losses_by_hand():
    labels = Labels({"a": [], "b": ["x", "y", "z"]})
    logits = torch.tensor([[3.0, 1, 1, 2], [1, 1, 1, 1]]).log()  # a: 3/4 and 1/2; b: 1/4, 1/4, 1/2 and thirds
    known = -(math.log(3 / 4) + math.log(1 / 2) + math.log(1 / 2)) / 2
    assert cross_entropy(logits, torch.tensor([[1, 2], [0, -1]]), labels) == pytest.approx(known)
    first = -math.log(3 / 16) / 2 - math.log(2) - math.log(1 / 32) / 3 - math.log(3)
    assert confusion(logits, labels) == pytest.approx(first / 2, abs=1e-6)


def test_balance_draws_a_rare_source_as_often_as_a_common_one(shapes, tiny_flf, method_with, monkeypatch):
    whole = studio.open_collection(shapes)
    lopsided = whole.select((whole.table["framed"] == 0) | (whole.table.index < 30))
    monkeypatch.setattr(studio, "open_collection", lambda source: lopsided, raising=False)
    for balance, share in ((False, 0.11), (True, 0.5)):
        batches = method_with(attributes="framed", balance=balance)[0].batches
        drawn = torch.cat([loaded(batches, turn)["s"] for turn in range(20)])
        assert drawn.float().mean() == pytest.approx(share, abs=0.06)


def test_erasure_leaves_no_correlation_and_is_leaces_formula():
    rng = np.random.default_rng(0)
    labels = np.eye(3)[rng.integers(3, size=500)]
    codes = rng.normal(size=(500, 6)) @ rng.normal(size=(6, 6)) + labels @ rng.normal(size=(3, 6)) + 5
    eraser = Eraser(6)
    eraser.fit(torch.tensor(codes), torch.tensor(labels))
    erased = eraser(torch.tensor(codes)).numpy()
    assert np.abs(np.cov(erased.T, labels.T)[:6, 6:]).max() < 1e-5

    values, axes = np.linalg.eigh(np.cov(codes.T))
    whitening = axes / np.sqrt(values) @ axes.T
    basis = np.linalg.svd(whitening @ np.cov(codes.T, labels.T)[:6, 6:])[0][:, :2]
    removed = np.linalg.inv(whitening) @ basis @ basis.T @ whitening
    np.testing.assert_allclose(erased, codes - (codes - codes.mean(axis=0)) @ removed.T, atol=1e-4)


def test_a_grey_models_reconstruction_loss_counts_one_channel_or_three(method_with):
    for once, channels in ((True, 1), (False, 3)):
        method, batch = method_with(grey=True, grey_loss_once=once)
        off_by_a_tenth = batch.images[:, :1] + 0.2  # of the range from -1 to 1
        assert method.reconstruction_loss(batch, off_by_a_tenth) == pytest.approx(channels * 2.56, rel=1e-4)
