"""LEACE (Belrose et al., 2023): the least change to a code that leaves it uncorrelated with some labels."""

import torch
from torch import Tensor, nn


class Eraser(nn.Module):
    """Leaves a code as it is until `fit` is called."""

    removed: Tensor
    mean: Tensor

    def __init__(self, size: int) -> None:
        super().__init__()
        self.register_buffer("removed", torch.zeros(size, size))
        self.register_buffer("mean", torch.zeros(size))

    def forward(self, codes: Tensor) -> Tensor:
        with torch.autocast(codes.device.type, enabled=False):  # rounding would leave a trace to read
            return codes.float() - (codes.float() - self.mean) @ self.removed

    @property
    def fitted(self) -> bool:
        return bool(self.removed.any())

    def clear(self) -> None:
        self.removed.zero_()

    def fit(self, codes: Tensor, labels: Tensor) -> None:
        """`labels` is `(N, outputs)`, with NaN where one is missing."""
        codes, labels = codes.cpu().double(), labels.cpu().double()
        centred, targets = codes - codes.mean(dim=0), (labels - labels.nanmean(dim=0)).nan_to_num()
        cross = centred.T @ targets
        readers = torch.linalg.pinv(centred.T @ centred, rtol=1e-10, hermitian=True) @ cross
        self.removed.copy_(
            readers @ torch.linalg.pinv(cross.T @ readers, rtol=1e-8, hermitian=True) @ cross.T
        )
        self.mean.copy_(codes.mean(dim=0))
