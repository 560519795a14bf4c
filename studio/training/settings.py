"""The settings that every method has, and the types from which a method builds its own."""

from collections.abc import Mapping
from dataclasses import MISSING, dataclass, fields
from typing import Annotated, Any

from studio.data.aligning import MAX_SIZE, MIN_SIZE
from studio.errors import StudioError
from studio.models.catalogue import Description
from studio.validation import between

MAX_STAGES = 8
Count = Annotated[int, between(0)]
Weight = Annotated[float, between(0)]
Share = Annotated[float, between(0, 1)]
Jitter = Annotated[float, between(0, 0.25)]
CodeSize = Annotated[int, between(2, 8192)]
Widths = list[Annotated[int, between(2, 4096)]]
Units = list[Annotated[int, between(0, 100)]]


@dataclass(frozen=True, kw_only=True)
class Settings:
    """A method's `small` preset explains each key.

    A key that is added after a release has a default, which must be the behaviour of the runs without it.
    """

    size: Annotated[int, between(MIN_SIZE, MAX_SIZE)]
    crop: list[Count]
    split_seed: Count
    batch_size: Annotated[int, between(2, 8192)]
    steps: Annotated[int, between(1)]
    learning_rate: Weight
    mixed_precision: bool
    validate_every: Annotated[int, between(1)]
    seed: Count

    def __post_init__(self) -> None:
        crop = self.crop or [0, 0, self.size]
        if not (len(crop) == 3 and crop[2] >= MIN_SIZE and max(crop[:2]) + crop[2] <= self.size):
            raise StudioError(
                f"crop = {crop} is not a square of {MIN_SIZE} pixels or more within size = {self.size}: "
                "give [left, top, side], or [] for the whole."
            )
        object.__setattr__(self, "crop", crop)

    @classmethod
    def completed(cls, stored: Mapping[str, Any]) -> dict[str, Any]:
        """Stored settings, with the default of each key that was added since."""
        added = {
            f.name: f.default_factory() if callable(f.default_factory) else f.default for f in fields(cls)
        }
        return {key: value for key, value in added.items() if value is not MISSING} | dict(stored)

    @staticmethod
    def describe(config: Mapping[str, Any]) -> Description:
        """What a checkpoint with this config can do."""
        raise NotImplementedError


def check_stages(widths: list[int], units: list[int], fewest: int) -> None:
    if not fewest <= len(widths) == len(units) <= MAX_STAGES:
        raise StudioError("widths and units need a number per stage each: give two lists of one length.")
