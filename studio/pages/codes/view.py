"""The state of the codes page."""

from dataclasses import dataclass, replace
from string import ascii_uppercase
from typing import Literal

from pydantic import InstanceOf, NonNegativeInt

from studio.models.encoder import Encoder
from studio.workspace.photo import Photo

CODES = ("d", "s", "l")
MAX_IMAGES = 10


def has_dsl(model: Encoder) -> bool:
    """Whether its codes are d, s and l, with named attributes in s. Other decoders get plain dimensions."""
    return not model.foreign and set(model.code_sizes) == set(CODES)


def code_order(model: Encoder) -> tuple[str, ...]:
    return CODES if has_dsl(model) else model.code_names()


def letter(index: int) -> str:
    return ascii_uppercase[index]


@dataclass(frozen=True)
class CodesView:
    """Wherever a field names an image, it holds an index into `images`."""

    images: tuple[InstanceOf[Photo], ...]
    donors: tuple[NonNegativeInt, ...] = (0, 0, 0)  # the image that gives each code, in `code_order`
    s: tuple[float, ...] | None = None  # None until it is edited
    blended: str = "d"  # this code moves `amount` of the way to that of the image `towards`
    towards: NonNegativeInt = 0
    amount: float = 0.0
    zeroed: tuple[str, ...] = ()
    with_photo: bool = False  # whether the change is also shown on the photo
    top: tuple[int, ...] | None = None  # the images along the swap grid; None means all
    side: tuple[int, ...] | None = None
    showing: Literal["mix", "grid", "leaks", "traversals"] = "mix"
    moves: tuple[tuple[str, NonNegativeInt, float], ...] = ()  # a code, a dimension, and what is added to it

    @classmethod
    def of(cls, model: Encoder, images: tuple[Photo, ...]) -> "CodesView":
        """The first image gives every code."""
        if not model.code_names():
            model.encode_sample()  # This raises the model's fault.
        codes = code_order(model)
        return cls(images, (0,) * len(codes), blended=codes[0], towards=min(1, len(images) - 1))

    @property
    def axes(self) -> tuple[list[int], list[int]]:
        """The images along the top of the swap grid, and those down its side."""
        everyone = range(len(self.images))
        top, side = ([n for n in everyone if axis is None or n in axis] for axis in (self.top, self.side))
        return top, side

    def with_images(self, images: tuple[Photo, ...]) -> "CodesView":
        """An image that stays keeps its ticks in the swap grid, and a new one is ticked."""

        def ticked(axis: tuple[int, ...] | None) -> tuple[int, ...] | None:
            unticked = [old for n, old in enumerate(self.images) if axis is not None and n not in axis]
            return tuple(n for n, new in enumerate(images) if new not in unticked) if unticked else None

        return replace(self, images=images, top=ticked(self.top), side=ticked(self.side))
