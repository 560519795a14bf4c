"""Checks on the settings that size a network."""

from studio.data.preprocessing import MIN_SIZE
from studio.errors import StudioError

MAX_STAGES = 8


def check_stages(widths: list[int], units: list[int], fewest: int) -> None:
    if not fewest <= len(widths) == len(units) <= MAX_STAGES:
        raise StudioError("widths and units need a number per stage each: give two lists of one length.")


def check_crop(crop: list[int], size: int) -> None:
    if crop and not (len(crop) == 3 and crop[2] >= MIN_SIZE and max(crop[:2]) + crop[2] <= size):
        raise StudioError(
            f"crop = {crop} is not a square of {MIN_SIZE} pixels or more within size = {size}: "
            "give [left, top, side], or [] for the whole."
        )
