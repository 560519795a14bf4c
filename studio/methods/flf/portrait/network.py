"""The portrait network: FLF's encoders and decoder, around the linear model."""

from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn

from studio.data.labels import Labels
from studio.devices import laid_out
from studio.faces.texture import reference_shape, shaped
from studio.loop.step import as_tensors, uploaded
from studio.methods.flf.eraser import Eraser
from studio.methods.flf.network import FlfConfig, FlfNetwork, probabilities
from studio.methods.flf.portrait import linear
from studio.methods.flf.portrait.colouring import coloured
from studio.methods.flf.portrait.decoder import PortraitDecoder, convolution
from studio.methods.flf.portrait.ghosts import ghosts
from studio.methods.flf.portrait.measuring import (
    Heads,
    face_mask,
    face_window,
    measured,
    off_the_mouth,
    raw_heads,
    small_parts,
    whole_square,
)
from studio.methods.flf.settings import PORTRAIT_MAP_SIDE as MAP_SIDE
from studio.models import heads as classifiers
from studio.models.network import Layers, Network, Thing, Trait, to_pixels
from studio.models.trunks import residual_trunk

_MEASUREMENTS = linear.L_SIZE  # the landmarks and the colours, which help the predictor of s
_RUNAWAY = 2  # times the spread that the learnt part of d had in training


def _levels(textures: Tensor) -> np.ndarray:
    return ((textures + 1) * 127.5).movedim(1, -1).cpu().numpy()


class _Predictor(nn.Module):
    def __init__(self, features: int, outputs: int) -> None:
        super().__init__()
        self.of_face = nn.Linear(features, outputs)
        self.of_measurements = nn.Sequential(nn.Linear(_MEASUREMENTS, 64), nn.ReLU(), nn.Linear(64, outputs))

    def forward(self, features: Tensor, shape: Tensor, colours: Tensor) -> Tensor:
        return self.of_face(features) + self.of_measurements(
            torch.cat([shape / 4, 4 * colours.flatten(1)], dim=1)
        )


class _Scaled(nn.Module):
    def __init__(self, factor: float) -> None:
        super().__init__()
        self.factor = factor

    def forward(self, codes: Tensor) -> Tensor:
        return self.factor * codes


class PortraitNetwork(FlfNetwork):
    """Each of d and l is its linear part, followed by `d_size` or `l_size` learnt numbers."""

    decoder: PortraitDecoder  # type: ignore[assignment]
    revision = 1

    def __init__(self, config: FlfConfig) -> None:
        Network.__init__(self, config)
        self.y, self.s, self.decodes = Labels(config.y), Labels(config.s), config.control == "none"
        self.size = config.crop[2]
        self.linear = linear.LinearHeads(config, self.s.width)
        height, width = (-(-(n.stop - n.start) // 2 ** len(config.widths)) for n in face_window(self.size))
        features = config.widths[-1] * height * width
        self.d_trunk = nn.Sequential(
            residual_trunk(config.widths, config.units, batch_norm=True), nn.Flatten()
        )
        self.d_head = nn.Sequential(
            nn.Dropout(config.dropout),
            nn.Linear(features, config.d_size, bias=False),
            nn.BatchNorm1d(config.d_size, affine=False),
            _Scaled(config.learnt_spread),
        )
        self.code_sizes = {"d": (d_size := self.linear.d_size + config.d_size)}
        self.d_eraser, self.angular = Eraser(d_size), True
        self.classifier = classifiers.CosFace(d_size, self.y.width, config.scale, config.margin)
        if config.control == "multi-head":
            self.s_head = nn.Linear(d_size, self.s.width)
        if self.decodes:
            linear_l = config.patch_directions * MAP_SIDE**2
            self.code_sizes |= {"s": self.s.width, "l": linear.L_SIZE + linear_l + config.l_size}
            widths = [20, *config.l_widths[-2::-1]]
            self.l_encoder = nn.Sequential(
                nn.PixelUnshuffle(2),
                *(convolution(*pair, stride=2) for pair in pairwise(widths)),
                convolution(widths[-1], widths[-1]),
                nn.Conv2d(widths[-1], config.l_size // MAP_SIDE**2, 3, padding=1),
                nn.BatchNorm2d(config.l_size // MAP_SIDE**2, affine=False),
            )
            self.s_predictor = _Predictor(features, self.s.width)  # type: ignore[assignment]
            self.decoder = PortraitDecoder(config, d_size, self.s.width)

    def encode(self, images: np.ndarray, landmarks: np.ndarray) -> dict[str, Tensor]:
        raw = raw_heads(images, landmarks, small_parts(images, self.device))
        return self(measured(uploaded(as_tensors(raw, self.device), self.device), self.config.soft_dye))

    def forward(self, heads: Heads) -> dict[str, Tensor]:  # type: ignore[override]
        features = self._features(self.face_for_d(heads))
        if not self.decodes:
            fixed = self.linear.encode(heads, self.linear.s_mean.expand(len(features), -1))
            return {"d": torch.cat([fixed.d, self.d_head(features)], dim=1)}
        s = probabilities(self.s_predictor(features, heads.shape, heads.colours), self.s)
        fixed = self.linear.encode(heads, s)
        l = self.joined_l(fixed, rest := self.rest_for_l(fixed, heads), self.l_encoder(rest))
        return {"d": self.d_eraser(torch.cat([fixed.d, self.d_head(features)], dim=1)), "s": s, "l": l}

    def _features(self, faces: Tensor) -> Tensor:
        """Sunglasses or a harsh light can make the trunk run away. Such a face is read at half contrast."""
        features = self.d_trunk(faces)
        sizes = self.d_head(features).norm(dim=1)
        if (odd := sizes > _RUNAWAY * self.config.learnt_spread * self.config.d_size**0.5).any():
            softer = self.d_trunk(faces[odd] / 2)
            # A code that merely halves with its input is large, and no more than that.
            calmed = self.d_head(softer).norm(dim=1) < sizes[odd] / 4
            features[odd] = softer.where(calmed[:, None], features[odd])
        return features

    def face_for_d(self, heads: Heads) -> Tensor:
        """The face alone: d cannot hold the hair or the background, since it never sees them."""
        face = heads.plain_texture * heads.parts[:, 1:] * face_mask(self.size, self.device)
        return laid_out(2 * face[..., *face_window(self.size)])

    def rest_for_l(self, fixed: linear.Encoded, heads: Heads) -> Tensor:
        rest = fixed.for_l_encoder
        if self.decoder.patches:  # The gaze and a side light are the photo's, and d's half face lacks them.
            rest = rest + whole_square(fixed.lopsided, self.size) * off_the_mouth(self.size, self.device)
        return laid_out(torch.cat([rest, heads.parts], dim=1))

    def joined_l(self, fixed: linear.Encoded, rest: Tensor, learnt: Tensor) -> Tensor:
        maps = [self.decoder.patches.encode(rest)] if self.decoder.patches else []
        return torch.cat(
            [fixed.l, torch.cat([*maps, learnt], dim=1).permute(0, 2, 3, 1).flatten(1).float()], dim=1
        )

    def decoder_inputs(self, d: Tensor, s: Tensor, l: Tensor) -> tuple[linear.Decoded, tuple[Tensor, ...]]:
        """What the linear model decodes, and the arguments of the decoder. Only the first exaggerates s."""
        fixed = self.linear.decode(d[:, : self.linear.d_size], s, l[:, : linear.L_SIZE])
        seen = s.clamp(0, 1) * self.linear.varies
        return fixed, (d, seen, l[:, linear.L_SIZE :], fixed.shape, fixed.face, fixed.hint)

    def layers(self, codes: dict[str, Tensor]) -> list[Layers]:
        fixed, inputs = self.decoder_inputs(codes["d"], codes["s"], codes["l"])
        plain, parts = self.decoder(*inputs)
        shown = plain
        shapes, own_shapes, typical_shapes = (
            each.view(len(plain), -1, 2).cpu().numpy() * self.size / 128
            for each in (fixed.shape, fixed.own_shape, fixed.typical_shape)
        )
        things: list[list[Thing]] = [[] for _ in plain]
        bare = whole_square(self.linear.average_face(), self.size)
        of_s = whole_square(self.linear.effect_without_things(codes["s"]), self.size)
        for column in self.linear.is_thing.nonzero()[:, 0].tolist():
            worn, amounts = (
                whole_square(self.linear.average_face(column), self.size),
                codes["s"][:, column].clamp(0, 1),
            )
            plain = plain - amounts.view(-1, 1, 1, 1) * (worn - bare) * parts[:, 1:].sigmoid()
            ghost = ghosts(
                plain - of_s, worn, bare, parts[:, 1].sigmoid() * face_mask(self.size, self.device)
            )
            plain, shown = plain - ghost, shown - (1 - amounts.view(-1, 1, 1, 1)) * ghost
            pictures = _levels(torch.cat([worn, bare]))
            for each, amount in zip(things, amounts.tolist(), strict=True):
                each.append(Thing(amount, pictures[0], pictures[1], column))
        textures = coloured(shown, parts.sigmoid(), fixed.colours, self.config.soft_dye)
        colours = ((torch.cat([fixed.colours, fixed.typical_colours], dim=1) + 1) * 127.5).cpu().numpy()
        rows = zip(
            to_pixels(textures),
            _levels(plain),
            reference_shape(self.size) + shapes,
            colours,
            things,
            self._traits(codes["s"]),
            own_shapes,
            reference_shape(self.size) + typical_shapes,
            codes["s"][:, self.linear.colour_effects[: codes["s"].shape[1], :3].any(dim=1)].cpu().numpy(),
            strict=True,
        )
        return [
            Layers(shaped(texture, shape), plain, shape, hair, typical, skin, tuple(worn), traits, *rest)
            for texture, plain, shape, (hair, skin, typical, _), worn, traits, *rest in rows
        ]

    def _traits(self, s: Tensor) -> list[tuple[Trait, ...]]:
        columns = self.linear.is_trait.nonzero()[:, 0].tolist()
        faces = torch.cat([self.linear.average_face(column) for column in (None, *columns)])
        bare, *others = np.log(
            _levels(whole_square(faces.mean(dim=1, keepdim=True), self.size))[..., 0].clip(0) + 25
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
