"""The donor search of the DAG paper's equation 1."""

import numpy as np
import torch


def nearest_donors(
    rows: np.ndarray, shapes: torch.Tensor, people: np.ndarray, candidates: int, rng: np.random.Generator
) -> np.ndarray:
    """For each row, the closest by largest landmark difference of `candidates` faces of other people.

    `shapes` is `(N, 68, 2)`, aligned. `people` must be sorted, and hold at least two people.
    """
    own = people[rows]
    first, last = (
        np.searchsorted(people, own, "left")[:, None],
        np.searchsorted(people, own, "right")[:, None],
    )
    # Draw among the others' rows, then step over the person's own.
    drawn = rng.integers(len(people) - (last - first), size=(len(rows), candidates))
    drawn += (drawn >= first) * (last - first)
    flat = shapes.flatten(1)
    distances = torch.cdist(flat[torch.as_tensor(rows)][:, None], flat[torch.as_tensor(drawn)], p=torch.inf)
    return drawn[np.arange(len(rows)), distances[:, 0].argmin(dim=1).cpu().numpy()]
