"""The DAG network (the paper's Figure 4): one trunk, split in depth into appearance and geometry."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from studio.devices import laid_out
from studio.methods.dag.settings import CODES
from studio.models.network import Network
from studio.models.trunks import residual_trunk


@dataclass(frozen=True)
class DagConfig:
    crop: list[int]  # left, top and side of the part of the prepared square that the network sees
    widths: list[int]
    units: list[int]
    batch_norm: bool
    geometry_share: float  # of the last stage's channels
    code_size: int
    identity_size: int
    dropout: float


class DagNetwork(Network):
    config_type = DagConfig

    def __init__(self, config: DagConfig) -> None:
        super().__init__(config)
        self.code_sizes = dict(
            zip(CODES, (config.code_size, config.code_size, config.identity_size), strict=True)
        )
        self.trunk = residual_trunk(config.widths, config.units, config.batch_norm)
        cells = (-(-config.crop[2] // 2 ** len(config.widths))) ** 2
        geometry = min(max(1, round(config.widths[-1] * config.geometry_share)), config.widths[-1] - 1)
        self.depths = [config.widths[-1] - geometry, geometry]
        self.dropout = nn.Dropout(config.dropout)
        self.appearance, self.geometry = (
            self._linear(depth * cells, config.code_size) for depth in self.depths
        )
        self.identity = self._linear(2 * config.code_size, config.identity_size)

    def _linear(self, before: int, after: int) -> nn.Module:
        if not self.config.batch_norm:
            return nn.Linear(before, after)
        # With a learnt offset, all codes could point one way and satisfy the cosine losses for free.
        return nn.Sequential(nn.Linear(before, after, bias=False), nn.BatchNorm1d(after, affine=False))

    def forward(self, images: Tensor) -> dict[str, Tensor]:
        """`images` are already cropped: `(N, 3, side, side)` in [-1, 1]."""
        features = self.trunk(laid_out(images))
        first, second = features.split(self.depths, dim=1)
        appearance = self.appearance(self.dropout(first.flatten(1)))
        geometry = self.geometry(second.flatten(1))
        identity = self.identity(torch.cat([appearance, geometry], dim=1))
        return {"appearance": appearance, "geometry": geometry, "identity": identity}
