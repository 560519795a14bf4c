"""Train the network that marks hair and skin, on masks that `head_labels` makes for CelebA's heads."""

from pathlib import Path
from typing import Annotated

import numpy as np
import torch
import torch.nn.functional as F
import typer

from studio.data.opening import open_collection
from studio.devices import placed
from studio.errors import NoFaceError
from studio.faces.face import load_face
from studio.loop.batches import batch_rows
from studio.loop.hardware import half_precision
from studio.models.head_parts import HAIR, HeadParts
from studio.models.network import to_tensor
from studio.recipes import head_labels
from studio.recipes.helper_training import descend, save_helper
from studio.training import augment
from studio.training.optimising import decay_groups

PHOTOS, HELD_OUT, STEPS, BATCH = 2000, 100, 1300, 16


def moved(images: torch.Tensor, parts: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """Turned, zoomed and shifted far, with mirrored edges, so that hair is found below the shoulders too."""
    turn, zoom = 0.2 * torch.randn(len(images)), torch.empty(len(images)).uniform_(0.65, 1.2)
    flip = torch.randint(2, (len(images),)) * 2 - 1
    across, down = 0.25 * torch.randn(2, len(images))
    cos, sin = zoom * turn.cos(), zoom * turn.sin()
    matrices = torch.stack([flip * cos, -sin, across, flip * sin, cos, down + 0.1], dim=1).view(-1, 2, 3)
    grid = F.affine_grid(matrices, list(images.shape), align_corners=False)
    both = F.grid_sample(
        torch.cat([images, parts], dim=1), grid, padding_mode="reflection", align_corners=False
    )
    tinted = both[:, :3] + 0.06 * torch.randn(len(images), 3, 1, 1)
    draws = (2 * torch.rand(len(images), 3) - 1) * torch.tensor([0.25, 0.35, 0.8])
    return augment.recoloured(tinted, draws), both[:, 3:]


def trained(images: np.ndarray, parts: np.ndarray, steps: int = STEPS) -> HeadParts:
    """`parts` is `(N, side, side, 3)`, from 0 to 255."""
    torch.manual_seed(0)
    cpu, network = torch.device("cpu"), HeadParts()
    network.trunk.load_imagenet(print)
    for early in ("conv1", "bn1", "layer1"):  # edges and colours need no more learning
        network.trunk.get_submodule(early).requires_grad_(False)
    placed(network, cpu)
    optimiser = torch.optim.AdamW(decay_groups(network, 0.05), fused=True)
    for step in range(steps):
        rows = batch_rows(len(images), BATCH, step, seed=0)
        inputs, wanted = moved(to_tensor(images[rows], cpu), to_tensor(parts[rows], cpu) / 2 + 0.5)
        with torch.autocast("cpu", torch.bfloat16, enabled=half_precision(cpu) == "bf16"):
            logits = network(inputs)
        loss = F.cross_entropy(logits.float().contiguous(), wanted)
        descend(optimiser, loss, 0.002, step, steps)
        if step % 200 == 0:
            print(f"step {step}: loss {loss.item():.3f}", flush=True)
    return network.eval()


@torch.no_grad()
def train_and_save(images: np.ndarray, coarse: np.ndarray, out: Path) -> None:
    parts = np.stack(
        [(255 * head_labels.snapped(*pair)).astype(np.uint8) for pair in zip(images, coarse, strict=True)]
    )
    with torch.enable_grad():
        network = trained(images[HELD_OUT:], parts[HELD_OUT:])
    save_helper(network, out)
    ours = network(to_tensor(images[:HELD_OUT], torch.device("cpu"))).argmax(dim=1).numpy() == HAIR
    theirs = parts[:HELD_OUT].argmax(axis=3) == HAIR
    print(f"Held-out overlap with the teacher's hair: {(ours & theirs).sum() / (ours | theirs).sum():.1%}")


def main(
    labels: Annotated[Path, typer.Argument(help="The labels.csv of CelebA's whole heads, at 128 pixels.")],
    out: Annotated[Path, typer.Option("-o", help="The folder to write.")],
) -> None:
    """Train the head-parts model. It needs transformers, and downloads DINOv2 and ResNet-18."""
    table = open_collection(labels).table.query("split == 'train'").sample(frac=1, random_state=0)
    faces, rows = [], []
    for row in table.itertuples():
        try:
            faces.append(load_face(row.path))
        except NoFaceError:
            continue
        rows.append(row)
        if len(rows) == PHOTOS:
            break
    images = np.stack([face.image for face in faces])
    sure = np.stack(
        [head_labels.sure_places(face.landmarks, row) for face, row in zip(faces, rows, strict=True)]
    )
    bald = np.array([row.bald for row in rows], bool)
    train_and_save(
        images, head_labels.patch_parts(images, head_labels.patch_features(images), sure, bald), out
    )


if __name__ == "__main__":
    typer.run(main)
