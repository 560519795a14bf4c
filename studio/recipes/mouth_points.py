"""Train the network that checks the lips, on the landmarks that dlib's full model finds in CelebA's heads."""

from pathlib import Path
from typing import Annotated

import numpy as np
import pandas as pd
import torch
import typer

from studio.data.aligning import Preprocessing
from studio.data.opening import open_collection
from studio.data.preprocess import preprocess
from studio.devices import placed
from studio.faces.alignment import template
from studio.faces.shape import eye_span
from studio.models.mouth_points import CROP, HEAD, MIRRORED, MOUTH, MouthPoints
from studio.models.network import to_tensor
from studio.recipes.helper_training import descend, save_helper
from studio.training import augment
from studio.training.batch_warp import sample
from studio.training.optimising import decay_groups

STEPS, BATCH = 2600, 32
_SPAN = eye_span(template(HEAD, "head"))
_HARD = ["big_lips", "goatee", "mustache"]


def believable(table: pd.DataFrame, landmarks: np.ndarray) -> np.ndarray:
    """dlib slips too. CelebA says whose mouth is open, which gives most of those slips away."""
    gap = (landmarks[:, [67, 66, 65], 1] - landmarks[:, [61, 62, 63], 1]).mean(axis=1) / _SPAN
    return np.where(table["mouth_slightly_open"].astype(bool), gap > 0.03, gap < 0.03)


def chances(table: pd.DataFrame, heads: np.ndarray) -> np.ndarray:
    """Landmark models slip most on full lips, beards and dark skin, so those are drawn more often."""
    dark = heads[:, 50:58, 34:62].mean(axis=(1, 2, 3)) < 110
    weights = (1 + table[_HARD].to_numpy(float).sum(axis=1)) * (1 + 2 * dark)
    return weights / weights.sum()


def varied(heads: torch.Tensor, points: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """Crops that are moved, mirrored, lit from a side or grey, and the points in them."""
    count, side = len(heads), CROP[2]
    places = augment.jittered_places(count, CROP, 0.06, heads.device)
    flip = torch.rand(count) < 0.5
    places[flip], points[flip] = places[flip].flip(2), points[flip][:, MIRRORED]
    corner = places[:, :1, 0]
    axes = torch.stack([places[:, 0, 1], places[:, 1, 0]], dim=1) - corner
    gamma, slope = (0.35 * torch.randn(2, count, 1, 1, 1)).unbind()
    lit = (sample(heads, places) / 2 + 0.5) ** gamma.exp() * (slope * torch.linspace(-2, 2, side)).exp()
    draws = (2 * torch.rand(count, 3) - 1) * torch.tensor([0.15, 0.4, 0.6])
    draws[torch.rand(count) < 0.2, 2] = -1
    return augment.recoloured(2 * lit - 1, draws), (points - corner) @ axes.inverse()


def trained(heads: np.ndarray, points: np.ndarray, drawn: np.ndarray) -> MouthPoints:
    torch.manual_seed(0)
    cpu, network, rng = torch.device("cpu"), MouthPoints(), np.random.default_rng(0)
    network.trunk.load_imagenet(print)
    for early in ("conv1", "bn1"):
        network.trunk.get_submodule(early).requires_grad_(False)
    optimiser = torch.optim.AdamW(decay_groups(placed(network, cpu), 0.05), fused=True)
    for step in range(STEPS):
        rows = rng.choice(len(heads), BATCH, p=drawn)
        crops, wanted = varied(to_tensor(heads[rows], cpu), torch.tensor(points[rows], dtype=torch.float32))
        # An absolute error learns the median, so the teacher's remaining slips do not pull it.
        loss = ((network(crops) - wanted).abs() * torch.tensor([1, 2])).mean()
        descend(optimiser, loss, 0.004, step, STEPS)
        if step % 200 == 0:
            print(f"step {step}: loss {loss.item():.3f}", flush=True)
    return network.eval()


def main(
    labels: Annotated[Path, typer.Argument(help="The labels.csv of CelebA's whole heads.")],
    out: Annotated[Path, typer.Option("-o", help="The folder to write.")],
) -> None:
    """Train the mouth-points model. It needs dlib's full landmark model, and downloads ResNet-18."""
    data = preprocess(open_collection(labels), Preprocessing("head", HEAD))
    if not data.landmark_model.startswith("dlib-68"):
        raise typer.BadParameter("This learns from dlib's full model: run `studio models get landmarks`.")
    table, heads, landmarks = data.collection.table, data.images(), data.landmarks()
    kept, points = believable(table, landmarks), landmarks[:, MOUTH]
    train, test = (kept & (table["split"] == split).to_numpy() for split in ("train", "test"))
    network = trained(heads[train], points[train], chances(table[train], heads[train]))
    save_helper(network, out)
    error = np.linalg.norm(network.in_heads(heads[test]) - points[test], axis=2).mean() / _SPAN
    print(f"Trained on {train.sum():,}. On {test.sum():,} test heads, {error:.2%} of an eye span from dlib.")


if __name__ == "__main__":
    typer.run(main)
