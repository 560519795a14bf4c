"""Two losses that squared or absolute error cannot replace, since a blur pleases those."""

from collections.abc import Callable

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from studio.devices import laid_out
from studio.models.resnet import ResNet


class PerceptualLoss(nn.Module):
    """The distance between ImageNet features (Johnson et al., 2016)."""

    def __init__(self, notify: Callable[[str], None]) -> None:
        super().__init__()
        self.features = ResNet(stages=2).load_imagenet(notify).eval().requires_grad_(False)

    def forward(self, rebuilt: Tensor, real: Tensor, shift: tuple[int, int]) -> Tensor:
        """A `shift` that varies from 0 to 7 keeps the network's strides from printing a grid."""
        left, top = shift
        part = (..., slice(top, top - 8), slice(left, left - 8))
        with torch.no_grad():
            wanted = self.features(real[part])
        levels = zip(self.features(rebuilt[part]), wanted, strict=True)
        return torch.stack([F.l1_loss(got, true).float() / true.float().std() for got, true in levels]).mean()


class Critic(nn.Module):
    """A patch discriminator (Isola et al., 2017), which scores real textures 1 and decoded ones 0."""

    def __init__(self, rows: int, columns: int, width: int = 48) -> None:
        super().__init__()
        self.first = nn.Conv2d(3, width, 6, 4, 1)
        self.of_place = nn.Parameter(torch.zeros(width, rows // 4, columns // 4))  # a texture is aligned
        self.rest = nn.Sequential(
            nn.LeakyReLU(0.2),
            nn.Conv2d(width, 2 * width, 4, 2, 1),
            nn.LeakyReLU(0.2),
            nn.Conv2d(2 * width, 2 * width, 3, 1, 1),
            nn.LeakyReLU(0.2),
            nn.Conv2d(2 * width, 1, 3, 1, 1),
        )

    def forward(self, textures: Tensor) -> Tensor:
        # It is shown mostly fine detail, so that it judges sharpness and leaves the colours alone.
        smooth = F.interpolate(F.avg_pool2d(textures, 4), scale_factor=4, mode="bilinear")
        features = self.first(laid_out(6 * (textures - smooth) + smooth))
        return self.rest(features + self.of_place.to(features.dtype)).float()
