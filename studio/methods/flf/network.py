"""The FLF network (the paper's Figure 2) less its adversaries, which only training needs."""

from dataclasses import dataclass

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from studio.data.labels import Labels
from studio.devices import laid_out
from studio.methods.flf.decoder import Decoder
from studio.methods.flf.eraser import Eraser
from studio.models import heads
from studio.models.network import Network, to_pixels
from studio.models.trunks import residual_trunk, vgg_trunk


@dataclass(frozen=True)
class FlfConfig:
    """The small preset explains the settings. `y` and `s` give each column's values, as `Labels` does."""

    crop: list[int]
    grey: bool
    trunk: str
    widths: list[int]
    units: list[int]
    hidden: list[int]
    dropout: float
    local_contrast: bool
    shared_trunk: bool
    d_size: int
    l_size: int
    l_widths: list[int]
    decoder_widths: list[int]
    head: str
    scale: float
    margin: float
    control: str
    y: dict[str, list[str]]
    s: dict[str, list[str]]
    portrait: bool = False
    linear_size: int = 0
    patch_directions: int = 0
    soft_dye: bool = False
    d_from_edges: bool = False
    joint_effect: bool = False
    learnt_spread: float = 1.0
    lasting_d: bool = False


class FlfNetwork(Network):
    """A control has only the encoder of d and its classifier, and for multi-head a second one, of s."""

    config_type = FlfConfig

    @classmethod
    def build(cls, config: FlfConfig) -> "FlfNetwork":
        from studio.methods.flf.portrait import lasting, network  # late: they build on this class

        if not config.portrait:
            return cls(config)
        lasts = config.lasting_d and config.control == "none"
        return lasting.LastingNetwork(config) if lasts else network.PortraitNetwork(config)

    def __init__(self, config: FlfConfig) -> None:
        super().__init__(config)
        self.y, self.s, self.decodes = Labels(config.y), Labels(config.s), config.control == "none"
        side = config.crop[2]
        self.d_trunk, self.d_head = _d_trunk(config), _d_head(config)
        self.d_eraser = Eraser(config.d_size)
        self.angular = config.head == "cosface" and len(config.y) == 1 and self.y.width > 1
        self.classifier: nn.Module = (
            heads.CosFace(config.d_size, self.y.width, config.scale, config.margin)
            if self.angular
            else nn.Linear(config.d_size, self.y.width)
        )
        self.code_sizes = {"d": config.d_size}
        if config.control == "multi-head":
            self.s_head = nn.Linear(config.d_size, self.s.width)
        elif config.control == "none":
            self.code_sizes |= {"s": self.s.width, "l": config.l_size}
            self.l_encoder = nn.Sequential(
                _light_trunk(config.l_widths),
                nn.Linear(_features(config.l_widths, side), config.l_size),
                _centred(config.l_size),
            )
            self.l_eraser = Eraser(config.l_size)
            self.s_trunk = None if config.shared_trunk else _light_trunk(config.l_widths)
            widths = config.widths if config.shared_trunk else config.l_widths
            self.s_predictor = nn.Linear(_features(widths, side), self.s.width)
            self.decoder = Decoder(self.code_sizes, config.decoder_widths, side, 1 if config.grey else 3)

    def forward(self, images: Tensor) -> dict[str, Tensor]:
        """`images` are already cropped: `(N, 3, side, side)` in [-1, 1]."""
        images = laid_out(images)
        features = self.d_trunk(images)
        codes = {"d": self.d_eraser(self.d_head(features))}
        if self.decodes:
            codes["s"] = probabilities(
                self.s_predictor(self.s_trunk(images) if self.s_trunk else features), self.s
            )
            codes["l"] = self.l_eraser(self.l_encoder(images))
        return codes

    def classify(self, d: Tensor, labels: Tensor | None = None) -> Tensor:
        """The logits of y. With the true `labels`, a margin head applies its margin."""
        with torch.autocast(d.device.type, enabled=False):
            if not isinstance(self.classifier, heads.CosFace):
                return self.classifier(d.float())
            if labels is None:
                return self.config.scale * self.classifier.cosines(d.float())
            return self.classifier(d.float(), labels[:, 0], 0)

    def predict_y(self, codes: dict[str, Tensor]) -> Tensor:
        return probabilities(self.classify(codes["d"]), self.y)

    def decode(self, codes: dict[str, Tensor]) -> np.ndarray:
        return to_pixels(self.decoder(codes["d"], codes["s"], codes["l"]))

    def cropped(self, images: Tensor) -> Tensor:
        images = super().cropped(images)
        return greyed(images) if self.config.grey else images


def probabilities(logits: Tensor, labels: Labels) -> Tensor:
    parts = (logits[:, span].float() for span in labels.spans())
    return torch.cat([part.softmax(dim=1) if part.shape[1] > 1 else part.sigmoid() for part in parts], dim=1)


def greyed(images: Tensor) -> Tensor:
    red, green, blue = images.split(1, dim=1)
    return (0.299 * red + 0.587 * green + 0.114 * blue).expand_as(images)


def _light_trunk(widths: list[int]) -> nn.Sequential:
    return nn.Sequential(residual_trunk(widths, [0] * len(widths), batch_norm=True), nn.Flatten())


class _LocalContrast(nn.Module):
    """Fine detail over its local strength, which shading hardly changes (after Tan and Triggs, 2010)."""

    def forward(self, images: Tensor) -> Tensor:
        with torch.autocast(images.device.type, enabled=False):
            light = (images.float().mean(dim=1, keepdim=True).clamp_min(-1) + 1.02).log()
            detail = light - _local_mean(light, 5)
            return (detail / (_local_mean(detail.abs(), 9) + 0.02)).tanh().expand_as(images)


def _local_mean(images: Tensor, side: int) -> Tensor:
    for window in ((side, 1), (1, side)):
        images = F.avg_pool2d(images, window, 1, (window[0] // 2, window[1] // 2), count_include_pad=False)
    return images


class _OnSphere(nn.Module):
    """Fixes the length of d. An angular classifier ignores that length, so it could carry anything."""

    def forward(self, codes: Tensor) -> Tensor:
        return F.normalize(codes.float()) * codes.shape[1] ** 0.5


def _centred(size: int) -> nn.Module:
    # No learnt scale, so an encoder cannot beat an adversary by growing its code; and zero is the mean code.
    return nn.BatchNorm1d(size, affine=False)


def _features(widths: list[int], side: int) -> int:
    return [3, *widths][-1] * (-(-side // 2 ** len(widths))) ** 2


def _d_trunk(config: FlfConfig) -> nn.Sequential:
    stages = (
        vgg_trunk(config.widths, config.units)
        if config.trunk == "vgg"
        else residual_trunk(config.widths, config.units, batch_norm=True)
    )
    return nn.Sequential(_LocalContrast() if config.local_contrast else nn.Identity(), stages, nn.Flatten())


def _d_head(config: FlfConfig) -> nn.Sequential:
    layers: list[nn.Module] = []
    before = _features(config.widths, config.crop[2])
    for width in config.hidden:
        layers += [nn.Linear(before, width, bias=False), nn.BatchNorm1d(width), nn.ReLU(inplace=True)]
        before = width
    layers += [
        nn.Dropout(config.dropout),
        nn.Linear(before, config.d_size, bias=False),
        _centred(config.d_size),
    ]
    return nn.Sequential(*layers, _OnSphere() if config.head == "cosface" else nn.Identity())
