"""Random changes to training images. They draw from torch's generator, which the loop seeds."""

import torch
from torch import Tensor


def jittered_places(count: int, crop: list[int], jitter: float, device: torch.device) -> Tensor:
    """Where each pixel of a randomly shifted, turned and zoomed crop lies: `(count, side, side, 2)`."""
    left, top, side = crop
    steps = torch.arange(side, device=device) - (side - 1) / 2
    xs, ys = torch.meshgrid(steps, steps, indexing="xy")
    zoom, turn, across, down = torch.randn(4, count, device=device).clamp(-2, 2) * jitter
    x, y = left + (across * side + side - 1) / 2, top + (down * side + side - 1) / 2
    matrices = torch.stack([1 + zoom, -turn, x, turn, 1 + zoom, y], dim=1).view(-1, 3)
    # One product for the whole batch, with x and y in planes: arithmetic on pairs is several times slower.
    planes = matrices @ torch.stack([xs, ys, torch.ones_like(xs)]).flatten(1)
    return planes.view(count, 2, side, side).permute(0, 2, 3, 1)


def recoloured(images: Tensor, draws: Tensor) -> Tensor:
    """Brightness, contrast and saturation, each changed by a column of `draws` `(N, 3)`."""
    brightness, contrast, saturation = draws.T[:, :, None, None, None]
    colours = (1 + contrast) * (torch.eye(3, device=images.device) * (1 + saturation) - saturation / 3)
    return torch.baddbmm(brightness[:, 0], colours[:, 0], images.flatten(2)).view_as(images).clamp_(-1, 1)


def with_blank_patches(images: Tensor, chance: float) -> Tensor:
    """Blank a patch of some images, in place."""
    count, side = len(images), images.shape[-1]
    steps = torch.linspace(0, 1, side, device=images.device)
    centre, extent = torch.rand(2, 2, count, 1, device=images.device)
    rows, columns = (steps - centre).abs() < 0.08 + 0.17 * extent
    rows = rows & (torch.rand(count, 1, device=images.device) < chance)
    return images.mul_(1 - rows[:, None, :, None].float() * columns[:, None, None, :].float())
