"""The portrait network: FLF's encoders and decoder, around the linear model."""

from itertools import pairwise

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from studio.data.labels import Labels
from studio.devices import laid_out
from studio.faces.texture import reference_shape, shaped
from studio.loop.step import as_tensors, uploaded
from studio.methods.flf.eraser import Eraser
from studio.methods.flf.network import FlfConfig, FlfNetwork, probabilities
from studio.methods.flf.portrait import linear
from studio.methods.flf.portrait.measuring import (
    Heads,
    coloured,
    face_mask,
    face_window,
    measured,
    raw_heads,
    small_parts,
)
from studio.methods.flf.settings import PORTRAIT_MAP_SIDE as MAP_SIDE
from studio.models import heads as classifiers
from studio.models.network import Layers, Network, Thing, Trait, to_pixels
from studio.models.trunks import residual_trunk

_SEED = (6, 5)  # the cells from which the face is decoded
_MEASUREMENTS = linear.L_SIZE  # the landmarks and the colours, which help the predictor of s


def _convolution(before: int, after: int, stride: int = 1) -> nn.Sequential:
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
        self.around_start = nn.Sequential(
            _convolution(config.l_size // MAP_SIDE**2, around[0]), _convolution(around[0], around[0])
        )
        stages = (
            layer for pair in pairwise(around) for layer in (nn.Upsample(scale_factor=2), _convolution(*pair))
        )
        self.around = nn.Sequential(*stages, _pixels(around[-1], 5))
        self.seed = nn.Linear(d_size + attributes + linear.L_SIZE - 6, face[0] * _SEED[0] * _SEED[1])
        self.face_start = nn.Sequential(
            _convolution(face[0] + around[0], face[0]), _convolution(face[0], face[0])
        )
        self.face = nn.ModuleList(_convolution(*pair) for pair in pairwise(face))
        # Each stage also sees the linear face, and has a weight for each place and attribute.
        cells = [(4 * _SEED[0] << stage, 4 * _SEED[1] << stage) for stage in range(len(face) - 1)]
        self.of_linear = nn.ModuleList(nn.Conv2d(12, width, 1) for width in face[1:])
        self.of_s = nn.ModuleList(nn.Linear(attributes, width) for width in face[1:])
        self.of_place = nn.ParameterList(
            torch.zeros(width, *side) for width, side in zip(face[1:], cells, strict=True)
        )
        self.refine = nn.ModuleList(_convolution(width, width) for width in face[1:])
        self.face_end = _pixels(face[-1], 3)

    def forward(
        self, d: Tensor, s: Tensor, l_map: Tensor, shape: Tensor, linear_face: Tensor, hint: Tensor
    ) -> tuple[Tensor, Tensor]:
        """The texture in the plain colours, and the logits of its hair and skin."""
        around = self.around_start(l_map.unflatten(1, (MAP_SIDE, MAP_SIDE, -1)).permute(0, 3, 1, 2))
        texture, parts = self.around(around).float().split([3, 2], dim=1)
        seed = (
            self.seed(torch.cat([d, 3 * s, shape / 4], dim=1)).unflatten(1, (*_SEED, -1)).permute(0, 3, 1, 2)
        )
        face = F.interpolate(F.leaky_relu(seed, 0.2), scale_factor=2)
        face = self.face_start(torch.cat([face, around[..., *face_window(MAP_SIDE)]], dim=1))
        stages = zip(self.face, self.of_linear, self.of_s, self.of_place, self.refine, strict=True)
        for narrow, of_linear, of_s, of_place, refine in stages:
            face = narrow(F.interpolate(face, scale_factor=2))
            seen = F.pixel_unshuffle(
                F.adaptive_avg_pool2d(4 * hint, (2 * face.shape[2], 2 * face.shape[3])), 2
            )
            face = refine(face + of_linear(seen) + (of_s(s)[..., None, None] + of_place).to(face.dtype))
        rows, columns = face_window(self.size)
        added = self.face_end(face).float() * _feathering(rows, columns, face.device)
        added = added + linear_face * parts[:, 1:, rows, columns].detach().sigmoid()
        return texture + _whole_square(added, self.size), parts


def _whole_square(face: Tensor, size: int) -> Tensor:
    rows, columns = face_window(size)
    return F.pad(face, (columns.start, size - columns.stop, rows.start, size - rows.stop))


def _levels(textures: Tensor) -> np.ndarray:
    return ((textures + 1) * 127.5).movedim(1, -1).cpu().numpy()


def _feathering(rows: slice, columns: slice, device: torch.device) -> Tensor:
    down, across = (torch.linspace(-1, 1, each.stop - each.start, device=device) for each in (rows, columns))
    return torch.outer(*(((1 - each.abs()) * 8).clamp(max=1) for each in (down, across)))


class _Predictor(nn.Module):
    def __init__(self, features: int, outputs: int) -> None:
        super().__init__()
        self.of_face = nn.Linear(features, outputs)
        self.of_measurements = nn.Sequential(nn.Linear(_MEASUREMENTS, 64), nn.ReLU(), nn.Linear(64, outputs))

    def forward(self, features: Tensor, shape: Tensor, colours: Tensor) -> Tensor:
        return self.of_face(features) + self.of_measurements(
            torch.cat([shape / 4, 4 * colours.flatten(1)], dim=1)
        )


class PortraitNetwork(FlfNetwork):
    """Each of d and l is its linear part, followed by `d_size` or `l_size` learnt numbers."""

    decoder: PortraitDecoder  # type: ignore[assignment]

    def __init__(self, config: FlfConfig) -> None:
        Network.__init__(self, config)
        self.y, self.s, self.decodes = Labels(config.y), Labels(config.s), config.control == "none"
        self.size = config.crop[2]
        self.linear = linear.LinearHeads(self.size, config.linear_size, self.s.width)
        height, width = (-(-(n.stop - n.start) // 2 ** len(config.widths)) for n in face_window(self.size))
        features = config.widths[-1] * height * width
        self.d_trunk = nn.Sequential(
            residual_trunk(config.widths, config.units, batch_norm=True), nn.Flatten()
        )
        self.d_head = nn.Sequential(
            nn.Dropout(config.dropout),
            nn.Linear(features, config.d_size, bias=False),
            nn.BatchNorm1d(config.d_size, affine=False),
        )
        self.code_sizes = {"d": (d_size := self.linear.d_size + config.d_size)}
        self.d_eraser, self.angular = Eraser(d_size), True
        self.classifier = classifiers.CosFace(d_size, self.y.width, config.scale, config.margin)
        if config.control == "multi-head":
            self.s_head = nn.Linear(d_size, self.s.width)
        if self.decodes:
            self.code_sizes |= {"s": self.s.width, "l": linear.L_SIZE + config.l_size}
            widths = [20, *config.l_widths[-2::-1]]
            self.l_encoder = nn.Sequential(
                nn.PixelUnshuffle(2),
                *(_convolution(*pair, stride=2) for pair in pairwise(widths)),
                _convolution(widths[-1], widths[-1]),
                nn.Conv2d(widths[-1], config.l_size // MAP_SIDE**2, 3, padding=1),
                nn.BatchNorm2d(config.l_size // MAP_SIDE**2, affine=False),
            )
            self.s_predictor = _Predictor(features, self.s.width)  # type: ignore[assignment]
            self.decoder = PortraitDecoder(config, d_size, self.s.width)

    def encode(self, images: np.ndarray, landmarks: np.ndarray) -> dict[str, Tensor]:
        raw = raw_heads(images, landmarks, small_parts(images, self.device))
        return self(measured(uploaded(as_tensors(raw, self.device), self.device)))

    def forward(self, heads: Heads) -> dict[str, Tensor]:  # type: ignore[override]
        features = self.d_trunk(self.face_for_d(heads))
        if not self.decodes:
            fixed = self.linear.encode(heads, self.linear.s_mean.expand(len(features), -1))
            return {"d": torch.cat([fixed.d, self.d_head(features)], dim=1)}
        s = probabilities(self.s_predictor(features, heads.shape, heads.colours), self.s)
        fixed = self.linear.encode(heads, s)
        l_map = self.l_encoder(self.rest_for_l(fixed, heads))
        return {"d": torch.cat([fixed.d, self.d_head(features)], dim=1), "s": s, "l": joined_l(fixed, l_map)}

    def face_for_d(self, heads: Heads) -> Tensor:
        """The face alone: d cannot hold the hair or the background, since it never sees them."""
        face = heads.plain_texture * heads.parts[:, 1:] * face_mask(self.size, self.device)
        return laid_out(2 * face[..., *face_window(self.size)])

    @staticmethod
    def rest_for_l(fixed: linear.Encoded, heads: Heads) -> Tensor:
        return laid_out(torch.cat([fixed.for_l_encoder, heads.parts], dim=1))

    def decoder_inputs(self, d: Tensor, s: Tensor, l: Tensor) -> tuple[linear.Decoded, tuple[Tensor, ...]]:
        """What the linear model decodes, and the arguments of the decoder. Only the first exaggerates s."""
        fixed = self.linear.decode(d[:, : self.linear.d_size], s, l[:, : linear.L_SIZE])
        seen = s.clamp(0, 1) * self.linear.varies
        return fixed, (d, seen, l[:, linear.L_SIZE :], fixed.shape, fixed.face, fixed.hint)

    def layers(self, codes: dict[str, Tensor]) -> list[Layers]:
        fixed, inputs = self.decoder_inputs(codes["d"], codes["s"], codes["l"])
        plain, parts = self.decoder(*inputs)
        textures = coloured(plain, parts.sigmoid(), fixed.colours)
        shapes, own_shapes = (
            each.view(len(plain), -1, 2).cpu().numpy() * self.size / 128
            for each in (fixed.shape, fixed.own_shape)
        )
        things: list[list[Thing]] = [[] for _ in plain]
        bare = _whole_square(self.linear.average_face(), self.size)
        for column in self.linear.is_thing.nonzero()[:, 0].tolist():
            worn, amounts = (
                _whole_square(self.linear.average_face(column), self.size),
                codes["s"][:, column].clamp(0, 1),
            )
            plain = plain - amounts.view(-1, 1, 1, 1) * (worn - bare) * parts[:, 1:].sigmoid()
            pictures = _levels(torch.cat([worn, bare]))
            for each, amount in zip(things, amounts.tolist(), strict=True):
                each.append(Thing(amount, *pictures))
        colours = ((torch.cat([fixed.colours, fixed.typical_colours], dim=1) + 1) * 127.5).cpu().numpy()
        rows = zip(
            to_pixels(textures),
            _levels(plain),
            reference_shape(self.size) + shapes,
            colours,
            things,
            self._traits(codes["s"]),
            own_shapes,
            strict=True,
        )
        return [
            Layers(shaped(texture, shape), plain, shape, hair, typical, skin, tuple(worn), traits, own)
            for texture, plain, shape, (hair, skin, typical, _), worn, traits, own in rows
        ]

    def _traits(self, s: Tensor) -> list[tuple[Trait, ...]]:
        columns = self.linear.is_trait.nonzero()[:, 0].tolist()
        faces = torch.cat([self.linear.average_face(column) for column in (None, *columns)])
        bare, *others = np.log(
            _levels(_whole_square(faces.mean(dim=1, keepdim=True), self.size))[..., 0].clip(0) + 25
        )
        effects = [each - bare for each in others]
        return [tuple(map(Trait, row, effects)) for row in self.linear.amounts(s)[:, columns].tolist()]

    def for_photo(self, own: dict[str, Tensor], codes: dict[str, Tensor]) -> dict[str, Tensor]:
        return codes | {
            "d": self.linear.lasting_d(own["d"], codes["d"]),
            "s": self.linear.firmer_s(own["s"], codes["s"]),
        }

    def decode(self, codes: dict[str, Tensor]) -> np.ndarray:
        return np.stack([each.image for each in self.layers(codes)])


def joined_l(fixed: linear.Encoded, l_map: Tensor) -> Tensor:
    return torch.cat([fixed.l, l_map.permute(0, 2, 3, 1).flatten(1).float()], dim=1)
