"""A small network that marks the hair and the skin of a head, so that an edit can keep to them."""

from typing import cast

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from studio.models.helpers import shipped_helper
from studio.models.network import to_tensor
from studio.models.resnet import WIDTHS, ResNet

OTHER, HAIR, SKIN = range(3)  # skin is the whole face with the ears and the neck
_UP_WIDTHS = (64, 32, 16)


class HeadParts(nn.Module):
    """A U-Net on three stages of ResNet-18. 16 must divide the side, and the eyes be 25 to 45 px apart."""

    def __init__(self) -> None:
        super().__init__()
        self.trunk = ResNet(stages=3)
        skips, inputs = (WIDTHS[1], WIDTHS[0], WIDTHS[0]), (WIDTHS[2], *_UP_WIDTHS)
        self.narrow = nn.ModuleList(nn.Conv2d(*pair, 1) for pair in zip(inputs, _UP_WIDTHS, strict=False))
        self.skips = nn.ModuleList(nn.Conv2d(*pair, 1) for pair in zip(skips, _UP_WIDTHS, strict=True))
        self.mix = nn.ModuleList(
            nn.Sequential(nn.ReLU(), nn.Conv2d(width, width, 3, padding=1), nn.BatchNorm2d(width), nn.ReLU())
            for width in _UP_WIDTHS
        )
        self.out = nn.Sequential(nn.Conv2d(_UP_WIDTHS[-1], 3 * 4, 3, padding=1), nn.PixelShuffle(2))

    def forward(self, images: Tensor) -> Tensor:
        """The logits of the three parts, for each pixel."""
        *levels, features = self.trunk(images)
        for narrow, skip, mix, level in zip(self.narrow, self.skips, self.mix, levels[::-1], strict=True):
            features = mix(F.interpolate(narrow(features), scale_factor=2) + skip(level))
        return self.out(features)


def shipped_head_parts(device: torch.device) -> HeadParts:
    return cast(HeadParts, shipped_helper("head-parts", HeadParts, device))


def head_parts(images: np.ndarray, device: torch.device) -> Tensor:
    """`(N, 3, S, S)`: for each pixel of `(N, S, S, 3)` images, the probability of each part."""
    return shipped_head_parts(device)(to_tensor(images, device)).float().softmax(dim=1)
