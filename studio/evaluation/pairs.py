"""Pairs of images to verify, and drawing them at random."""

from dataclasses import dataclass

import numpy as np

FOLDS = 10


@dataclass(frozen=True)
class Pairs:
    """Pairs of sides. A side is one image, or a set of frames of one subject."""

    sides: list[np.ndarray]  # positions in the collection
    left: np.ndarray  # positions in `sides`
    right: np.ndarray
    same: np.ndarray
    fold: np.ndarray

    def __len__(self) -> int:
        return len(self.same)


def dealt_folds(same: np.ndarray) -> np.ndarray:
    """Folds that each get their share of both kinds of pair."""
    return np.where(same, np.cumsum(same), np.cumsum(~same)) % FOLDS


def draw_pairs(people: np.ndarray, count: int = 6000) -> Pairs | None:
    """Up to `count` distinct pairs, half of one person and half of two. The draw is seeded."""
    rng = np.random.default_rng(0)
    rows = np.flatnonzero(people >= 0)
    rows = rows[np.argsort(people[rows], kind="stable")]
    labels = people[rows]
    if len(np.unique(labels)) < 2:
        return None
    one = rng.integers(len(rows), size=10 * count)
    kin = rng.integers(
        np.searchsorted(labels, labels[one], "left"), np.searchsorted(labels, labels[one], "right")
    )
    anyone = rng.integers(len(rows), size=len(one))
    kinds = [
        rng.permutation(np.unique(np.sort(np.column_stack([one, other])[keep]), axis=0))
        for other, keep in ((kin, kin != one), (anyone, labels[anyone] != labels[one]))
    ]
    half = min(count // 2, *map(len, kinds))
    if half < 2:
        return None
    used, places = np.unique(rows[np.concatenate([kind[:half] for kind in kinds])], return_inverse=True)
    same = np.arange(2 * half) < half
    left, right = places.reshape(-1, 2).T
    return Pairs(list(used[:, None]), left, right, same, dealt_folds(same))
