"""How much of the way the upper lip and the jaw each go, as a mouth shuts.

The decoder shuts an average mouth. It would leave a laugh's jaw hanging, and clench a slight smile's.
The figures come from the same people with open and with shut mouths, in CelebA and the London Set.
"""

from typing import NamedTuple

import numpy as np

from studio.editing.mouth import mouth_gap
from studio.faces.shape_model import shape_model

# Lengths are in eye spans. Each pair is without a smile, and with one.
_SMILING = (0.1, 0.6)  # in the shape model's measure
_DROP, _LIFTED = (0.015, 0.035), 0.12  # of the upper lip, which is lifted no further in a wider gap
_OF_LIPS, _TEETH_MEET = (0.15, 0.62), 0.165  # the lips' share of a gap, which beyond this is all the jaw's
_DROP_OF_SMILE, _JAW_OF_SMILE = 0.02, 0.008
JAW_SWING = np.sin(np.linspace(0, np.pi, 17)) ** 2  # It is one bone, or the chin would come to a point.


class Shutting(NamedTuple):
    drop: float  # of the upper lip
    rise: float  # of the chin

    @classmethod
    def of(cls, own: np.ndarray, closing: float, unsmiled: float) -> "Shutting":
        """`closing` is the share of the gap that goes, and `unsmiled` that of the smile."""
        gap, smile = max(0, mouth_gap(own)), shape_model().split(own[None]).expression[0, 0]
        drop = np.interp(smile, _SMILING, _DROP) * min(1, gap / _LIFTED)
        rise = gap - np.interp(smile, _SMILING, _OF_LIPS) * min(gap, _TEETH_MEET)
        return cls(closing * drop + unsmiled * _DROP_OF_SMILE, closing * rise - unsmiled * _JAW_OF_SMILE)

    def applied(self, target: np.ndarray, still_open: np.ndarray) -> np.ndarray:
        """`target`, with its mouth and its jaw moved so far from where they are in `still_open`."""
        across = target[45] - target[36]
        down = np.array([-across[1], across[0]])
        lacking, target = (still_open - target) @ down / (down @ down), target.copy()
        target[48:] += (lacking[62] - lacking[33] + self.drop) * down
        target[:17] += (lacking[8] - self.rise) * np.outer(JAW_SWING, down)
        return target
