"""Linear probes of DINOv2's features, which say where hair, a hand or a microphone is.

They are too simple to learn where hair usually lies, so they serve at any scale, and find it at the nape too.
"""

import numpy as np
import torch
from torch import nn

from studio.models.hair_matte import MEANINGS, shipped_hair_matte
from studio.models.helpers import shipped_helper
from studio.models.network import to_tensor

KINDS = ("hair", "hand", "microphone")


class HeadProbes(nn.Linear):
    def __init__(self) -> None:
        super().__init__(MEANINGS, len(KINDS))


def head_probes(image: np.ndarray, device: torch.device) -> np.ndarray:
    """`(rows, columns, kinds)`: the logits for each of `hair-matte`'s cells in one image."""
    meanings = shipped_hair_matte(device).meanings(to_tensor(image[None], device))[0].permute(1, 2, 0)
    return shipped_helper("head-probes", HeadProbes, device)(meanings).float().cpu().numpy()
