"""Losses on logits that hold several labels. `numbers` is `(N, columns)`, with -1 for a missing label."""

import math
from collections.abc import Iterator

import torch
import torch.nn.functional as F
from torch import Tensor

from studio.data.labels import Labels


def log_probabilities(logits: Tensor, labels: Labels) -> Iterator[Tensor]:
    """`(N, classes)` for each column."""
    for span in labels.spans():
        part = logits[:, span].float()
        yield (part if part.shape[1] > 1 else F.pad(part, (1, 0))).log_softmax(dim=1)


def cross_entropy(logits: Tensor, numbers: Tensor, labels: Labels, weights: Tensor | None = None) -> Tensor:
    """-log p(label), summed over the columns and averaged over the batch: equations 1 to 3."""
    columns = zip(log_probabilities(logits, labels), numbers.T, strict=True)
    each = torch.stack([F.nll_loss(p, true, ignore_index=-1, reduction="none") for p, true in columns], dim=1)
    return (each if weights is None else each * weights).sum(dim=1).mean()


def confusion(logits: Tensor, labels: Labels) -> Tensor:
    """The divergence of each column's prediction from uniform. Unlike -cross_entropy, it stops at 0."""
    columns = (-p.mean() - math.log(p.shape[1]) for p in log_probabilities(logits, labels))
    return torch.stack(list(columns)).sum()


def balancing_weights(numbers: Tensor, limit: float = 10.0) -> Tensor:
    """`(N, columns)`: weights under which every value of a column counts alike, up to `limit`."""
    weights = torch.zeros(numbers.shape)
    for place, column in enumerate(numbers.T):
        known = column >= 0
        counts = torch.bincount(column[known])
        weights[known, place] = (known.sum() / (counts.count_nonzero() * counts[column[known]])).clamp(
            max=limit
        )
    return weights
