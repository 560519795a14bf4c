"""FLF's decoder: a deconvolution network from joined codes to an image."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn

from studio.methods.flf.eraser import Eraser


class Decoder(nn.Module):
    """Each width is a stage that doubles the side. It gives `(N, channels, side, side)`, near [-1, 1]."""

    def __init__(self, sizes: dict[str, int], widths: Sequence[int], side: int, channels: int) -> None:
        super().__init__()
        self.side, self.start = side, -(-side // 2 ** len(widths))
        self.d_eraser = Eraser(
            sizes["d"]
        )  # the decoder takes the spared attributes from s too, although d may keep them
        self.spread = nn.Linear(sum(sizes.values()), widths[0] * self.start**2, bias=False)
        layers: list[nn.Module] = []
        for before, after in pairwise([*widths, channels]):
            layers += [
                nn.BatchNorm2d(before),
                nn.ReLU(inplace=True),
                nn.ConvTranspose2d(before, after, 4, 2, 1),
            ]
        nn.init.normal_(layers[-1].weight, std=0.01)  # type: ignore[arg-type]
        self.stages = nn.Sequential(*layers)

    def forward(self, d: Tensor, s: Tensor, latent: Tensor) -> Tensor:
        cells = self.spread(torch.cat([self.d_eraser(d), 2 * s - 1, latent], dim=1)).unflatten(
            1, (self.start, self.start, -1)
        )
        images = self.stages(cells.permute(0, 3, 1, 2))
        edge = (images.shape[-1] - self.side) // 2
        return images[..., edge : edge + self.side, edge : edge + self.side]
