"""What the linear model reads of a face with `d_from_edges`. The light and the pose change it little."""

import torch
import torch.nn.functional as F
from torch import Tensor

from studio.devices import constant
from studio.faces.texture import reference_shape

_CELL, _DIRECTIONS = 4, 8  # edges are summed in cells of this many pixels a side
_HUE_WEIGHT, _EDGE_WEIGHT = 1.7, 5.0  # against the brightness
_JAW_AND_NOSE = (1, 29, 15)


def left_share(shape: Tensor) -> Tensor:
    """`(N, 1, 1, 1)`: how far to trust each face's left half. A turned head shows little of its far one."""
    reference = constant(tuple(reference_shape(128)[_JAW_AND_NOSE, 0].tolist()), shape.device)
    left, right = (shape[:, ::2][:, _JAW_AND_NOSE] + reference).diff().clamp_min(1).square().T
    return (left / (left + right)).view(-1, 1, 1, 1)


def folded(faces: Tensor, share: Tensor | float) -> Tensor:
    """The left half, blended with the mirrored right. `share` is the left's."""
    return (share * faces + (1 - share) * faces.flip(3))[..., : faces.shape[3] // 2]


def feature_count(height: int, width: int) -> int:
    return height * width // 8 + (2 + _DIRECTIONS) * height * width // (2 * _CELL**2)


def edge_features(detail: Tensor, share: Tensor) -> Tensor:
    """Brightness, hue, and histograms of oriented gradients (Dalal and Triggs, 2005), at one contrast."""
    detail = detail / (detail.square().mean(dim=(1, 2, 3), keepdim=True).sqrt() + 1e-3)
    grey = detail.mean(dim=1, keepdim=True)
    left, right = (_histograms(each[..., : grey.shape[3] // 2]) for each in (grey, grey.flip(3)))
    features = (
        folded(F.avg_pool2d(grey, 2), share),
        _HUE_WEIGHT * folded(F.avg_pool2d((detail - grey)[:, ::2], _CELL), share),
        _EDGE_WEIGHT * right.lerp(left, share),
    )
    return torch.cat([each.flatten(1) for each in features], dim=1)


def _histograms(grey: Tensor) -> Tensor:
    """For each direction and cell, the root of how much the brightness rises that way."""
    across, down = torch.gradient(grey, dim=(3, 2))
    angles = torch.arange(_DIRECTIONS, device=grey.device).view(-1, 1, 1) * 2 * torch.pi / _DIRECTIONS
    steepness = torch.hypot(across, down) + 1e-4
    nearness = ((across * angles.cos() + down * angles.sin()) / steepness).clamp_min(0).square().square()
    rows, columns = (_cells(side, grey.device) for side in grey.shape[2:])
    return (rows @ (nearness * steepness) @ columns.T + 1e-3).sqrt()


def _cells(side: int, device: torch.device) -> Tensor:
    """The weights of the pixels in each cell. They overlap, so that a slip of the landmarks matters less."""
    pixels = torch.arange(side, device=device)
    distances = pixels[::_CELL, None] + (_CELL - 1) / 2 - pixels
    return (-distances.square() / (2 * (0.45 * _CELL) ** 2)).softmax(dim=1)
