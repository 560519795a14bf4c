"""Train the network that finds the hair in everyday photos, on CelebA's heads made hard."""

from pathlib import Path
from typing import Annotated

import numpy as np
import pandas as pd
import torch
import torch.nn.functional as F
import typer
from huggingface_hub import hf_hub_download
from PIL import Image
from safetensors.torch import load_file
from torch import Tensor

from studio.data.opening import open_collection
from studio.devices import laid_out, placed
from studio.loop.batches import batch_rows
from studio.models.dino import DINO
from studio.models.hair_matte import CELL, Evidence, HairMatte, MatteDecoder
from studio.models.head_parts import HAIR, shipped_head_parts
from studio.models.network import to_tensor
from studio.recipes.hard_heads import hardened, sure_parts
from studio.recipes.helper_training import descend, save_helper
from studio.training.optimising import decay_groups

PHOTOS, HELD_OUT, STEPS, BATCH = 2000, 120, 2400, 8
CPU = torch.device("cpu")
Example = tuple[Tensor, ...]  # the evidence of one image, and then its parts


def with_dino() -> HairMatte:
    network = HairMatte()
    network.dino.take(load_file(hf_hub_download(DINO, "model.safetensors")))
    return placed(network, CPU).eval()


@torch.no_grad()
def examples(network: HairMatte, table: pd.DataFrame, count: int) -> list[Example]:
    """The frozen networks are slow, so each head is hardened and seen only once."""
    rng, made = np.random.default_rng(0), []
    rare = 2.0 * table["wearing_hat"] + 2.0 * table["bald"] + table["gray_hair"]
    for row in table.iloc[np.argsort(rng.exponential(1 / (1 + rare.to_numpy(float))))].itertuples():
        if (parts := sure_parts(image := np.asarray(Image.open(row.path)), row)) is None:
            continue
        image, parts = hardened(image, parts, rng)
        seen = network.evidence(to_tensor(image[None], CPU))
        made.append(tuple(each.half() for each in (*seen, torch.from_numpy(parts).permute(2, 0, 1)[None])))
        if len(made) == count:
            break
    return made


def _batch(chosen: list[Example]) -> tuple[Evidence, Tensor]:
    *seen, parts = (laid_out(torch.cat(each)).float() for each in zip(*chosen, strict=True))
    return Evidence(*seen), parts


def _loss(logits: Tensor, parts: Tensor) -> Tensor:
    """Zhang and Sabuncu's (2018) generalised cross-entropy, which shrugs wrong labels off."""
    return (parts * (1 - (0.2 * logits.contiguous().log_softmax(dim=1)).exp())).sum(dim=1).mean() / 0.2


def trained(made: list[Example], steps: int = STEPS) -> MatteDecoder:
    torch.manual_seed(0)
    decoder = placed(MatteDecoder(), CPU)
    optimiser = torch.optim.AdamW(decay_groups(decoder, 0.1), fused=True)
    for step in range(steps):
        seen, parts = _batch([made[row] for row in batch_rows(len(made), BATCH, step, seed=0)])
        coarse, fine = decoder(seen)
        loss = _loss(fine, parts) + 0.5 * _loss(coarse, F.avg_pool2d(parts, CELL))
        descend(optimiser, loss, 0.004, step, steps)
        if step % 200 == 0:
            print(f"step {step}: loss {loss.item():.3f}", flush=True)
    return decoder.eval()


@torch.no_grad()
def report_and_save(network: HairMatte, held_out: list[Example], out: Path) -> None:
    save_helper(network, out)
    seen, parts = _batch(held_out)
    known, true = parts.sum(dim=1) > 0.5, parts[:, HAIR] > 0.5
    for name, logits in (
        ("hair-matte", network.decoder(seen)[1]),
        ("head-parts", shipped_head_parts(CPU)(seen.images)),
    ):
        found = known & (logits.argmax(dim=1) == HAIR)
        print(f"{name}: {(found & true).sum() / (found | true).sum():.1%} overlap with the held-out hair")


def main(
    labels: Annotated[Path, typer.Argument(help="The labels.csv of CelebA's whole heads, at 128 pixels.")],
    out: Annotated[Path, typer.Option("-o", help="The folder to write.")],
) -> None:
    """Train the hair-matte model. It downloads DINOv2."""
    table, network = open_collection(labels).table, with_dino()
    network.decoder = trained(examples(network, table.query("split == 'train'"), PHOTOS))
    report_and_save(network, examples(network, table.query("split == 'test'"), HELD_OUT), out)


if __name__ == "__main__":
    typer.run(main)
