"""The identity losses of the DAG paper's equation 5. Each maps codes, labels and the step to logits."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn


class Softmax(nn.Linear):
    """No margin: a plain linear classifier."""

    def forward(self, codes: Tensor, labels: Tensor, step: int) -> Tensor:  # type: ignore[override]
        return super().forward(codes)


class _Angular(nn.Module):
    def __init__(self, size: int, classes: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(nn.init.normal_(torch.empty(classes, size), std=0.01))

    def cosines(self, codes: Tensor) -> Tensor:
        return F.linear(F.normalize(codes), self.weight) / self.weight.norm(dim=1).clamp_min(1e-12)


class CosFace(_Angular):
    """s (cos theta - m2) for the true class: equation 5 with m1 = 1."""

    def __init__(self, size: int, classes: int, scale: float, margin: float) -> None:
        super().__init__(size, classes)
        self.scale, self.margin = scale, margin

    def forward(self, codes: Tensor, labels: Tensor, step: int) -> Tensor:
        cosines = self.cosines(codes)
        margins = torch.full_like(cosines[:, :1], -self.margin)
        return cosines.scatter_add_(1, labels[:, None], margins).mul_(self.scale)


class SphereFace(_Angular):
    """|z| psi(theta) for the true class, where psi extends cos(4 theta) so that it always falls.

    The margin alone does not converge, so it is eased in from plain cos theta, on SphereFace's schedule.
    """

    def forward(self, codes: Tensor, labels: Tensor, step: int) -> Tensor:
        cosines = self.cosines(codes)
        true = cosines.gather(1, labels[:, None])
        quarter = (4 * true.detach().clamp(-1, 1).acos() / torch.pi).floor().clamp(max=3)
        psi = (1 - 2 * (quarter % 2)) * (8 * true**4 - 8 * true**2 + 1) - 2 * quarter
        easing = max(5.0, 1000 / (1 + 0.12 * step))
        eased = (easing * true + psi) / (1 + easing)
        return codes.norm(dim=1, keepdim=True) * cosines.scatter(1, labels[:, None], eased)
