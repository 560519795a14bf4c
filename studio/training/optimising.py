"""What the methods' optimisers have in common."""

from typing import Any

from torch import nn

_WARM_UP_SHARE = 0.05


def decay_groups(network: nn.Module, weight_decay: float) -> list[dict[str, Any]]:
    """Biases and norm scales do not decay."""
    return [
        {"params": [p for p in network.parameters() if p.ndim > 1], "weight_decay": weight_decay},
        {"params": [p for p in network.parameters() if p.ndim <= 1], "weight_decay": 0.0},
    ]


def linear_share(step: int, steps: int) -> float:
    """Of the learning rate: it warms up, then falls to zero."""
    done = (step + 0.5) / steps
    return min(done / _WARM_UP_SHARE, (1 - done) / (1 - _WARM_UP_SHARE))
