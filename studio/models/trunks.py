"""Convolutional trunks. Each takes `(N, 3, S, S)` in [-1, 1] and halves the side once per stage."""

from collections.abc import Sequence

from torch import Tensor, nn


def _convolution(before: int, after: int, stride: int, batch_norm: bool) -> nn.Sequential:
    convolution = nn.Conv2d(before, after, 3, stride, padding=1, bias=not batch_norm)
    if batch_norm:
        return nn.Sequential(convolution, nn.BatchNorm2d(after), nn.ReLU(inplace=True))
    if stride == 1:  # without normalisation, a deep stack starts stable only if its branches start small
        nn.init.normal_(convolution.weight, std=0.01)
    else:
        nn.init.xavier_normal_(convolution.weight)
    return nn.Sequential(convolution, nn.PReLU(after))


class _Unit(nn.Sequential):
    def __init__(self, width: int, batch_norm: bool) -> None:
        first, second = (_convolution(width, width, 1, batch_norm) for _ in range(2))
        super().__init__(first, second[:-1] if batch_norm else second)

    def forward(self, features: Tensor) -> Tensor:
        return features + super().forward(features)


def residual_trunk(widths: Sequence[int], units: Sequence[int], batch_norm: bool) -> nn.Sequential:
    """SphereFace's design: each stage is a strided convolution, then residual units of two convolutions."""
    layers: list[nn.Module] = []
    for before, width, count in zip([3, *widths], widths, units, strict=False):
        layers += [
            _convolution(before, width, 2, batch_norm),
            *(_Unit(width, batch_norm) for _ in range(count)),
        ]
    return nn.Sequential(*layers)


def vgg_trunk(widths: Sequence[int], units: Sequence[int]) -> nn.Sequential:
    """VGG's design, with batch norm: each stage is `units` plain convolutions, then a pooling."""
    layers: list[nn.Module] = []
    for before, width, count in zip([3, *widths], widths, units, strict=False):
        layers += [_convolution(width if turn else before, width, 1, True) for turn in range(max(1, count))]
        layers.append(nn.MaxPool2d(2, ceil_mode=True))
    return nn.Sequential(*layers)
