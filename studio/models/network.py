"""What a method's network offers to the rest of the studio."""

from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor, nn

from studio.data.labels import Labels


class Network(nn.Module):
    """`forward` takes cropped images, `(N, 3, side, side)` in [-1, 1], and returns a tensor per code.

    A network is built from its config alone: a dataclass with at least `crop`, which a checkpoint stores.
    """

    config_type: ClassVar[type]
    code_sizes: dict[str, int]
    decodes = False
    y = s = Labels({})  # the labels that it learnt to keep in its first code, and to hold in a code `s`

    def __init__(self, config: Any) -> None:
        super().__init__()
        self.config = config

    def cropped(self, images: Tensor) -> Tensor:
        """The part of each aligned square that the network sees."""
        left, top, side = self.config.crop
        return images[..., top : top + side, left : left + side]

    def encode(self, images: np.ndarray, landmarks: np.ndarray) -> dict[str, Tensor]:
        """The codes of aligned squares."""
        return self(self.cropped(to_tensor(images, self.device)))

    def decode(self, codes: dict[str, Tensor]) -> np.ndarray:
        """`(N, side, side, 3)` `uint8` images, if it `decodes`."""
        raise NotImplementedError

    def predict_y(self, codes: dict[str, Tensor]) -> Tensor:
        """The probabilities of the outputs of `y`, if it has any."""
        raise NotImplementedError

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device


def to_tensor(images: np.ndarray, device: torch.device) -> Tensor:
    """`(N, S, S, 3)` `uint8` to `(N, 3, S, S)` in [-1, 1]."""
    pixels = torch.from_numpy(np.require(images, requirements=["C", "W"]))
    return pixels.to(device).permute(0, 3, 1, 2).float().div_(127.5).sub_(1)


def to_pixels(images: Tensor) -> np.ndarray:
    """The inverse of `to_tensor`. One channel becomes three."""
    levels = ((images.float() + 1) * 127.5).round().clamp(0, 255).byte()
    return levels.expand(-1, 3, -1, -1).permute(0, 2, 3, 1).contiguous().cpu().numpy()
