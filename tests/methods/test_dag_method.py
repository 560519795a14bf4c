from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics.pairwise import cosine_similarity

import studio
from studio.data.aligning import Preprocessing
from studio.data.collection import class_numbers
from studio.data.preprocess import preprocess
from studio.faces.resample import Window
from studio.faces.shape_model import shape_model
from studio.faces.swap import FaceWarp
from studio.loop.hardware import start_accelerator
from studio.loop.step import as_tensors
from studio.methods.dag import losses
from studio.methods.dag.batches import DagBatches
from studio.methods.dag.donors import nearest_donors
from studio.methods.dag.settings import DagSettings
from studio.methods.dag.trainer import DagTrainer
from studio.training.batch_warp import spline_offsets
from studio.training.presets import read_preset


@pytest.fixture(scope="module")
def gallery():
    return preprocess(studio.open_collection(), Preprocessing("face", 64))


def loaded(batches, turn=0):
    return as_tensors(batches.load(turn, np.random.default_rng(turn)), torch.device("cpu"))


def test_the_losses_are_equations_3_and_4():
    face, donor, warped = torch.tensor([[[2.0, 0]], [[0.6, 0.8]], [[4, 3]]])
    assert losses.geometry_loss(face, donor, warped, torch.tensor(0.25)) == pytest.approx(-0.8 + (0.6 - 0.25))
    assert losses.geometry_loss(face, donor, warped, torch.tensor(0.7)) == pytest.approx(-0.8)
    assert losses.appearance_loss(donor, warped) == pytest.approx(-0.96)


def test_phi_is_the_distance_over_the_size():
    square = torch.tensor([[[0.0, 0], [2, 0], [2, 2], [0, 2]]])
    moved = square.clone()
    moved[0, 0] += torch.tensor([0.3, 0.4])
    assert losses.landmark_disparity(square, moved).item() == pytest.approx(0.5 / 8**0.5)


def test_the_shape_loss_prefers_codes_that_hold_shape_alone(gallery):
    shapes = torch.from_numpy(gallery.landmarks())
    pixels = torch.from_numpy(gallery.images(slice(None))).flatten(1).float()
    assert losses.shape_loss(shapes.flatten(1), shapes) < losses.shape_loss(pixels, shapes) / 2


@given(st.integers(0, 10**6))
def test_the_donor_is_the_stranger_with_the_smallest_largest_difference(seed):
    rng = np.random.default_rng(seed)
    people, shapes = np.sort(np.append(rng.integers(4, size=10), [0, 1])), rng.random((12, 68, 2))
    apart = np.abs(shapes[:, None] - shapes).max(axis=(2, 3))
    expected = np.where(people[:, None] == people, np.inf, apart).argmin(axis=1)
    assert (
        nearest_donors(np.arange(12), torch.tensor(shapes), people, 1000, rng).tolist() == expected.tolist()
    )


def test_the_batched_warp_is_the_spline_of_a_single_swap(gallery):
    source, target = gallery.landmarks(np.arange(8)), gallery.landmarks(np.arange(20, 28))
    pixels = np.stack(np.meshgrid(np.arange(64), np.arange(64)), axis=2).astype(np.float32)
    offsets = spline_offsets(*map(torch.tensor, (source, target, np.stack([pixels] * 8)))).numpy()
    for batched, *shapes in zip(offsets, source, target, strict=True):
        single = FaceWarp(*shapes).offsets(Window(0, 0, 64, 64)).reshape(-1, 2)
        assert np.abs(batched.reshape(-1, 2) - single).mean() < 0.05 < np.abs(single).mean()


def batch(gallery, **changes):
    plain = {
        "crop": [0, 0, 64],
        "jitter": 0,
        "colour_jitter": 0,
        "erase": 0,
        "batch_size": 6,
        "candidates": 1,
    }
    settings = replace(DagSettings(**read_preset("small", "dag")), **plain, **changes)
    people = class_numbers(gallery.collection.table["person"])
    batches = DagBatches(gallery, people, settings, torch.device("cpu"))
    return batches.augmented(loaded(batches))


def test_a_batch_holds_donors_warped_to_the_shapes_of_other_people(gallery):
    images, shapes, labels = batch(gallery, warped_share=1)
    assert (len(images), len(labels)) == (18, 12)  # the warped have no label, and so no identity loss
    assert (labels[:6] != labels[6:]).all()
    pixels, shapes = ((images + 1) / 2).permute(0, 2, 3, 1).numpy(), shapes.numpy()
    for own, donor, warped in np.arange(18).reshape(3, 6).T:
        expected = FaceWarp(shapes[donor], shapes[own]).apply(pixels[donor])
        assert np.abs(pixels[warped] - expected).mean() < np.abs(pixels[donor] - expected).mean() / 4


def test_the_baseline_sees_as_many_real_faces_and_no_warp(gallery):
    images, _, labels = batch(gallery, baseline=True)
    assert len(images) == len(labels) == 12


def step_with(gallery, **changes):
    small = {"widths": [4, 4, 4, 4], "batch_size": 6, "dropout": 0, "batch_norm": False}
    settings = DagSettings(**read_preset("small", "dag") | small | changes)
    trainer = DagTrainer(gallery.collection, settings, None)
    trainer.split(gallery, lambda message: None)
    return trainer.build(None, start_accelerator("cpu", mixed_precision=False))


def test_each_loss_takes_the_rows_that_the_paper_names(gallery):
    step = step_with(gallery, warped_share=0.5)  # rows 0-5 are x, 6-8 donors, 9-11 other faces, 12-14 warped
    seen = {}
    step.networks["dag"].register_forward_hook(lambda module, inputs, codes: seen.update(codes))
    logged = step.step(0, loaded(step), lambda name, loss: None)

    def rows(loss, code):
        (gradient,) = torch.autograd.grad(logged[loss], seen[code], retain_graph=True, materialize_grads=True)
        return gradient.any(dim=1).nonzero().flatten().tolist()

    assert rows("identity loss", "identity") == list(range(12))
    assert rows("appearance loss", "appearance") == [6, 7, 8, 12, 13, 14]
    assert rows("appearance loss", "geometry") == rows("geometry loss", "appearance") == []
    assert rows("shape loss", "geometry") == list(range(15))
    step = step_with(gallery, warped_share=0.5, alpha=0)  # with no margin, the hinge holds every donor
    step.networks["dag"].register_forward_hook(lambda module, inputs, codes: seen.update(codes))
    logged = step.step(0, loaded(step), lambda name, loss: None)
    assert rows("geometry loss", "geometry") == [0, 1, 2, 6, 7, 8, 12, 13, 14]


def test_the_learning_rate_schedules(gallery):
    paper = step_with(gallery, schedule="epochs", learning_rate=0.1, batch_size=13)  # 104 images: 8 steps
    rates = [paper.learning_rate("dag", step) for step in (0, 39, 40, 80, 10**6)]
    assert rates == pytest.approx([0.1, 0.1, 0.09, 0.081, 1e-6])
    small = step_with(gallery, learning_rate=1.0, steps=1000)
    rates = [small.learning_rate("dag", step) for step in (0, 49, 524, 999)]
    assert rates == pytest.approx([0.01, 0.99, 0.5, 0], abs=0.002)


@pytest.mark.parametrize(("full_epochs", "least", "most"), [(True, 104, 104), (False, 65, 90)])
def test_how_many_images_an_epoch_shows_as_x(gallery, full_epochs, least, most):
    batches = step_with(gallery, batch_size=13, warped_share=1, mirror=False, full_epochs=full_epochs).batches
    shapes = torch.cat([loaded(batches, turn)["shapes"][:13] for turn in range(8)])
    assert least <= len(shapes.unique(dim=0)) <= most


def test_with_own_shape_a_warped_donor_keeps_its_expression_and_takes_the_faces_own_shape(gallery):
    step = step_with(gallery, own_shape=True, warped_share=1, batch_size=48, candidates=1)
    batch = loaded(step)
    faces, donors, warped = (shape_model().split(each.numpy()) for each in batch["shapes"].chunk(3))
    came_along = np.abs(warped.expression - donors.expression).mean(axis=0)
    assert (came_along < 0.15 * np.abs(faces.expression - donors.expression).mean(axis=0)).all()
    assert np.abs(warped.own - faces.own).mean() < 0.5 * np.abs(warped.own - donors.own).mean()
    assert np.allclose(batch["own_shapes"], warped.own, atol=1e-5)


def test_the_ranking_loss_is_a_soft_hinge_on_the_lead():
    face, donor, warped = torch.tensor([[[2.0, 0]], [[0.6, 0.8]], [[4, 3]]])
    expected = 0.15 * np.log1p(np.exp((0.96 - 0.8 + 0.1) / 0.15))
    assert losses.own_geometry_loss(face, donor, warped) == pytest.approx(expected, abs=1e-6)


def test_codes_that_minimise_the_direction_loss_have_their_targets_cosines():
    targets = torch.randn(6, 4, generator=torch.Generator().manual_seed(1))
    codes = torch.ones(6, 16, requires_grad=True)
    optimiser = torch.optim.SGD([codes], 30)
    for _ in range(200):
        optimiser.zero_grad()
        losses.direction_loss(codes, targets).backward()
        optimiser.step()
    assert np.allclose(cosine_similarity(codes.detach()), cosine_similarity(targets), atol=0.01)
