"""A network that takes eyeliner, mascara and eye shadow off an eye."""

from itertools import pairwise

import cv2
import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from studio.devices import laid_out
from studio.faces.masks import polygon
from studio.faces.resample import cut
from studio.models.helpers import conv_block

WIDTH, HEIGHT, EYE = 96, 64, 36  # of the crops, and a usual eye in them, in pixels
CENTRE = 52 + 38j
# Each eye's outline: from its outer corner along the upper lid, and back along the lower one.
OUTLINES = ([36, 37, 38, 39, 40, 41], [45, 44, 43, 42, 47, 46])
_EYES_APART = 2.35  # their centres, in eye widths


def to_crops(landmarks: np.ndarray) -> list[np.ndarray]:
    """From the photo to the crop of each eye. One is mirrored, so both outer corners are on the left."""
    centres = [landmarks[each].mean(axis=0) for each in OUTLINES]
    matrices = []
    for own, other, down in ((*centres, 1), (*centres[::-1], -1)):
        x, y = (other - own) * EYE * _EYES_APART / np.square(other - own).sum()
        turn = np.array([(x, y), (-down * y, down * x)])
        matrices.append(np.column_stack([turn, (CENTRE.real, CENTRE.imag) - turn @ own]))
    return matrices


def eye_crop(image: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    return cut(image, matrix, WIDTH, cv2.INTER_CUBIC)[:HEIGHT]


def seen(crop: np.ndarray, outline: np.ndarray) -> np.ndarray:
    """`(4, HEIGHT, WIDTH)`: the crop over its `usual_colour`, and about where the lids are."""
    inside = polygon(outline, crop.shape)
    beyond, within = (cv2.distanceTransform(each, cv2.DIST_L2, 5) for each in (1 - inside, inside))
    return np.dstack([crop / usual_colour(crop) - 1, np.tanh((beyond - within) / 16)]).transpose(2, 0, 1)


def usual_colour(crop: np.ndarray) -> np.ndarray:
    """Of the cheek below the eye. Measured against that, every light and skin is much alike."""
    return crop[-10:, WIDTH // 3 : -WIDTH // 5].mean(axis=(0, 1), dtype=np.float32) + 25


class BareEyes(nn.Module):
    """A U-Net. It gives what to add to a crop, in units of the crop's `usual_colour`."""

    def __init__(self) -> None:
        super().__init__()
        steps = list(pairwise(widths := (16, 32, 64, 96)))
        self.stem = conv_block(8, widths[0])
        self.down = nn.ModuleList(nn.Sequential(conv_block(a, b, 2), conv_block(b, b)) for a, b in steps)
        self.middle = nn.Sequential(conv_block(96, 96), conv_block(96, 96))
        self.whole = nn.Conv2d(96, 96, 1)
        self.narrow = nn.ModuleList(nn.Conv2d(b, a, 1) for a, b in steps)
        self.up = nn.ModuleList(nn.Sequential(conv_block(a, a), conv_block(a, a)) for a, _ in steps)
        self.last = nn.Conv2d(widths[0], 7, 3, padding=1)
        for each in self.last.parameters():
            nn.init.zeros_(each)

    def forward(self, crops: Tensor) -> Tensor:
        colours = crops[:, :3]
        # Hues differ little beside brightness, so they are shown again, enlarged. So is the dark end.
        grey = colours.mean(dim=1, keepdim=True)
        levels = [
            self.stem(laid_out(torch.cat([crops, 5 * (colours - grey), (grey + 1.1).log() / 2], dim=1)))
        ]
        for down in self.down:
            levels.append(down(levels[-1]))
        features = levels[-1] + self.middle(
            levels[-1] + self.whole(levels[-1].mean(dim=(2, 3), keepdim=True))
        )
        for at in reversed(range(len(self.up))):
            doubled = F.interpolate(self.narrow[at](features), scale_factor=2)
            features = self.up[at](doubled + levels[at])
        # A powder is undone by a gain. Under a liner nothing is left to scale, so skin takes its place.
        gain, skin, covered = (self.last(features).float() / 4).split(3, dim=1)
        scaled = (colours + 1) * (1 + gain) - 1
        return scaled + (8 * covered - 4).sigmoid() * (skin - 0.4 - scaled) - colours
