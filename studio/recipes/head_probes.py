"""Train the probes of hair, hands and microphones. The last two learn where from labels of whole photos."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import cv2
import numpy as np
import pandas as pd
import torch
import torch.nn.functional as F
import typer
from PIL import Image
from sklearn.linear_model import LogisticRegression
from torch import Tensor

from studio.data.opening import open_collection
from studio.models.hair_matte import CELL, MEANINGS, shipped_hair_matte
from studio.models.head_parts import HAIR
from studio.models.head_probes import KINDS, HeadProbes
from studio.models.network import to_tensor
from studio.recipes.hard_heads import hardened, sure_parts
from studio.recipes.helper_training import save_helper

HEADS, HARD_SHARE = 1200, 0.4  # for the hair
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
_LENIENCE = 0.9  # The cells at a thing's edge score below 0, as no label ever says that they are part of it.


def _meanings(image: np.ndarray) -> Tensor:
    """`(cells, MEANINGS)`."""
    return shipped_hair_matte(CPU).meanings(to_tensor(image[None], CPU))[0].flatten(1).T


def _enlarged(image: np.ndarray, side: int = SIDE) -> np.ndarray:
    return cv2.resize(image, (side, side), interpolation=cv2.INTER_CUBIC)


def hair_cells(table: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """The meanings of cells that are all hair or have none, and which of the two each is."""
    rng, meanings, labels = np.random.default_rng(0), [], []
    for row in table.itertuples():
        if (parts := sure_parts(image := np.asarray(Image.open(row.path)), row)) is None:
            continue
        if rng.random() < HARD_SHARE:
            image, parts = (_enlarged(each, 204) for each in hardened(image, parts, rng))
        else:
            image, parts = _enlarged(image), _enlarged(parts)
        cells = cv2.resize(parts, (len(image) // CELL,) * 2, interpolation=cv2.INTER_AREA).reshape(-1, 3)
        # The labels miss the nape and loose locks, so cells that are only partly hair teach nothing.
        hair = cells[:, HAIR]
        sure = (cells.sum(axis=1) > 0.9) & ((hair > 0.85) | (hair < 0.03)) & (rng.random(len(hair)) < 0.4)
        meanings.append(_meanings(image).numpy()[sure])
        labels.append(hair[sure] > 0.5)
    return np.concatenate(meanings), np.concatenate(labels)


def thing_probe(meanings: Tensor, showing: Tensor, others: Tensor, cells: int) -> tuple[Tensor, Tensor]:
    """A weight and a bias, by which some cells score high in the rows `showing`, and none in the `others`."""
    torch.manual_seed(0)
    weight, bias = torch.zeros(MEANINGS, requires_grad=True), torch.tensor(-2.0, requires_grad=True)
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


def thing_probes(meanings: Tensor, table: pd.DataFrame) -> Iterator[tuple[Tensor, Tensor]]:
    """`meanings` has a row for each of the `table`'s."""
    meanings = meanings - (mean := meanings.mean(dim=(0, 1)))
    for kind, cells, rounds in zip(KINDS[1:], CELLS, ROUNDS, strict=True):
        known = _numbers(table).isin(SEEDS[kind])
        showing, others = (torch.from_numpy(np.flatnonzero(each)) for each in (known, ~known))
        weight, bias = thing_probe(meanings, showing, others, cells)
        for count in rounds:
            showing = (meanings @ weight).topk(cells).values.mean(dim=1).topk(count).indices
            weight, bias = thing_probe(meanings, showing, others, cells)
        yield weight, bias + _LENIENCE - mean @ weight


def hair_probe(table: pd.DataFrame) -> tuple[Tensor, Tensor]:
    heads = table.sample(HEADS, weights=1 + table["wearing_hat"] + table["eyeglasses"], random_state=0)
    fitted = LogisticRegression(C=3e-4, max_iter=300).fit(*hair_cells(heads))
    return torch.tensor(fitted.coef_[0]), torch.tensor(fitted.intercept_[0])


def save_probes(probes: list[tuple[Tensor, Tensor]], out: Path) -> None:
    network, (weights, biases) = HeadProbes(), zip(*probes, strict=True)
    network.load_state_dict({"weight": torch.stack(weights), "bias": torch.stack(biases)})
    save_helper(network, out)


def _numbers(table: pd.DataFrame) -> pd.Series:
    return table["path"].map(lambda path: int(Path(path).stem))


def main(
    labels: Annotated[Path, typer.Argument(help="The labels.csv of CelebA's whole heads, at 128 pixels.")],
    out: Annotated[Path, typer.Option("-o", help="The folder to write.")],
) -> None:
    """Train the head-probes model."""
    table = open_collection(labels).table
    training = table.query("split == 'train'")
    seeds = training[_numbers(training).isin([number for each in SEEDS.values() for number in each])]
    some = pd.concat([training.sample(PHOTOS, random_state=0), seeds]).drop_duplicates("path")
    meanings = torch.stack([_meanings(_enlarged(np.asarray(Image.open(path)))) for path in some["path"]])
    save_probes([hair_probe(training), *thing_probes(meanings, some)], out)


if __name__ == "__main__":
    typer.run(main)
