"""Linear probes of DINOv2's features, which say where a hand or a microphone is."""

from typing import cast

import torch
from torch import Tensor, nn

from studio.models.helpers import shipped_helper

KINDS = ("hand", "microphone")
FEATURES = 768  # the later two of `hair-matte`'s three blocks


class Occluders(nn.Linear):
    """From `hair-matte`'s meanings of each cell, channels last, to a logit for each of the `KINDS`."""

    def __init__(self) -> None:
        super().__init__(FEATURES, len(KINDS))

    def forward(self, meanings: Tensor) -> Tensor:
        return super().forward(meanings[..., -FEATURES:])


def shipped_occluders(device: torch.device) -> Occluders:
    return cast(Occluders, shipped_helper("occluders", Occluders, device))
