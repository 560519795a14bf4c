"""What a method's network offers to the rest of the studio."""

from typing import Any, ClassVar, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from studio.data.labels import Labels


class Thing(NamedTuple):
    """Something stiff that a face wears, such as glasses."""

    amount: float  # from 0 to 1
    worn: np.ndarray  # the texture of the average face with it
    bare: np.ndarray  # and without it
    column: int  # of s


class Trait(NamedTuple):
    """An attribute that a person keeps from photo to photo, such as age."""

    amount: float  # 1 is yes
    effect: np.ndarray  # what it adds to the average face's texture, in log brightness


class Layers(NamedTuple):
    """One decoded image, and the parts from which a decoder that has them joined it. Pixels are 0 to 255."""

    image: np.ndarray
    # Each of these is an array or None.
    texture: Any = None  # shape-free, with the hair and the skin in fixed colours
    landmarks: Any = None
    hair_colour: Any = None
    typical_hair_colour: Any = None  # from s alone
    skin_colour: Any = None
    things: tuple[Thing, ...] = ()  # `texture` is without them
    traits: tuple[Trait, ...] = ()
    own_shape: Any = None  # what d adds to the landmarks
    typical_landmarks: Any = None  # from s alone
    hair_kinds: Any = None  # the part of s that changes the colour of the hair


class Network(nn.Module):
    """`forward` takes cropped images, `(N, 3, side, side)` in [-1, 1], and returns a tensor per code.

    A network is built from its config alone: a dataclass with at least `crop`, which a checkpoint stores.
    """

    config_type: ClassVar[type]
    code_sizes: dict[str, int]
    decodes = False
    revision = 0  # as `Encoder`'s
    y = s = Labels({})  # the labels that it learnt to keep in its first code, and to hold in a code `s`

    def __init__(self, config: Any) -> None:
        super().__init__()
        self.config = config

    @classmethod
    def build(cls, config: Any) -> "Network":
        """A method with several kinds of network chooses among them here."""
        return cls(config)

    def cropped(self, images: Tensor) -> Tensor:
        """The part of each aligned square that the network sees."""
        left, top, side = self.config.crop
        return images[..., top : top + side, left : left + side]

    def encode(self, images: np.ndarray, landmarks: np.ndarray) -> dict[str, Tensor]:
        """The codes of aligned squares."""
        left, top, side = self.config.crop
        return self(to_tensor(images[:, top : top + side, left : left + side], self.device))

    def decode(self, codes: dict[str, Tensor]) -> np.ndarray:
        """`(N, side, side, 3)` `uint8` images, if it `decodes`."""
        raise NotImplementedError

    def layers(self, codes: dict[str, Tensor]) -> list[Layers]:
        return list(map(Layers, self.decode(codes)))

    def for_photo(self, own: dict[str, Tensor], codes: dict[str, Tensor]) -> dict[str, Tensor]:
        """What to decode for a photo whose `own` codes are changed to `codes`."""
        return codes

    def predict_y(self, codes: dict[str, Tensor]) -> Tensor:
        """The probabilities of the outputs of `y`, if it has any."""
        raise NotImplementedError

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device


def to_tensor(images: np.ndarray | Tensor, device: torch.device) -> Tensor:
    """`(N, S, S, 3)` `uint8` to `(N, 3, S, S)` in [-1, 1]."""
    if isinstance(images, np.ndarray):
        images = torch.from_numpy(np.require(images, requirements=["C", "W"]))
    return images.to(device).permute(0, 3, 1, 2).float().div_(127.5).sub_(1)


def to_pixels(images: Tensor) -> np.ndarray:
    """The inverse of `to_tensor`. One channel becomes three."""
    levels = ((images.float() + 1) * 127.5).round().clamp(0, 255).byte()
    return levels.expand(-1, 3, -1, -1).permute(0, 2, 3, 1).contiguous().cpu().numpy()
