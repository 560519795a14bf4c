"""What a change of s asks of one photo's lips."""

from dataclasses import dataclass

import numpy as np

from studio.editing.closing import closed_share
from studio.editing.lip_shapes import parted_naturally, past_a_frown, with_a_dropped_jaw, with_lips_of
from studio.editing.mouth import bared_share, mouth_gap
from studio.editing.shutting import Shutting
from studio.editing.undoing import Undone
from studio.faces.masks import smoothstep
from studio.models.network import Layers


@dataclass(frozen=True)
class LipChange:
    parting: float  # of the decoded lips, in eye spans
    closing: float  # the share of the photo's gap that goes
    unsmiled: float  # from 0 to 1
    shutting: Shutting

    @classmethod
    def of(cls, own: np.ndarray, before: Layers, undone: Undone, after: Layers) -> "LipChange":
        start, lowered, end = (mouth_gap(each.typical_landmarks) for each in (before, undone.layers, after))
        # Lips that are asked to part are not closed first.
        unsmiled = undone.smile * float(smoothstep(np.array(end - lowered), 0.04, 0.02))
        closing = closed_share(own, start, lowered, unsmiled)
        return cls(end - lowered, closing, unsmiled, Shutting.of(own, closing, unsmiled))

    @property
    def resting(self) -> float:
        """From 0 to 1: how far the lips keep their own shape, and not the decoded one."""
        return float(smoothstep(np.array(max(self.closing, self.unsmiled)), 0, 0.3))

    def fitted(
        self, own: np.ndarray, target: np.ndarray, still_open: np.ndarray, after: Layers
    ) -> tuple[np.ndarray, float]:
        """`target` with these lips, and their `bared_share`. The lips of `own` have been closed already.

        `still_open` is `target` without what the edit takes off.
        """
        if self.resting:
            at_rest = self.shutting.applied(with_lips_of(own, target, self.unsmiled), still_open)
            target = target + self.resting * (at_rest - target)
        bared = bared_share(target := past_a_frown(own, target), after.typical_landmarks)
        return with_a_dropped_jaw(own, parted_naturally(own, target, bared), bared), bared
