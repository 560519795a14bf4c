"""Train the network that lights hair, on CelebA's heads with their hair hidden."""

from pathlib import Path
from typing import Annotated, NamedTuple

import numpy as np
import pandas as pd
import torch
import torch.nn.functional as F
import typer
from PIL import Image
from torch import Tensor

from studio.data.opening import open_collection
from studio.devices import placed
from studio.editing.colours import LUMINANCE
from studio.faces.masks import blurred
from studio.models.hair_light import KINDS, LIGHT_SHARE, SIDE, TONES, HairLight, normal_scores, without_hair
from studio.models.head_parts import HAIR, SKIN, head_parts
from studio.recipes.helper_training import descend, save_helper
from studio.recipes.other_light import in_another_light
from studio.training.optimising import decay_groups

STEPS, BATCH, PIXELS = 8000, 32, 512
CPU = torch.device("cpu")


class Heads(NamedTuple):
    pictures: Tensor  # from `without_hair`
    places: Tensor  # of some pixels of the hair, from -1 to 1
    colours: Tensor  # of those pixels
    tones: Tensor
    kinds: Tensor


def heads(table: pd.DataFrame) -> Heads:
    rng, made = np.random.default_rng(0), []
    for row in table[table["hair_colour"].isin(KINDS) & (table["wearing_hat"].astype(int) == 0)].itertuples():
        image = np.asarray(Image.open(row.path))
        hair, skin = head_parts(image[None], CPU)[0, [HAIR, SKIN]].numpy()
        if len(found := np.argwhere(hair > 0.8)) < 500:
            continue
        level, weights, side = np.log(image @ LUMINANCE + 20), hair**4, len(image)
        light = blurred(level * weights, side / 12) / (blurred(weights, side / 12) + 1e-6)
        tones, chosen = normal_scores(level - (1 - LIGHT_SHARE) * light, hair), rng.choice(found, PIXELS)
        places = ((chosen[:, ::-1] + 0.5) / side * 2 - 1).astype(np.float32)
        kind = KINDS.index(row.hair_colour)
        made.append((without_hair(image, hair, skin), places, image[*chosen.T].T, tones[*chosen.T], kind))
    return Heads(*(torch.from_numpy(np.stack(each)) for each in zip(*made, strict=True)))


def _errors(network: HairLight, batch: Heads, relit: bool, blind: bool = False) -> Tensor:
    """`(N, 3, pixels)`: the colour that the network gives each pixel, less its true colour.

    A `blind` network is shown another photo than the one that it is scored on.
    """
    images, masks = (batch.pictures / 255).split(3, dim=1)
    pixels, places = torch.cat([images.flatten(2), batch.colours / 255], dim=2), batch.places[:, None]
    if relit:
        xs = torch.linspace(-1, 1, SIDE).repeat(len(images), SIDE)
        pixels = in_another_light(pixels, torch.cat([xs, batch.places[..., 0]], dim=1))
    pictures = torch.cat([pixels[..., :-PIXELS].reshape(images.shape), masks], dim=1)
    curves = network(pictures.roll(1, 0) if blind else pictures)[range(len(images)), batch.kinds]
    curves = F.grid_sample(curves.flatten(1, 2), places, padding_mode="border", align_corners=False)
    away = (batch.tones.clamp(TONES[0], TONES[-1])[:, None] - torch.tensor(TONES)[:, None]).abs()
    shares = (1 - away / (TONES[1] - TONES[0])).clamp(min=0)
    given = (curves.reshape(len(images), len(TONES), 3, -1) * shares[:, :, None]).sum(dim=1)
    return given - pixels[..., -PIXELS:]


def trained(made: Heads, steps: int = STEPS) -> HairLight:
    torch.manual_seed(0)
    network = placed(HairLight(), CPU)
    optimiser = torch.optim.AdamW(decay_groups(network, 0.1), fused=True)
    # Grey hair is rare, and fair hair is the hardest.
    chances = made.kinds.bincount()[made.kinds] ** -0.6 * (1 + 0.7 * (made.kinds == KINDS.index("blond")))
    for step in range(steps):
        rows = torch.multinomial(chances, BATCH)
        batch = Heads(*(each[rows] for each in made))
        if torch.rand(()) < 0.5:
            batch = batch._replace(
                pictures=batch.pictures.flip(3), places=batch.places * torch.tensor([-1, 1])
            )
        errors = _errors(network, batch, relit=True)
        # A wrong hue is noticed sooner than a wrong brightness.
        loss = errors.abs().mean() + 2 * (errors - errors.mean(dim=1, keepdim=True)).abs().mean()
        descend(optimiser, loss, 0.003, step, steps)
        if step % 500 == 0:
            print(f"step {step}: loss {loss.item():.3f}", flush=True)
    return network.eval()


@torch.no_grad()
def report_and_save(network: HairLight, held_out: Heads, out: Path) -> None:
    save_helper(network, out, halved=(2, 4))
    for relit in (False, True):
        torch.manual_seed(0)
        own, other = (255 * _errors(network, held_out, relit, blind).abs().mean() for blind in (False, True))
        print(f"{len(held_out.kinds)} heads, {relit=}: off by {own:.1f} levels; blind, {other:.1f}")


def main(
    labels: Annotated[Path, typer.Argument(help="The labels.csv of CelebA's whole heads, at 128 pixels.")],
    out: Annotated[Path, typer.Option("-o", help="The folder to write.")],
) -> None:
    """Train the hair-light model."""
    table = open_collection(labels).table
    network = trained(heads(table.query("split == 'train'")))
    report_and_save(network, heads(table.query("split == 'test'")), out)


if __name__ == "__main__":
    typer.run(main)
