"""Train the network that takes makeup off an eye, on bare eyes that were made up at random."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated, NamedTuple

import cv2
import numpy as np
import torch
import torch.nn.functional as F
import typer
from numpy.random import Generator
from torch import Tensor

from studio.data.opening import open_collection
from studio.devices import placed
from studio.errors import StudioError
from studio.faces.face import Face, load_face
from studio.faces.masks import blurred
from studio.faces.shape import transform
from studio.models.bare_eyes import (
    CENTRE,
    HEIGHT,
    OUTLINES,
    WIDTH,
    BareEyes,
    eye_crop,
    seen,
    to_crops,
    usual_colour,
)
from studio.models.model import load_model
from studio.recipes.drawn_makeup import made_up, mottle
from studio.recipes.helper_training import descend, save_helper
from studio.recipes.london import london_photos

STEPS, BATCH, HEADS = 20000, 16, 2500
CPU = torch.device("cpu")
_MADE_UP = 0.45
_LEFT_BARE = 0.06  # the share of eyes that get no makeup, so that it learns to leave those alone


class Eye(NamedTuple):
    crop: np.ndarray
    outline: np.ndarray  # complex
    blur: float  # in the crop's pixels


def eyes_of(faces: Iterable[Face]) -> list[Eye]:
    return [
        Eye(
            eye_crop(face.image, matrix),
            transform(face.landmarks[outline], matrix) @ (1, 1j),
            0.5 * float(np.hypot(*matrix[0, :2])),
        )
        for face in faces
        for matrix, outline in zip(to_crops(face.landmarks), OUTLINES, strict=True)
    ]


def bare_faces(paths: Iterable[Path]) -> Iterator[Face]:
    """Those in which `flf-portraits` reads no makeup."""
    model = load_model("flf-portraits", device="cpu")
    for path in paths:
        try:
            face = load_face(path)
        except StudioError:
            continue
        if model.encode(face)["s"][0, model.attributes.index("makeup")] < _MADE_UP:
            yield face


def example(eye: Eye, rng: Generator) -> tuple[np.ndarray, np.ndarray]:
    """What the network sees, and the change that it should give."""
    turn = np.exp(rng.normal(0, 0.06)) * (
        np.diag([rng.uniform(0.8, 1.3), rng.uniform(0.9, 1.25)]) + rng.normal(0, 0.07, (2, 2))
    )
    centre = np.array([CENTRE.real, CENTRE.imag])
    matrix = np.column_stack([turn, centre + rng.normal(0, 1.2, 2) - turn @ centre])
    bare = cv2.warpAffine(
        eye.crop, matrix, (WIDTH, HEIGHT), None, cv2.INTER_CUBIC, cv2.BORDER_REFLECT
    ).astype(np.float32)
    outline = transform(np.column_stack([eye.outline.real, eye.outline.imag]), matrix)
    painted = bare if rng.random() < _LEFT_BARE else made_up(bare, outline @ (1, 1j), eye.blur, rng)
    cover, dye = blurred(_fringe(rng), eye.blur)[..., None], rng.uniform(0.05, 0.6) * usual_colour(bare)
    both = np.dstack([each + cover * (dye - each) for each in (painted, bare)])
    painted, bare = np.dsplit(_photographed(both, rng), 2)
    outline = outline + rng.normal(0, 0.7, outline.shape) + rng.normal(0, 0.7, 2)
    return seen(painted, outline), ((bare - painted) / usual_colour(painted)).transpose(2, 0, 1)


def _fringe(rng: Generator) -> np.ndarray:
    """Hair falls over some eyes, and must stay."""
    hair, middle, lean = np.zeros((HEIGHT, WIDTH), np.uint8), rng.uniform(-10, 70), rng.normal(0, 20)
    for _ in range(rng.integers(30) * (rng.random() < 0.25)):
        start, end = rng.normal(middle, 12), rng.uniform(10, 70 if middle < 15 else 36)
        strand = np.array([(start, 0), (start + 0.3 * lean, end / 2), (start + rng.normal(lean, 4), end)])
        level, thickness = (rng.uniform(120, 255),), int(rng.integers(1, 3))
        cv2.polylines(hair, [strand.astype(np.int32)], False, level, thickness, cv2.LINE_AA)
    return hair / np.float32(255)


def _photographed(both: np.ndarray, rng: Generator) -> np.ndarray:
    """Two RGB images, one behind the other, in the same random light and through the same random camera."""
    light = np.exp(rng.uniform(0, 0.2) * mottle(rng, both.shape, 48))[..., None] * np.tile(
        rng.normal(1, 0.05, 3), 2
    )
    level = both[..., 3:].mean() + 5
    both = level * rng.uniform(0.7, 1.3) * (light * both.clip(0) / level) ** np.exp(rng.normal(0.08, 0.2))
    grey = both.reshape(HEIGHT, WIDTH, 2, 3).mean(axis=3).repeat(3, axis=2)
    both = (grey + (both - grey) * rng.uniform(0.7, 1.8) * (rng.random() > 0.08)).astype(np.float32)
    both += rng.uniform(-0.8, 1.6) * (both - blurred(both, rng.uniform(0.6, 1.6)))
    return (both + rng.uniform(0, 3) * mottle(rng, both.shape, 1.3)[..., None]).clip(0, 255)


def batch(pools: list[list[Eye]], rng: Generator, size: int = BATCH) -> list[Tensor]:
    """As many from each pool."""
    drawn = (pools[at % len(pools)] for at in range(size))
    examples = [example(pool[rng.integers(len(pool))], rng) for pool in drawn]
    return [torch.tensor(np.stack(each), dtype=torch.float32) for each in zip(*examples, strict=True)]


def loss_of(error: Tensor) -> Tensor:
    """The slopes count too, or the edge of a liner would stay as a ghost. So does a faint, broad tint."""
    hue = F.avg_pool2d(error - error.mean(dim=1, keepdim=True), 2)
    return error.abs().mean() + 2 * hue.abs().mean() + sum(error.diff(dim=dim).abs().mean() for dim in (2, 3))


def trained(pools: list[list[Eye]], progress: Path, steps: int = STEPS) -> BareEyes:
    """It carries on from the file `progress`, if a stopped run left one."""
    torch.manual_seed(0)
    network, first = placed(BareEyes(), CPU), 0
    optimiser = torch.optim.Adam(network.parameters(), betas=(0.9, 0.99), fused=True)
    if progress.exists():
        first, weights, moments = torch.load(progress, weights_only=True)
        network.load_state_dict(weights)
        optimiser.load_state_dict(moments)
    for step in range(first, steps):
        crops, wanted = batch(pools, np.random.default_rng([0, step]))
        with torch.autocast("cpu", torch.bfloat16):
            change = network(crops)
        descend(optimiser, loss := loss_of(change.float() - wanted), 0.004, step, steps)
        if step % 500 == 0:
            torch.save((step + 1, network.state_dict(), optimiser.state_dict()), progress)
            print(f"step {step}: loss {loss.item():.4f} of {loss_of(wanted).item():.4f}", flush=True)
    return network.eval()


def pools_of(london: Path, labels: Path, split: str) -> list[list[Eye]]:
    """London's eyes are sharp, and CelebA's come in every light."""
    photos = (each.path for each in london_photos(london) if (int(each.person) % 8 == 0) == (split == "test"))
    table = open_collection(labels).table
    table = table[table["split"] == split].query("heavy_makeup + wearing_lipstick + eyeglasses + blurry == 0")
    return [eyes_of(bare_faces(paths)) for paths in (photos, table.groupby("male").head(HEADS // 2)["path"])]


def main(
    london: Annotated[Path, typer.Argument(help="The folder of the London Set.")],
    labels: Annotated[Path, typer.Argument(help="The labels.csv of CelebA's whole heads, at 128 pixels.")],
    out: Annotated[Path, typer.Option("-o", help="The folder to write.")],
) -> None:
    """Train the bare-eyes model."""
    cv2.setNumThreads(1)  # The crops are too small to share out.
    out.mkdir(parents=True, exist_ok=True)
    network = trained(pools := pools_of(london, labels, "train"), progress := out / "progress.pt")
    save_helper(network, out)
    progress.unlink()
    crops, wanted = batch(pools_of(london, labels, "test"), np.random.default_rng(1), 1000)
    with torch.no_grad():
        left = (network(crops) - wanted).abs().mean() / wanted.abs().mean()
    print(f"Trained on {[len(each) for each in pools]} eyes. On test eyes, {left:.0%} of the makeup is left.")


if __name__ == "__main__":
    typer.run(main)
