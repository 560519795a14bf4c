"""What the loop needs from a training method."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

Update = Callable[[str, Tensor], None]
"""Called with an optimiser's name and a loss: takes one step of that optimiser, and of no other."""
Arrays = dict[str, np.ndarray]
Tensors = dict[str, Tensor]


class Step:
    """One step of training, with the networks and the optimisers that it changes."""

    networks: dict[str, torch.nn.Module]  # the loop wraps these in place, for precision and many devices
    optimisers: dict[str, torch.optim.Optimizer]

    def learning_rate(self, optimiser: str, step: int) -> float:
        """A parameter group with an `lr_share` gets that share of it."""
        raise NotImplementedError

    def load(self, turn: int, rng: np.random.Generator) -> Arrays:
        """Read a batch. `turn` counts the batches of all processes.

        This runs in another thread while the step before trains, and must not use the device or torch's
        random numbers. The batch must follow from `turn` and `rng` alone, so that a resumed run repeats an
        unbroken one.
        """
        return {}

    def step(self, step: int, loaded: Tensors, update: Update) -> Tensors:
        """Train on what `load` gave, which is now on the device, and return the numbers to log.

        It should read no value back from the device, since the CPU would then wait for the GPU.
        """
        raise NotImplementedError


def as_tensors(arrays: Arrays, device: torch.device) -> Tensors:
    """On the CPU, and pinned if `device` can then fetch them while it computes."""
    tensors = {name: torch.from_numpy(np.ascontiguousarray(array)) for name, array in arrays.items()}
    return {name: each.pin_memory() for name, each in tensors.items()} if device.type == "cuda" else tensors


def uploaded(tensors: Tensors, device: torch.device) -> Tensors:
    return {name: each.to(device, non_blocking=device.type == "cuda") for name, each in tensors.items()}
