"""Train the network that finds the hair's edge, on CelebA's heads under drawn hair."""

from collections import deque
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Annotated

import numpy as np
import pandas as pd
import torch
import torch.nn.functional as F
import typer
from PIL import Image
from torch import Tensor

from studio.data.opening import open_collection
from studio.devices import placed
from studio.faces.masks import blurred
from studio.models.hair_edges import HairEdges
from studio.models.head_parts import HAIR
from studio.recipes.hair_scenes import Scene, scene
from studio.recipes.hard_heads import sure_parts
from studio.recipes.helper_training import descend, save_helper
from studio.training.optimising import decay_groups

STEPS, BATCH, PATCH, HELD_OUT = 11000, 12, 96, 200
_POOL, _PATCHES = 4000, 12  # patches to draw from, and how many each scene adds
_CHANNELS = (3, 9, 1, 3)  # of a `Scene`
CPU = torch.device("cpu")


def scenes(table: pd.DataFrame, rng: np.random.Generator) -> Iterator[Scene]:
    """Without end. Fair hair is the hardest to tell from skin, so it comes more often."""
    table = table[(table["wearing_hat"] == 0) & (table["bald"] == 0)]
    chances = (1 + 1.0 * table["blond_hair"] + 4.0 * table["gray_hair"]).to_numpy(float)
    while True:
        row = table.iloc[rng.choice(len(table), p=chances / chances.sum())]
        parts = sure_parts(image := np.asarray(Image.open(row.path)), row)
        if parts is not None and (parts[..., HAIR] > 0.9).mean() > 0.03:
            yield scene(image, parts, rng)


def _patches(made: Scene, rng: np.random.Generator) -> Iterator[Tensor]:
    """Most lie on the hair's edge."""
    layers, share = torch.from_numpy(np.dstack(made)).permute(2, 0, 1).half(), blurred(made.share[..., 0], 6)
    chances = (share * (1 - share) + 0.006).ravel().cumsum(dtype=float)
    for centre in np.searchsorted(chances, rng.random(_PATCHES) * chances[-1]):
        corner = np.array(divmod(centre, len(share))) - rng.integers(PATCH // 4, 3 * PATCH // 4, 2)
        top, left = corner.clip(0, len(share) - PATCH)
        yield layers[:, top : top + PATCH, left : left + PATCH].clone()


def _loss(network: HairEdges, batch: Tensor) -> Tensor:
    images, guides, shares, hair = batch.float().split(_CHANNELS, dim=1)
    logits, apart = network(images, guides)
    found = logits.sigmoid()
    wrong, left = found - shares, found * (images + (1 - found) * apart) - hair
    # What counts is the error in hair that is dyed black, and in hair that is dyed fair.
    dyed = left.abs().mean() + (0.6 * wrong - left).abs().mean()
    strands = sum(wrong.diff(dim=axis).abs().mean() for axis in (2, 3))
    return F.binary_cross_entropy_with_logits(logits, shares) + 1.5 * dyed + 1.5 * strands


def trained(table: pd.DataFrame, steps: int = STEPS) -> HairEdges:
    torch.manual_seed(0)
    network, rng = placed(HairEdges(), CPU), np.random.default_rng(0)
    optimiser = torch.optim.AdamW(decay_groups(network, 0.02), fused=True)
    made, pool = scenes(table, rng), deque[Tensor](maxlen=_POOL)
    for step in range(steps):
        # A scene costs as much as a step.
        if step % 3 == 0 or len(pool) < _POOL / 4:
            pool.extend(_patches(next(made), rng))
        batch = torch.stack([pool[row] for row in rng.integers(len(pool), size=BATCH)])
        loss = _loss(network, batch.flip(3) if step % 2 else batch)
        descend(optimiser, loss, 0.005, step, steps)
        if step % 250 == 0:
            print(f"step {step}: loss {loss.item():.3f}", flush=True)
    return network.eval()


@torch.no_grad()
def report_and_save(network: HairEdges, table: pd.DataFrame, out: Path, count: int = HELD_OUT) -> None:
    save_helper(network, out)
    errors = []
    for made in islice(scenes(table, np.random.default_rng(1)), count):
        images, guides, shares, _ = (torch.from_numpy(each).permute(2, 0, 1)[None] for each in made)
        found = (network(images, guides)[0].sigmoid(), guides[:, 6:7])
        errors.append([float((each - shares).abs().sum() / shares.sum()) for each in found])
    own, rough = np.mean(errors, axis=0)
    print(f"{count} heads: wrong by {own:.1%} of the hair's area; the rough mask, by {rough:.1%}")


def main(
    labels: Annotated[Path, typer.Argument(help="The labels.csv of CelebA's whole heads, at 128 pixels.")],
    out: Annotated[Path, typer.Option("-o", help="The folder to write.")],
) -> None:
    """Train the hair-edges model."""
    table = open_collection(labels).table
    report_and_save(trained(table.query("split == 'train'")), table.query("split == 'test'"), out)


if __name__ == "__main__":
    typer.run(main)
