"""Train the network that finishes lightened hair, against a critic that has seen CelebA's real fair hair."""

from pathlib import Path
from typing import Annotated

import cv2
import numpy as np
import pandas as pd
import torch
import torch.nn.functional as F
import typer
from PIL import Image
from torch import Tensor, nn
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from studio.data.opening import open_collection
from studio.devices import laid_out, placed
from studio.editing.finish import unfinished
from studio.editing.photo_editor import PhotoEditor
from studio.errors import StudioError
from studio.faces.face import load_face
from studio.models.checkpoint import load_checkpoint
from studio.models.hair_finish import AXES, COLOURS, HEAD, SOFTENING, HairFinish, gains, tone
from studio.models.head_parts import HAIR, head_parts
from studio.models.resnet import WIDTHS, ResNet
from studio.recipes.helper_training import save_helper

DARK, REAL, STEPS, BATCH = {"blond": 1300, "gray": 800}, 2600, 3000, 8
CPU = torch.device("cpu")
_CROP = 80  # of what the critic sees
_HEAD_START = 120  # steps in which only the critic learns
# Real heads differ along the `AXES`. Dyed ones are made to as well, or the network would have to see to that.
_VARIETY = (0.12, 0.16, 0.1)
_RESTRAINT = 1.0  # the weight of the gain's square in the loss


def shrunk(*layers: np.ndarray) -> Tensor:
    """`(channels, HEAD, HEAD)` `uint8`."""
    small = np.dstack([cv2.resize(each, (HEAD, HEAD), interpolation=cv2.INTER_AREA) for each in layers])
    return torch.from_numpy(small).permute(2, 0, 1)


def dyed_heads(table: pd.DataFrame, kind: str) -> Tensor:
    """Dark heads made this colour, the same as they were, and their hair."""
    model, made = load_checkpoint("flf-portraits", CPU), []
    for path in table[table["hair_colour"].isin(["black", "brown"])].sample(DARK[kind], random_state=0)[
        "path"
    ]:
        try:
            editor = PhotoEditor(model, face := load_face(path, fast=True))
        except StudioError:
            continue
        image, hair, window = face.image.copy(), np.zeros_like(face.image[..., 0]), editor.mattes.window
        image[window.slices] = unfinished(editor.subject, editor.before.hair_colour, kind).round()
        hair[window.slices] = 255 * editor.mattes.hair
        if hair.mean() > 12:
            made.append(shrunk(image, face.image, hair))
    return torch.stack(made)


def real_heads(table: pd.DataFrame, kind: str) -> tuple[Tensor, Tensor]:
    """Heads with their hair, and how often each is to be drawn. Few men are blond, and few women grey."""
    table = table[table["hair_colour"] == kind]
    table = table.assign(rare=table["male"] != table["male"].median())
    table = table.sort_values("rare", ascending=False, kind="stable")[:REAL]
    images = (np.asarray(Image.open(path)) for path in table["path"])
    heads = [shrunk(each, (255 * head_parts(each[None], CPU)[0, HAIR]).byte().numpy()) for each in images]
    return torch.stack(heads), torch.tensor(1 + 3 * table["rare"].to_numpy(float))


def _layer(before: int, after: int, stride: int) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(before, after, 2 + stride, stride, 1), nn.GroupNorm(1, after), nn.LeakyReLU(0.2)
    )


class Critic(nn.Module):
    """Judges patches, by their pixels at two scales and by ImageNet's features, as Sauer et al. (2021) do."""

    def __init__(self) -> None:
        super().__init__()
        self.resnet = ResNet(stages=2).load_imagenet(print).eval().requires_grad_(False)
        self.stem = nn.Sequential(nn.Conv2d(3, 32, 4, 2, 1), nn.LeakyReLU(0.2), _layer(32, 64, 2))
        self.fine = nn.Sequential(_layer(64, 32, 1), nn.Conv2d(32, 1, 1))
        self.broad = nn.Sequential(_layer(64, 96, 2), _layer(96, 96, 1), nn.Conv2d(96, 1, 1))
        self.learnt = nn.Sequential(
            nn.Conv2d(WIDTHS[1], 64, 1),
            nn.GroupNorm(1, 64),
            nn.LeakyReLU(0.2),
            _layer(64, 64, 1),
            nn.Conv2d(64, 1, 1),
        )

    def forward(self, images: Tensor) -> list[Tensor]:
        images = (
            images
            * (0.08 * torch.randn(len(images), 1, 1, 1) + 0.02 * torch.randn(len(images), 3, 1, 1)).exp()
        )
        images = laid_out(images + 0.012 * torch.randn_like(images))
        grey = images.mean(dim=1, keepdim=True)
        # Hair's hues differ little, so they are enlarged.
        features = self.stem(6 * grey - 3 + 14 * (images - grey))
        return [self.fine(features), self.broad(features), self.learnt(self.resnet(2 * images - 1)[-1])]


def _doubt(verdicts: list[Tensor], sign: int, hair: Tensor) -> Tensor:
    """The logistic loss on the hair, if it is real (1) or not (-1)."""
    weights = [F.adaptive_avg_pool2d(hair, each.shape[2]) ** 2 for each in verdicts]
    losses = [
        (F.softplus(-sign * each) * w).sum() / w.sum() for each, w in zip(verdicts, weights, strict=True)
    ]
    return torch.stack(losses).mean()


def trained(dyed: Tensor, real: Tensor, chances: Tensor, steps: int = STEPS) -> nn.Module:
    torch.manual_seed(0)
    network, critic = placed(HairFinish(), CPU), placed(Critic(), CPU)
    average = AveragedModel(network, multi_avg_fn=get_ema_multi_avg_fn(0.998))
    own, critics = list(network.parameters()), [each for each in critic.parameters() if each.requires_grad]
    optimisers = torch.optim.Adam(own, 3e-4, (0.0, 0.99)), torch.optim.Adam(critics, 5e-4, (0.5, 0.99))
    for step in range(steps):
        batch = (
            torch.cat([dyed[torch.randint(len(dyed), (BATCH,))], real[chances.multinomial(BATCH)]], dim=1)
            / 255
        )
        image, dark, hair, fair, fair_hair = (batch.flip(3) if step % 2 else batch).split(
            [3, 3, 1, 3, 1], dim=1
        )
        gain = gains(F.interpolate(network(image, dark, hair), HEAD, mode="bilinear"), tone(image))
        variety = torch.randn(BATCH, 3, 1, 1) * torch.tensor(_VARIETY)[:, None, None]
        gain, variety = (
            torch.einsum("nahw,ac->nchw", each, torch.tensor(AXES)) * hair for each in (gain, variety)
        )
        finished = ((image + SOFTENING) * (gain + variety).exp() - SOFTENING).clamp(0, 1)
        crop = (..., *(slice(at, at + _CROP) for at in torch.randint(HEAD - _CROP + 1, (2,)).tolist()))
        verdicts = critic(finished[crop])
        missed = _doubt(verdicts, -1, hair[crop]) + _doubt(critic(fair[crop]), 1, fair_hair[crop])
        size = gain.square().mean(dim=1).sum() / hair.sum()
        (_doubt(verdicts, 1, hair[crop]) + _RESTRAINT * size).backward(inputs=own, retain_graph=True)
        missed.backward(inputs=critics)
        for optimiser in optimisers:
            if step >= _HEAD_START or optimiser is optimisers[1]:
                optimiser.step()
            optimiser.zero_grad()
        average.update_parameters(network)
        if step % 200 == 0:
            print(
                f"step {step}: the critic's loss {missed.item():.2f}, gain {size.sqrt().item():.2f}",
                flush=True,
            )
    return average.module


def main(
    labels: Annotated[Path, typer.Argument(help="The labels.csv of CelebA's whole heads, at 128 pixels.")],
    out: Annotated[Path, typer.Option("-o", help="The folder to write.")],
) -> None:
    """Train the hair-finish model. It downloads ResNet-18."""
    table = open_collection(labels).table.query("split == 'train' and wearing_hat == 0 and bald == 0")
    networks = {kind: trained(dyed_heads(table, kind), *real_heads(table, kind)) for kind in COLOURS}
    save_helper(nn.ModuleDict(networks), out)


if __name__ == "__main__":
    typer.run(main)
