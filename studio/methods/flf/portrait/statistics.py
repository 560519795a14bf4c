"""The regressions and the discriminant with which the linear model of heads is fitted."""

from itertools import combinations

import torch
import torch.nn.functional as F
from torch import Tensor

from studio.data.labels import Labels

_RIDGE = 0.02
_VARIES = 0.35  # the share of an attribute's variance that must lie within people, for the network to see it
_FEWEST_EXAMPLES = 50  # of each of a pair's four combinations; with fewer, its effect would be their faces


def inverse_gram(labels: Tensor) -> Tensor:
    """A pseudo-inverse, since the values of a category add up to 1."""
    return torch.linalg.pinv((labels.T @ labels).double(), rtol=1e-6, hermitian=True).float()


def ridge_solver(inputs: Tensor) -> Tensor:
    """The matrix that gives ridge regression's weights when it multiplies the outputs."""
    centred = (inputs - inputs.mean(dim=0)).double()
    gram = centred.T @ centred
    ridge = (1e-3 * gram.diagonal().mean() + 1e-9) * torch.eye(len(gram), device=gram.device)
    return torch.linalg.solve(gram + ridge, centred.T).float()


def means_by(people: Tensor, values: Tensor, leave_out: bool = False) -> Tensor:
    """For each row, the mean of its person's rows; or with `leave_out`, of that person's other rows."""
    totals = (
        torch.zeros_like(values[:1]).repeat(int(people.max()) + 1, 1).index_add_(0, people, values)[people]
    )
    counts = people.bincount()[people, None]
    return (totals - values) / (counts - 1).clamp_min(1) if leave_out else totals / counts


def discriminants(faces: Tensor, people: Tensor, count: int, components_each: float) -> Tensor:
    """Fisher's directions, scaled so that the cosine between two faces compares the people."""
    kept = min(round(components_each * count), len(faces) // 2, faces.shape[1])
    variances, axes = (
        each[..., -kept:] for each in torch.linalg.eigh((faces.T @ faces).double() / len(faces))
    )
    whitening = axes / (variances + _RIDGE * variances.median() + 1e-12).sqrt()
    white = faces.double() @ whitening
    between = white.T @ means_by(people, white, leave_out=True) / len(faces)
    shares, directions = (
        each[..., -count:].flip(-1) for each in torch.linalg.eigh((between + between.T) / 2)
    )
    shares = shares.clamp(0.02, 0.9)  # of each direction's variance, the share that lies between people
    return F.pad(
        (whitening @ directions * (shares / (1 - shares**2)).sqrt()).float(), (0, count - len(shares))
    )


def varies_within(s: Tensor, people: Tensor) -> Tensor:
    """For each attribute, whether it comes and goes in one person, as a smile does."""
    centred = (s - s.nanmean(dim=0)).nan_to_num()
    return (centred - means_by(people, centred)).var(dim=0) > _VARIES * (centred.var(dim=0) + 1e-9)


def closest_pair(s: Tensor, labels: Labels, allowed: Tensor) -> Tensor:
    """1 for the two `allowed` yes-or-no attributes that are most correlated. All 0 if no two will do."""
    plain = [span.start for span in labels.spans() if span.stop - span.start == 1 and allowed[span.start]]
    correlations, chosen = {}, torch.zeros_like(s[0])
    for pair in combinations(plain, 2):
        both = s[s[:, pair].isfinite().all(dim=1)][:, pair]
        if (2 * both[:, 0] + both[:, 1]).long().bincount(minlength=4).min() >= _FEWEST_EXAMPLES:
            correlations[pair] = float(both.T.corrcoef()[0, 1].abs())
    chosen[list(max(correlations, key=correlations.__getitem__, default=()))] = 1
    return chosen
