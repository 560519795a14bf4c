"""Train the probes that find what lies before a face. They learn where from labels of whole photos."""

from pathlib import Path
from typing import Annotated

import cv2
import numpy as np
import pandas as pd
import torch
import torch.nn.functional as F
import typer
from PIL import Image
from torch import Tensor

from studio.data.opening import open_collection
from studio.models.hair_matte import shipped_hair_matte
from studio.models.network import to_tensor
from studio.models.occluders import FEATURES, KINDS, Occluders
from studio.recipes.helper_training import save_helper

PHOTOS, STEPS, SIDE = 3200, 250, 144
CPU = torch.device("cpu")
# CelebA has no label for these, so a few of its training photos were model-labelled.
SEEDS = {
    "hand": (
        *(47816, 41901, 4102, 14072, 45998, 126571, 12225, 43983, 14553, 16430, 19178),
        *(7294, 18421, 14540, 23595, 1276, 18903, 11454, 18884, 41214, 19655),
    ),
    "microphone": (7055, 12507, 11005, 5338, 49616, 4381, 1469, 10843, 9024),
}
# For each kind: the cells that one covers, and how many of the likeliest photos count in each later round.
CELLS, ROUNDS = (10, 4), ((45, 80), (18, 30))


@torch.no_grad()
def meanings_of(table: pd.DataFrame) -> Tensor:
    """`(photos, cells, FEATURES)`."""
    network, found = shipped_hair_matte(CPU), []
    for path in table["path"]:
        image = cv2.resize(np.asarray(Image.open(path)), (SIDE, SIDE), interpolation=cv2.INTER_CUBIC)
        found.append(network.evidence(to_tensor(image[None], CPU)).meanings[0, -FEATURES:].flatten(1).T.half())
    return torch.stack(found).float()


def probe(meanings: Tensor, showing: Tensor, others: Tensor, cells: int) -> tuple[Tensor, Tensor]:
    """A weight and a bias, by which some cells score high in the rows `showing`, and none in the `others`."""
    torch.manual_seed(0)
    weight, bias = torch.zeros(FEATURES, requires_grad=True), torch.tensor(-2.0, requires_grad=True)
    optimiser, positives = torch.optim.Adam([weight, bias], 0.003), meanings[showing]
    for step in range(STEPS):
        # At first all cells count, or the probe would settle on whichever scored highest by chance.
        best = max(cells, int(meanings.shape[1] * (1 - step / 80)))
        negatives = meanings[others[torch.randint(len(others), (96,))]]
        yes, no = ((each @ weight + bias).topk(best).values for each in (positives, negatives))
        # This loss is bounded, since some of the others show one too.
        wrong = 4 * (1 - torch.sigmoid(-no.mean(dim=1)).sqrt()).mean()
        optimiser.zero_grad()
        (F.softplus(-yes).mean() + wrong + 0.05 * weight.square().sum()).backward()
        optimiser.step()
    return weight.detach(), bias.detach()


def trained(meanings: Tensor, table: pd.DataFrame) -> Occluders:
    network, mean, numbers = Occluders().requires_grad_(False), meanings.mean(dim=(0, 1)), _numbers(table)
    meanings = meanings - mean
    for row, (kind, cells, rounds) in enumerate(zip(KINDS, CELLS, ROUNDS, strict=True)):
        known = numbers.isin(SEEDS[kind])
        showing, others = (torch.from_numpy(np.flatnonzero(each)) for each in (known, ~known))
        weight, bias = probe(meanings, showing, others, cells)
        for count in rounds:
            showing = (meanings @ weight).topk(cells).values.mean(dim=1).topk(count).indices
            weight, bias = probe(meanings, showing, others, cells)
        network.weight[row], network.bias[row] = weight, bias - mean @ weight
    return network


def _numbers(table: pd.DataFrame) -> pd.Series:
    return table["path"].map(lambda path: int(Path(path).stem))


def main(
    labels: Annotated[Path, typer.Argument(help="The labels.csv of CelebA's whole heads, at 128 pixels.")],
    out: Annotated[Path, typer.Option("-o", help="The folder to write.")],
) -> None:
    """Train the occluders model."""
    table = open_collection(labels).table
    training = table.query("split == 'train'")
    seeds = training[_numbers(training).isin([number for each in SEEDS.values() for number in each])]
    training = pd.concat([training.sample(PHOTOS, random_state=0), seeds]).drop_duplicates("path")
    save_helper(trained(meanings_of(training), training), out)


if __name__ == "__main__":
    typer.run(main)
