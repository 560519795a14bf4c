"""Training a throwaway classifier, for the probes and the judge."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np
import torch
from torch import Tensor, nn

from studio.loop.batches import batch_rows

BATCH = 128


@contextmanager
def seeded_gradients() -> Iterator[None]:
    """The same result every time, whatever the caller's random state, which is left as it was."""
    with torch.random.fork_rng(devices=[]), torch.enable_grad():
        torch.default_generator.manual_seed(0)
        yield


def fit(
    network: nn.Module,
    loss: Callable[[np.ndarray], Tensor],
    count: int,
    steps: int,
    learning_rate: float,
    done: Callable[[int], None] = lambda steps: None,
) -> None:
    """AdamW on `loss(rows)`, at a rate that falls to zero."""
    optimiser = torch.optim.AdamW(network.parameters(), learning_rate, weight_decay=0.1, fused=True)
    network.train()
    for step in range(steps):
        optimiser.param_groups[0]["lr"] = learning_rate * min((step + 1) / 20, 1 - step / steps)
        optimiser.zero_grad()
        loss(batch_rows(count, min(BATCH, count), step, seed=0)).backward()
        optimiser.step()
        done(step + 1)
    network.eval()
