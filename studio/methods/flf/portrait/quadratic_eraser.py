"""Erasing what an attribute does to the spread of a code, which a linear erasure leaves for an MLP to read.

Teeth vary only among faces that smile, and frames only among those that wear them. So the size of d along
such a direction tells the attribute, though its mean does not.
"""

import torch
from torch import Tensor, nn

from studio.methods.flf.portrait.statistics import means_by

_DIRECTIONS, _RIDGE = 96, 1e-4
_RARE = 0.15


class QuadraticEraser(nn.Module):
    """For each attribute in turn, the side that spreads more along a direction is drawn in to the other.

    It leaves a code as it is until `fit` is called.
    """

    mean: Tensor
    shares: Tensor
    effects: Tensor
    analysis: Tensor
    synthesis: Tensor
    cuts: Tensor  # for no and for yes: the share that is taken off along each direction

    def __init__(self, size: int, attributes: int) -> None:
        super().__init__()
        directions = min(size, _DIRECTIONS)
        shapes = {
            "mean": (size,),
            "shares": (attributes,),
            "effects": (attributes, size),
            "analysis": (attributes, size, directions),
            "synthesis": (attributes, directions, size),
            "cuts": (attributes, 2, directions),
        }
        for name, shape in shapes.items():
            self.register_buffer(name, torch.zeros(shape))

    def forward(self, codes: Tensor, s: Tensor) -> Tensor:
        for column in range(len(self.shares)):
            codes = self._erased(codes, s[:, column, None], column)
        return codes

    def widened(self, codes: Tensor) -> Tensor:
        """Erased codes with the spread of an average face again, which is what the decoder learnt from."""
        for column in reversed(range(len(self.shares))):
            cuts = self._cuts(self.shares[column], column)
            codes = codes + self._along(codes, cuts / (1 - cuts), column)
        return codes

    def clear(self) -> None:
        for buffer in self.buffers():
            buffer.zero_()

    def fit(self, codes: Tensor, s: Tensor, people: Tensor, columns: list[int]) -> list[int]:
        """`s` is as predicted, from 0 to 1. Returns those of the `columns` that have too few examples."""
        self.clear()
        self.mean.copy_(codes.mean(dim=0))
        enough = torch.minimum(s.sum(dim=0), (1 - s).sum(dim=0)) > codes.shape[1]
        for column in sorted(column for column in columns if enough[column]):
            self._fit(
                (codes - self.mean).cpu().double(), s[:, column, None].cpu().double(), people.cpu(), column
            )
            codes = self._erased(codes, s[:, column, None], column)
        return [column for column in columns if not enough[column]]

    def _fit(self, centred: Tensor, yes: Tensor, people: Tensor, column: int) -> None:
        # The effect is found within people. Between them it would hold the sex, as women smile more.
        change, share, size = yes - means_by(people, yes), yes.mean(), centred.shape[1]
        effect = (change * centred).sum(dim=0) / (change.square().sum() + 1)
        centred = centred - (yes - share) * effect
        without, with_it = (
            centred.T @ (side * centred) / side.sum() + _RIDGE * torch.eye(size) for side in (1 - yes, yes)
        )
        whitening = torch.linalg.inv(root := torch.linalg.cholesky(without))
        ratios, axes = torch.linalg.eigh(whitening @ with_it @ whitening.T)
        # Two samples of one spread differ by chance, up to a ratio that Wachter (1980) gives.
        of_no, of_yes = size / (1 - yes).sum(), size / yes.sum()
        reach = 1 + (of_no + of_yes - of_no * of_yes).sqrt()
        # A rare side spreads less because it has few kinds of people. That is no reason to narrow all others.
        no_wider = (ratios < ((1 - of_yes) / reach) ** 2) & (share > _RARE)
        yes_wider = (ratios > (reach / (1 - of_no)) ** 2) & (share < 1 - _RARE)
        cuts = (1 - (-ratios.log().abs() / 2).exp()) * torch.stack([no_wider, yes_wider])
        kept = cuts.sum(dim=0).topk(self.cuts.shape[2]).indices
        self.shares[column], self.effects[column], self.cuts[column] = share, effect, cuts[:, kept]
        self.analysis[column], self.synthesis[column] = whitening.T @ axes[:, kept], (root @ axes[:, kept]).T

    def _erased(self, codes: Tensor, yes: Tensor, column: int) -> Tensor:
        codes = codes - (yes - self.shares[column]) * self.effects[column]
        return codes - self._along(codes, self._cuts(yes, column), column)

    def _cuts(self, yes: Tensor, column: int) -> Tensor:
        return self.cuts[column, 0].lerp(self.cuts[column, 1], yes)

    def _along(self, codes: Tensor, shares: Tensor, column: int) -> Tensor:
        return ((codes - self.mean) @ self.analysis[column] * shares) @ self.synthesis[column]
