"""A network that makes hair which an edit has made blond or grey look like hair that is so."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from studio.devices import laid_out

HEAD = 96  # the size of a head in its pictures, in pixels
COLOURS = {"blond": (152, 122, 89), "gray": (121, 113, 106)}  # as an edit usually aims for each
SOFTENING = 0.04  # of white; keeps ratios tame near black
# The log gain of red, green and blue for a unit of brightness, of warmth and of pink.
AXES = ((1, 1, 1), (0.3, 0, -0.45), (0.15, -0.15, 0.15))


def _layer(before: int, after: int, stride: int = 1, reach: int = 1) -> nn.Sequential:
    convolution = nn.Conv2d(before, after, 3, stride, reach, reach, padding_mode="replicate")
    nn.init.kaiming_normal_(convolution.weight, 0.2)
    return nn.Sequential(convolution, nn.LeakyReLU(0.2))


def _doubled(features: Tensor) -> Tensor:
    return F.interpolate(features, scale_factor=2, mode="bilinear")


def _mean(values: Tensor, weights: Tensor) -> Tensor:
    return (values * weights).sum(dim=(2, 3), keepdim=True) / (weights.sum(dim=(2, 3), keepdim=True) + 0.1)


def tone(images: Tensor) -> Tensor:
    """The log brightness, which is about 0 in blond hair."""
    return (images.mean(dim=1, keepdim=True) + 2 * SOFTENING).log() + 0.65


class HairFinish(nn.Module):
    """A U-Net that gives each place a line from `tone` to gain, so that it serves a photo of any size."""

    def __init__(self) -> None:
        super().__init__()
        self.half_size, self.quarter = _layer(6, 20, 2), nn.Sequential(_layer(20, 40, 2), _layer(40, 40))
        self.eighth = nn.Sequential(_layer(40, 56, 2), _layer(56, 56, reach=2), _layer(56, 56))
        self.whole = nn.Sequential(nn.Conv2d(112, 56, 1), nn.LeakyReLU(0.2), nn.Conv2d(56, 56, 1))
        self.up = nn.ModuleList([_layer(56, 40), _layer(40, 20), _layer(20, 20)])
        self.brightness, self.hue = nn.Conv2d(20, 2, 1), nn.Conv2d(56, 2, 1, bias=False)
        self.usual_hue = nn.Parameter(torch.zeros(4, 1, 1))
        for each in (*self.brightness.parameters(), *self.hue.parameters()):
            nn.init.zeros_(each)

    def forward(self, dyed: Tensor, own: Tensor, hair: Tensor) -> Tensor:
        """`(N, 6, S / 2, S / 2)`: the offset and the slope along each of the `AXES`.

        It takes the photo as `dyed`, the same with its `own` hair, and the `hair`'s share: all from 0 to 1.
        """
        level = (own.mean(dim=1, keepdim=True) + SOFTENING).log()
        seen = [4 * dyed - 2, 2 * (level - _mean(level, hair)) * hair, (level + 2) * hair, 2 * hair - 1]
        half = self.half_size(laid_out(torch.cat(seen, dim=1)))
        eighth, hair = self.eighth(quarter := self.quarter(half)), F.avg_pool2d(hair, 8)
        eighth = eighth + self.whole(torch.cat([_mean(eighth, hair), _mean(eighth, 1 - hair)], dim=1))
        fine = self.up[2](_doubled(self.up[1](_doubled(self.up[0](eighth)) + quarter)) + half)
        # Free to choose a hue, it makes some heads green, as some real ones are. Only the warmth may vary.
        warmth = self.hue(eighth)
        hue = 4 * self.usual_hue + F.pad(0.3 * (warmth - _mean(warmth, hair)), (0, 0, 0, 0, 0, 2))
        return (
            torch.cat([self.brightness(fine), F.interpolate(hue, scale_factor=4, mode="bilinear")], dim=1) / 2
        )


def finishes() -> nn.ModuleDict:
    return nn.ModuleDict({kind: HairFinish() for kind in COLOURS})


def gains(lines: Tensor, tones: Tensor) -> Tensor:
    """Along each of the `AXES`, for `lines` of the size of the `tones`."""
    return lines[:, ::2] + lines[:, 1::2] * tones
