"""DAG's losses on the two codes. Shapes are `(N, 68, 2)`; codes have a row per face."""

import torch
import torch.nn.functional as F
from torch import Tensor


def landmark_disparity(shapes: Tensor, others: Tensor) -> Tensor:
    """The paper's phi between aligned faces: |l - l'| / |l - centroid(l)|."""
    centred = shapes - shapes.mean(dim=1, keepdim=True)
    return (shapes - others).flatten(1).norm(dim=1) / centred.flatten(1).norm(dim=1)


def geometry_loss(face: Tensor, donor: Tensor, warped: Tensor, margin: Tensor) -> Tensor:
    """Equation 3, where `margin` is alpha times phi."""
    return (-F.cosine_similarity(face, warped) + F.relu(F.cosine_similarity(face, donor) - margin)).mean()


def appearance_loss(donor: Tensor, warped: Tensor) -> Tensor:
    """Equation 4."""
    return -F.cosine_similarity(donor, warped).mean()


def shape_loss(codes: Tensor, shapes: Tensor) -> Tensor:
    """Ours: over all pairs in a batch, the codes' cosine similarity should equal the shapes' similarity.

    The paper's losses let the geometry code keep everything else too. This one leaves it no room to.
    """
    unit = F.normalize(codes - codes.mean(dim=0))
    return F.mse_loss(unit @ unit.T, shape_similarity(shapes))


def similarity_loss(codes: Tensor, targets: Tensor) -> Tensor:
    """As `shape_loss`, for targets that are compared by cosine too: own shapes, or a teacher's codes."""
    ours, theirs = F.normalize(codes - codes.mean(dim=0)), F.normalize(targets - targets.mean(dim=0))
    return F.mse_loss(ours @ ours.T, theirs @ theirs.T)


def shape_similarity(shapes: Tensor) -> Tensor:
    """A Gaussian of phi for every pair, centred and scaled so that it can be a matrix of cosines."""
    unit = F.normalize((shapes - shapes.mean(dim=1, keepdim=True)).flatten(1))
    turned = torch.stack([-unit[:, 1::2], unit[:, ::2]], dim=2).flatten(1)
    phi_squared = (1 - (unit @ unit.T) ** 2 - (unit @ turned.T) ** 2).clamp_min(0)  # after a similarity fit
    kernel = torch.exp(-phi_squared / (phi_squared.mean() + 1e-6))
    kernel = kernel - kernel.mean(dim=0) - kernel.mean(dim=1, keepdim=True) + kernel.mean()
    length = kernel.diagonal().clamp_min(1e-6).sqrt()
    return kernel / length / length[:, None]
