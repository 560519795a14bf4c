"""The linear part of l's map: the principal components of the patches of all that d and s leave out.

A small network would need days to draw hair and backgrounds as sharply as this does from the start.
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from studio.methods.flf.settings import PORTRAIT_MAP_SIDE as MAP_SIDE

CHANNELS = 5  # the texture's three, then its hair and its skin
_UNIT = 0.5  # for each pixel of a patch's side; brings the first component to a spread near 1
_RIDGE = 1e-4


class LinearPatches(nn.Module):
    analysis: Tensor
    synthesis: Tensor

    def __init__(self, size: int, directions: int) -> None:
        super().__init__()
        self.side, self.directions = size // MAP_SIDE, directions
        values = CHANNELS * self.side**2
        self.register_buffer("analysis", torch.zeros(values, directions))
        self.register_buffer("synthesis", torch.zeros(9 * directions, values))

    def encode(self, rest: Tensor) -> Tensor:
        """From `(N, 5, S, S)` to `(N, directions, 16, 16)`."""
        return (self._patches(rest) @ self.analysis).permute(0, 3, 1, 2)

    def decode(self, l_map: Tensor) -> Tensor:
        return F.pixel_shuffle((_with_neighbours(l_map) @ self.synthesis).permute(0, 3, 1, 2), self.side)

    def fit(self, rest: Tensor) -> None:
        patches = self._patches(rest).flatten(0, 2)
        components = torch.linalg.eigh((patches.T @ patches).cpu().double()).eigenvectors
        self.analysis.copy_(components.flip(1)[:, : self.directions] / (_UNIT * self.side))
        # Each patch is drawn from its neighbours' codes as well, so that no seam shows between them.
        seen = _with_neighbours(self.encode(rest)).flatten(0, 2)
        gram, products = ((seen.T @ each).cpu().double() / len(seen) for each in (seen, patches))
        ridge = _RIDGE * gram.diagonal().median() * torch.eye(len(gram)) + 1e-9 * torch.eye(len(gram))
        self.synthesis.copy_(torch.linalg.solve(gram + ridge, products))

    def _patches(self, rest: Tensor) -> Tensor:
        return F.pixel_unshuffle(rest, self.side).permute(0, 2, 3, 1)


def _with_neighbours(l_map: Tensor) -> Tensor:
    """`(N, 16, 16, 9 * directions)`."""
    near = F.unfold(F.pad(l_map, (1, 1, 1, 1), "replicate"), 3)
    return near.mT.unflatten(1, (MAP_SIDE, MAP_SIDE))
