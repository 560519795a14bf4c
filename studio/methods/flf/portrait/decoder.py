"""The portrait decoder, which adds what the linear picture lacks."""

from itertools import pairwise

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from studio.methods.flf.network import FlfConfig
from studio.methods.flf.portrait import linear
from studio.methods.flf.portrait.measuring import face_window, near_the_face, whole_square
from studio.methods.flf.portrait.patches import CHANNELS, LinearPatches
from studio.methods.flf.settings import PORTRAIT_MAP_SIDE as MAP_SIDE

_SEED = (6, 5)  # the cells from which the face is decoded
_SURE = 0.01  # how near to 0 or 1 the linear model's hair and skin may come


def convolution(before: int, after: int, stride: int = 1) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(before, after, 3, stride, 1, bias=False), nn.BatchNorm2d(after), nn.ReLU(inplace=True)
    )


def _pixels(before: int, channels: int) -> nn.Sequential:
    """The last layer, which doubles the side. It starts at zero, to leave the linear solution alone."""
    last = nn.Conv2d(before, 4 * channels, 3, padding=1)
    nn.init.zeros_(last.weight)
    return nn.Sequential(last, nn.PixelShuffle(2))


class PortraitDecoder(nn.Module):
    """l draws the hair, the background and the light. d and s draw the face on top of that."""

    def __init__(self, config: FlfConfig, d_size: int, attributes: int) -> None:
        super().__init__()
        around, face, self.size = config.l_widths, config.decoder_widths, config.crop[2]
        self.patches = LinearPatches(self.size, config.patch_directions) if config.patch_directions else None
        depth = config.patch_directions + config.l_size // MAP_SIDE**2
        self.around_start = nn.Sequential(convolution(depth, around[0]), convolution(around[0], around[0]))
        stages = (
            layer for pair in pairwise(around) for layer in (nn.Upsample(scale_factor=2), convolution(*pair))
        )
        self.around = nn.Sequential(*stages, _pixels(around[-1], CHANNELS))
        self.seed = nn.Linear(d_size + attributes + linear.L_SIZE - 6, face[0] * _SEED[0] * _SEED[1])
        self.face_start = nn.Sequential(
            convolution(face[0] + around[0], face[0]), convolution(face[0], face[0])
        )
        self.face = nn.ModuleList(convolution(*pair) for pair in pairwise(face))
        # Each stage also sees the linear face, and has a weight for each place and attribute.
        cells = [(4 * _SEED[0] << stage, 4 * _SEED[1] << stage) for stage in range(len(face) - 1)]
        seen = 3 + CHANNELS * bool(self.patches)
        self.of_linear = nn.ModuleList(nn.Conv2d(4 * seen, width, 1) for width in face[1:])
        self.of_s = nn.ModuleList(nn.Linear(attributes, width) for width in face[1:])
        self.of_place = nn.ParameterList(
            torch.zeros(width, *side) for width, side in zip(face[1:], cells, strict=True)
        )
        self.refine = nn.ModuleList(convolution(width, width) for width in face[1:])
        self.face_end = _pixels(face[-1], 3)

    def forward(
        self, d: Tensor, s: Tensor, l_map: Tensor, shape: Tensor, linear_face: Tensor, hint: Tensor
    ) -> tuple[Tensor, Tensor]:
        """The texture in the plain colours, and the logits of its hair and skin."""
        rows, columns = face_window(self.size)
        l_map, hint = l_map.unflatten(1, (MAP_SIDE, MAP_SIDE, -1)).permute(0, 3, 1, 2), 4 * hint
        around = self.around_start(l_map)
        texture, parts = self.around(around).float().split([3, 2], dim=1)
        if self.patches:
            with torch.autocast(l_map.device.type, enabled=False):  # 16 bits would band a plain wall
                rest = self.patches.decode(l_map[:, : self.patches.directions].detach())
            texture, parts = texture + rest[:, :3], parts + rest[:, 3:].logit(_SURE)
            hint = torch.cat([hint, 2 * rest[..., rows, columns]], dim=1)
        seed = (
            self.seed(torch.cat([d, 3 * s, shape / 4], dim=1)).unflatten(1, (*_SEED, -1)).permute(0, 3, 1, 2)
        )
        face = F.interpolate(F.leaky_relu(seed, 0.2), scale_factor=2)
        face = self.face_start(torch.cat([face, around[..., *face_window(MAP_SIDE)]], dim=1))
        stages = zip(self.face, self.of_linear, self.of_s, self.of_place, self.refine, strict=True)
        for narrow, of_linear, of_s, of_place, refine in stages:
            face = narrow(F.interpolate(face, scale_factor=2))
            seen = F.pixel_unshuffle(F.adaptive_avg_pool2d(hint, (2 * face.shape[2], 2 * face.shape[3])), 2)
            face = refine(face + of_linear(seen) + (of_s(s)[..., None, None] + of_place).to(face.dtype))
        added = self.face_end(face).float() * _feathering(rows, columns, face.device)
        if self.patches:  # Beside the face, it would only learn specks that fool the critic.
            added = added * near_the_face(self.size, face.device)[rows, columns]
        # The linear face lacks the average one. With that too, the network would fall silent and never learn.
        added = added + linear_face * parts[:, 1:, rows, columns].detach().sigmoid()
        return texture + whole_square(added, self.size), parts


def _feathering(rows: slice, columns: slice, device: torch.device) -> Tensor:
    down, across = (torch.linspace(-1, 1, each.stop - each.start, device=device) for each in (rows, columns))
    return torch.outer(*(((1 - each.abs()) * 8).clamp(max=1) for each in (down, across)))
