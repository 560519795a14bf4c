"""A network that says how hair of each colour would look in a photo's light, and never sees the hair."""

from typing import cast

import cv2
import numpy as np
import torch
import torch.nn.functional as F
from scipy.special import ndtri
from torch import Tensor, nn

from studio.devices import laid_out
from studio.models.helpers import conv_block, shipped_helper

SIDE = 64  # of the aligned head that it reads
TONES = (-2.4, -1.2, 0.0, 1.2, 2.4)  # the `normal_scores` for which it gives a colour
KINDS = ("black", "brown", "blond", "gray")
USUAL_COLOURS = np.array(
    [(33, 27, 25), (74, 51, 38), (150, 120, 91), (133, 119, 108)], np.float32
)  # in CelebA
LIGHT_SHARE = 0.35  # of the broad fall of light on the hair, in its tones. The network adds the rest.
_WIDTHS = (32, 48, 64)


def normal_scores(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Each value's rank, as the value of that rank in a normal distribution. Dye does not change it."""
    shares = np.linspace(0.004, 0.996, 64)
    quantiles = np.quantile(values[weights >= 0.7 * weights.max()], shares)
    return np.interp(values, quantiles, ndtri(shares)).astype(np.float32)


class HairLight(nn.Module):
    """A U-Net that gives a tone curve for each place, as in Gharbi et al. (2017), so it serves any size."""

    def __init__(self) -> None:
        super().__init__()
        self.down = nn.ModuleList(
            nn.Sequential(conv_block(before, after, 2), conv_block(after, after))
            for before, after in zip((8, *_WIDTHS), _WIDTHS, strict=False)
        )
        self.whole = nn.Sequential(nn.Linear(16 * _WIDTHS[2] + 42, 96), nn.ReLU(), nn.Dropout(0.1))
        self.shifts = nn.ModuleList(nn.Linear(96, width) for width in _WIDTHS[::-1])
        self.up = nn.ModuleList(conv_block(*pair) for pair in ((64, 48), (48, 32), (32, 32)))
        self.out = nn.Conv2d(32, len(KINDS) * len(TONES) * 3, 1)
        self.overall = nn.Linear(96, self.out.out_channels)

    def forward(self, pictures: Tensor) -> Tensor:
        """`(N, kinds, tones, 3, 32, 32)` colours, for pictures from `without_hair`. All are from 0 to 1."""
        images, hair, skin, shown = pictures.split([3, 1, 1, 1], dim=1)
        seen = (2 * images - 1) * shown
        features = laid_out(torch.cat([seen, seen * skin, hair, shown * (1 + skin)], dim=1))
        levels = [features := down(features) for down in self.down]
        summary = [
            F.avg_pool2d(features, 2).flatten(1),
            *(_palette(images, each) for each in (shown, shown * skin)),
        ]
        whole, features = self.whole(torch.cat(summary, dim=1)), torch.zeros_like(features)
        for up, shift, level in zip(self.up, self.shifts, levels[::-1], strict=True):
            features = F.interpolate(features, level.shape[2:], mode="bilinear")
            features = up(features + level + shift(whole)[..., None, None])
        colours = self.out(features) + self.overall(whole)[..., None, None]
        return colours.sigmoid().unflatten(1, (len(KINDS), len(TONES), 3))


def _palette(images: Tensor, weights: Tensor) -> Tensor:
    """The brightness and the hue of these pixels, from the darkest of them to the brightest."""
    pixels, weights = (each[..., ::2, :].flatten(2) for each in (images, weights))
    leaning = pixels.new_tensor([-30, -10, -3, 0, 3, 10, 30])[:, None] * pixels.mean(dim=1, keepdim=True)
    colours = (leaning + (weights**4 + 1e-20).log()).softmax(dim=2) @ pixels.transpose(1, 2)
    level = colours.mean(dim=2, keepdim=True)
    return (4 * level - 2 + 12 * (colours - level)).flatten(1)


def without_hair(image: np.ndarray, hair: np.ndarray, skin: np.ndarray) -> np.ndarray:
    """`(6, SIDE, SIDE)` levels: an aligned head, its hair, its skin, and what the network may see of it."""
    layers = np.dstack(
        [
            cv2.resize(each, (SIDE, SIDE), interpolation=cv2.INTER_AREA)
            for each in (image, 255 * hair, 255 * skin)
        ]
    )
    # Stray hairs would give the colour away.
    shown = cv2.erode(255 * (layers[..., 3] < 30).astype(np.uint8), np.ones((3, 3)))
    return np.dstack([layers, shown]).round().astype(np.uint8).transpose(2, 0, 1)


def hair_light(image: np.ndarray, hair: np.ndarray, skin: np.ndarray, device: torch.device) -> np.ndarray:
    """`(kinds, tones, 32, 32, 3)` RGB levels, for one aligned head and its masks."""
    network = cast(HairLight, shipped_helper("hair-light", HairLight, device))
    picture = torch.from_numpy(without_hair(image, hair, skin)).to(device)
    return 255 * network(picture[None] / 255)[0].movedim(2, -1).float().cpu().numpy()
