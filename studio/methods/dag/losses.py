"""DAG's losses on the two codes. Shapes are `(N, 68, 2)`; codes have a row per face."""

from functools import cache

import torch
import torch.nn.functional as F
from torch import Tensor

_LEAD, _SOFTNESS = 0.1, 0.15  # in cosines: where the ranking loss bends, and how gently


def landmark_disparity(shapes: Tensor, others: Tensor) -> Tensor:
    """The paper's phi between aligned faces: |l - l'| / |l - centroid(l)|."""
    centred = shapes - shapes.mean(dim=1, keepdim=True)
    return (shapes - others).flatten(1).norm(dim=1) / centred.flatten(1).norm(dim=1)


def geometry_loss(face: Tensor, donor: Tensor, warped: Tensor, margin: Tensor) -> Tensor:
    """Equation 3, where `margin` is alpha times phi."""
    return (-F.cosine_similarity(face, warped) + F.relu(F.cosine_similarity(face, donor) - margin)).mean()


def own_geometry_loss(face: Tensor, donor: Tensor, warped: Tensor) -> Tensor:
    """Ours, for equation 3: a warp should be nearer to the face whose shape it took than to its own photo."""
    behind = F.cosine_similarity(warped, donor) - F.cosine_similarity(warped, face)
    return F.softplus(behind + _LEAD, beta=1 / _SOFTNESS).mean()


def appearance_loss(donor: Tensor, warped: Tensor) -> Tensor:
    """Equation 4."""
    return -F.cosine_similarity(donor, warped).mean()


def shape_loss(codes: Tensor, shapes: Tensor) -> Tensor:
    """Ours: over all pairs in a batch, the codes' cosine similarity should equal the shapes' similarity.

    The paper's losses let the geometry code keep everything else too. This one leaves it no room to.
    """
    unit = F.normalize(codes - codes.mean(dim=0))
    return F.mse_loss(unit @ unit.T, shape_similarity(shapes))


def direction_loss(codes: Tensor, targets: Tensor) -> Tensor:
    """Ours: each code should point where its target does, which is an own shape or a teacher's code."""
    axes = _spread_axes(targets.shape[1], codes.shape[1], codes.device)
    return (1 - F.cosine_similarity(codes.float(), targets @ axes)).mean()


@cache
def _spread_axes(before: int, after: int, device: torch.device) -> Tensor:
    """Keeps cosines, and gives each number of a code a like share of the variance, as its batch norm does."""
    seeded = torch.Generator().manual_seed(0)
    return torch.nn.init.orthogonal_(torch.empty(before, after), generator=seeded).to(device)


def shape_similarity(shapes: Tensor) -> Tensor:
    """A Gaussian of phi for every pair, centred and scaled so that it can be a matrix of cosines."""
    unit = F.normalize((shapes - shapes.mean(dim=1, keepdim=True)).flatten(1))
    turned = torch.stack([-unit[:, 1::2], unit[:, ::2]], dim=2).flatten(1)
    phi_squared = (1 - (unit @ unit.T) ** 2 - (unit @ turned.T) ** 2).clamp_min(0)  # after a similarity fit
    kernel = torch.exp(-phi_squared / (phi_squared.mean() + 1e-6))
    kernel = kernel - kernel.mean(dim=0) - kernel.mean(dim=1, keepdim=True) + kernel.mean()
    length = kernel.diagonal().clamp_min(1e-6).sqrt()
    return kernel / length / length[:, None]
