"""A network that turns a rough mask of the hair into each pixel's share of hair, down to thin locks."""

from itertools import pairwise
from typing import cast

import cv2
import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from studio.devices import laid_out
from studio.faces.masks import spread_out
from studio.models.helpers import conv_block, shipped_helper

ROUGH_HEAD = 160  # the size of a head in the rough masks, in pixels
HEAD_SIZES = (240, 440)  # the least and the most at which it learnt
_WIDTHS = (16, 24, 40, 56, 64)
_NEAR = 12  # pixels of a rough mask
_SOFTENING = 0.05  # keeps ratios tame near black


def rough_guide(pixels: np.ndarray, hair: np.ndarray, skin: np.ndarray) -> np.ndarray:
    """`(H, W, 9)`, from 0 to 1, for an RGB head and its rough masks.

    It has the colours of the nearest hair and of the nearest other thing, the masks, and how near hair is.
    """
    sides = (spread_out(pixels / 255, cv2.erode(each, np.ones((3, 3))) ** 6) for each in (hair, 1 - hair))
    away = cv2.distanceTransform((hair < 0.5).astype(np.uint8), cv2.DIST_L2, 5).clip(max=ROUGH_HEAD)
    return np.dstack([*sides, hair, skin, np.exp(-away / _NEAR)]).astype(np.float32)


class HairEdges(nn.Module):
    """A U-Net for matting, which gives the colours too, as in Forte and Pitié (2020)."""

    def __init__(self) -> None:
        super().__init__()
        self.first = conv_block(16, _WIDTHS[0])
        pairs = list(pairwise(_WIDTHS))
        self.down = nn.ModuleList(nn.Sequential(conv_block(a, b, 2), conv_block(b, b)) for a, b in pairs)
        self.narrow = nn.ModuleList(nn.Conv2d(b, a, 1) for a, b in pairs[::-1])
        self.up = nn.ModuleList(conv_block(a, a) for a, _ in pairs[::-1])
        self.out = nn.Conv2d(_WIDTHS[0], 4, 1)

    def forward(self, images: Tensor, guides: Tensor) -> tuple[Tensor, Tensor]:
        """The logits of the shares of hair, and the hair's colour less that of what lies behind it."""
        inside, outside, hair, skin, near = guides.split([3, 3, 1, 1, 1], dim=1)
        own, of_hair, of_other = ((each + _SOFTENING).log() for each in (images, inside, outside))
        level, between = own.mean(dim=1, keepdim=True), inside - outside
        contrast = between.square().sum(dim=1, keepdim=True)
        mixture = ((images - outside) * between).sum(dim=1, keepdim=True) / (contrast + 0.01)
        fine = level - F.avg_pool2d(level, 5, 1, 2, count_include_pad=False)
        seen = [_opponent(own - of_hair), _opponent(own - of_other), _opponent(own) + 0.5, (8 * fine).tanh()]
        seen += [
            2 * mixture.clamp(-0.5, 1.5),
            (0.1 + contrast).log(),
            3 * hair,
            skin,
            own.exp().mean(1, True),
        ]
        features = self.first(laid_out(torch.cat([*seen, 4 * near], dim=1)))
        levels = [features, *(features := down(features) for down in self.down)]
        for narrow, up, finer in zip(self.narrow, self.up, levels[-2::-1], strict=True):
            features = up(finer + F.interpolate(narrow(features), finer.shape[2:], mode="bilinear"))
        logits, apart = self.out(features).split([1, 3], dim=1)
        return 2 * logits + 3 * hair + 3 * near - 4.5, between + 0.2 * apart


def _opponent(logs: Tensor) -> Tensor:
    """Brightness and two hues, of which the hues vary far less."""
    red, green, blue = logs.split(1, dim=1)
    return torch.cat([(red + green + blue) / 2.5, 4 * (red - green), 4 * (green - blue)], dim=1)


def hair_edges(pixels: np.ndarray, guide: np.ndarray, device: torch.device) -> np.ndarray:
    """`(H, W, 4)`: the share of hair, and then the levels of RGB by which it differs from what is behind."""
    network = cast(HairEdges, shipped_helper("hair-edges", HairEdges, device))
    images, guides = (torch.from_numpy(each).to(device).permute(2, 0, 1)[None] for each in (pixels, guide))
    logits, apart = network(images / 255, guides)
    return torch.cat([logits.sigmoid(), 255 * apart], dim=1)[0].permute(1, 2, 0).float().cpu().numpy()
