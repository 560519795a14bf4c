"""What the loop needs from a training method."""

from collections.abc import Callable

import numpy as np
import torch

Update = Callable[[str, torch.Tensor], None]
"""Called with an optimiser's name and a loss: takes one step of that optimiser, and of no other."""


class Step:
    """One step of training, with the networks and the optimisers that it changes."""

    networks: dict[str, torch.nn.Module]  # the loop wraps these in place, for precision and many devices
    optimisers: dict[str, torch.optim.Optimizer]

    def learning_rate(self, optimiser: str, step: int) -> float:
        """A parameter group with an `lr_share` gets that share of it."""
        raise NotImplementedError

    def step(self, step: int, rng: np.random.Generator, update: Update) -> dict[str, torch.Tensor]:
        """Train on one batch and return the numbers to log.

        The batch must follow from `step` and `rng` alone, so that a resumed run repeats an unbroken one.
        """
        raise NotImplementedError
