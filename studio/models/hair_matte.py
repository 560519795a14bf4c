"""A network that tells hair from hats, clothes and dark grounds, by what DINOv2 knows of such things."""

from typing import NamedTuple, cast

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from studio.devices import laid_out
from studio.models.dino import PATCH, Dino
from studio.models.head_parts import shipped_head_parts
from studio.models.helpers import conv_block, shipped_helper
from studio.models.network import to_tensor
from studio.models.resnet import WIDTHS

CELL = 12  # pixels of the image to one of DINOv2's patches
SIDE_STEP = 24  # what must divide the sides of an image
BEYOND = 128  # the grey that stands for what lies past a photo's edge
_BLOCKS = (5, 8, 11)  # the early one knows where a thing ends, and the last what it is
MEANINGS = 384 * len(_BLOCKS)


class Evidence(NamedTuple):
    """What the frozen networks see in a batch of images."""

    images: Tensor
    edges: Tensor  # at a quarter of the size
    textures: Tensor  # at an eighth
    meanings: Tensor  # one for each cell


def _enlarged(features: Tensor, like: Tensor) -> Tensor:
    return F.interpolate(features, like.shape[2:], mode="bilinear")


class MatteDecoder(nn.Module):
    """The logits of `head_parts`' three parts: for each cell, and then for each pixel."""

    def __init__(self) -> None:
        super().__init__()
        self.read = nn.Sequential(
            nn.Dropout2d(0.15), nn.Conv2d(MEANINGS, 64, 1), nn.ReLU(), conv_block(64, 48)
        )
        self.coarse = nn.Conv2d(48, 3, 1)
        self.textures = nn.Sequential(nn.Dropout2d(0.2), nn.Conv2d(WIDTHS[1], 16, 1))
        self.edges = nn.Conv2d(WIDTHS[0], 16, 1)
        self.eighth = conv_block(48 + 16, 24)
        self.quarter = nn.Sequential(conv_block(24 + 16, 24), conv_block(24, 12))
        self.half_size = nn.Sequential(conv_block(12 + 4, 16), nn.Conv2d(16, 3 * 4, 1), nn.PixelShuffle(2))
        self.pixels = nn.Conv2d(3, 4, 4, 2, 1)

    def forward(self, seen: Evidence) -> tuple[Tensor, Tensor]:
        features = self.read(seen.meanings)
        coarse = self.coarse(features)
        for mix, finer in (
            (self.eighth, self.textures(seen.textures)),
            (self.quarter, self.edges(seen.edges)),
            (self.half_size, self.pixels(seen.images)),
        ):
            features = mix(torch.cat([_enlarged(features, finer), finer], dim=1))
        return coarse, features


class HairMatte(nn.Module):
    """In its images, the eyes are 25 to 45 px apart."""

    def __init__(self) -> None:
        super().__init__()
        self.dino, self.decoder = Dino(), MatteDecoder()

    def meanings(self, images: Tensor) -> Tensor:
        size = [side // CELL * PATCH for side in images.shape[2:]]
        levels = self.dino(F.interpolate(images, size, mode="bicubic"))
        return torch.cat([F.normalize(levels[each], dim=1) for each in _BLOCKS], dim=1) * 384**0.5

    def evidence(self, images: Tensor) -> Evidence:
        _, edges, textures, _ = shipped_head_parts(images.device).trunk(images)
        return Evidence(laid_out(images), edges, textures, laid_out(self.meanings(images)))


def shipped_hair_matte(device: torch.device) -> HairMatte:
    return cast(HairMatte, shipped_helper("hair-matte", HairMatte, device))


def hair_matte(images: np.ndarray, device: torch.device) -> tuple[Tensor, Tensor]:
    """For `(N, H, W, 3)` images: each pixel's probabilities of `head_parts`, and each cell's meanings."""
    network = shipped_hair_matte(device)
    seen = network.evidence(to_tensor(images, device))
    return network.decoder(seen)[1].float().softmax(dim=1), seen.meanings.float()
