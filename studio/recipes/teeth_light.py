"""Train the network that lights teeth, on CelebA's broad smiles."""

from pathlib import Path
from typing import Annotated

import numpy as np
import torch
import typer
from torch import Tensor

from studio.data.aligning import Preprocessing
from studio.data.collection import Collection
from studio.data.opening import open_collection
from studio.data.preprocess import preprocess
from studio.editing.mouth import mouth_gap, mouth_mask
from studio.faces.resample import Window
from studio.faces.shape import eye_span
from studio.models.teeth_light import PATCHES, SOFTENING, TeethLight, colours_at, patches
from studio.recipes.helper_training import descend, save_helper
from studio.recipes.other_light import in_another_light

STEPS, BATCH, HEAD = 6000, 96, 128
_BROAD = 0.09  # in eye spans: lips so far apart show teeth that no lip blurs into
_BY_MOUTH = 240  # the points of the first four patches


def smiles(heads: np.ndarray, landmarks: np.ndarray) -> Tensor:
    """`(N, 4, points)`: the colours and the places across the face of the patches, and last of the teeth."""
    made = []
    for head, points in zip(heads, landmarks, strict=True):
        if mouth_gap(points) < _BROAD:
            continue
        inside = head[mouth_mask(points, Window(0, 0, HEAD, HEAD)) > 0.9] / 255
        teeth = inside[inside[:, 1] >= np.quantile(inside[:, 1], 0.8)].mean(axis=0)
        places = patches(points).reshape(-1, 2)
        across = (places[:, 0] - points[62, 0]) / eye_span(points)
        made.append(np.column_stack([np.vstack([colours_at(head, places), across]), np.append(teeth, 0)]))
    return torch.tensor(np.array(made), dtype=torch.float32)


def _errors(network: TeethLight, batch: Tensor, relit: bool) -> Tensor:
    colours = batch[:, :3]
    if relit:
        # Old prints have casts that no lamp gives, and those are where a wrong tint is noticed.
        cast = torch.randn(2, len(batch), 3, 1) * (torch.rand(len(batch), 1, 1) < 0.25)
        colours = in_another_light(colours ** (0.12 * cast[0]).exp() * (0.1 * cast[1]).exp(), batch[:, 3])
    return network(colours[..., :-1].unflatten(2, (PATCHES, -1))) - (colours[..., -1] + SOFTENING).log()


def trained(made: Tensor, steps: int = STEPS) -> TeethLight:
    torch.manual_seed(0)
    network = TeethLight()
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.1, fused=True)
    # Dark skin is rare in CelebA, and would be taken for a dim light.
    chances = (made[:, 1, :_BY_MOUTH].mean(dim=1) + 0.1) ** -2
    for step in range(steps):
        errors = _errors(network, made[torch.multinomial(chances, BATCH, replacement=True)], relit=True)
        # A wrong hue is noticed sooner than a wrong brightness.
        loss = errors.abs().mean() + 3 * (errors - errors.mean(dim=1, keepdim=True)).abs().mean()
        descend(optimiser, loss, 0.002, step, steps)
    return network.eval()


def _smiles_of(collection: Collection, split: str) -> Tensor:
    table = collection.table
    chosen = (table["split"] == split) & (table["smiling"] == 1) & (table["mouth_slightly_open"] == 1)
    data = preprocess(collection.select(chosen), Preprocessing("head", HEAD))
    return smiles(data.images(), data.landmarks())


@torch.no_grad()
def report_and_save(network: TeethLight, held_out: Tensor, out: Path) -> None:
    save_helper(network, out)
    # The plainest rule makes teeth a fixed multiple of the skin's colour.
    ratios = ((held_out[:, :3, -1] + SOFTENING) / (held_out[:, :3, :_BY_MOUTH].mean(dim=2) + SOFTENING)).log()
    errors = _errors(network, held_out, relit=False), ratios - ratios.median(dim=0).values
    own, plain = (each.abs().mean() for each in errors)
    print(f"{len(held_out)} smiles: off by {own:.1%}; a multiple of the skin, by {plain:.1%}")


def main(
    labels: Annotated[Path, typer.Argument(help="The labels.csv of CelebA's whole heads, at 128 pixels.")],
    out: Annotated[Path, typer.Option("-o", help="The folder to write.")],
) -> None:
    """Train the teeth-light model."""
    collection = open_collection(labels)
    report_and_save(trained(_smiles_of(collection, "train")), _smiles_of(collection, "test"), out)


if __name__ == "__main__":
    typer.run(main)
