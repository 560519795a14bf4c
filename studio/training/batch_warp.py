"""The thin-plate spline of the DAG paper's equation 2, for a batch on the training device.

Points are `(x, y)` in the pixels of the prepared square. Like `faces.spline`, it maps backwards.
"""

import torch
import torch.nn.functional as F
from torch import Tensor

from studio.devices import constant
from studio.faces.spline import RIDGE
from studio.faces.warp import REACH, RING

_RING = tuple(map(tuple, RING.tolist()))
_NODES = 25  # the spline is evaluated on a grid of this many nodes a side
_FACES_IN_CACHE = 4  # a whole batch's kernel would overflow a CPU's cache, and take twice as long


def _kernel(points: Tensor, knots: Tensor) -> Tensor:
    """r^2 log r^2, with |p - k|^2 = |p|^2 - 2 p.k + |k|^2 written as one product."""
    left = torch.cat([_affine(points), points.square().sum(dim=2, keepdim=True)], dim=2)
    right = F.pad(torch.cat([knots.square().sum(dim=2, keepdim=True), -2 * knots], dim=2), (0, 1), value=1.0)
    squared = (left @ right.mT).clamp_min_(1e-12)
    return squared.log().mul_(squared)


def _affine(points: Tensor) -> Tensor:
    return F.pad(points, (1, 0), value=1.0)


def spline_offsets(source: Tensor, target: Tensor, places: Tensor) -> Tensor:
    """For `places` `(N, H, W, 2)` in each output, the offsets to what they show. Shapes are `(N, 68, 2)`."""
    centre = source.mean(dim=1, keepdim=True)
    radius = (torch.cat([source, target], dim=1) - centre).norm(dim=2).amax(dim=1)[:, None, None]
    ring = centre + REACH * radius * constant(_RING, source.device)
    knots = torch.cat([target, ring], dim=1)
    origin = knots.mean(dim=1, keepdim=True)
    scale = knots.var(dim=1, correction=0).sum(dim=1).sqrt()[:, None, None]
    knots = (knots - origin) / scale

    exact = knots.to("cpu" if knots.is_mps else knots.device).double()  # Apple's GPUs have no float64
    count = exact.shape[1]
    bending = _kernel(exact, exact) + RIDGE * torch.eye(count, device=exact.device)
    system = torch.cat([torch.cat([bending, _affine(exact)], dim=2), F.pad(_affine(exact).mT, (0, 3))], dim=1)
    moves = F.pad(source - target, (0, 0, 0, len(RING) + 3)).to(exact.device).double()
    weights = torch.linalg.solve_ex(system, moves).result.float().to(places.device)

    side = places.shape[1:3]
    nodes = F.interpolate(places.permute(0, 3, 1, 2), (_NODES, _NODES), mode="bilinear", align_corners=True)
    nodes = (nodes.flatten(2).mT - origin) / scale
    at_once = _FACES_IN_CACHE if knots.is_cpu else len(knots)
    pieces = zip(*(whole.split(at_once) for whole in (weights[:, :count], knots, nodes)), strict=True)
    bent = torch.cat([bends.mT @ _kernel(*between) for bends, *between in pieces])
    coarse = (bent + weights[:, count:].mT @ _affine(nodes).mT).unflatten(2, (_NODES, _NODES))
    return F.interpolate(coarse, side, mode="bilinear", align_corners=True).permute(0, 2, 3, 1)


def sample(images: Tensor, places: Tensor, mode: str = "bilinear") -> Tensor:
    """`images` `(N, C, S, S)` read at `places` `(N, H, W, 2)`."""
    if images.is_mps:  # most versions of torch lack the border mode or the gradient there
        return sample(images.cpu(), places.cpu(), mode).to(images.device)
    grid = (places * (2 / images.shape[-1])).add_(1 / images.shape[-1] - 1)
    return F.grid_sample(images, grid, mode, padding_mode="border", align_corners=False)
