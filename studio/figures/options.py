"""A figure's options, as typed or as given in Python, each made the kind of its default."""

import math
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from studio.errors import StudioError

_RANGES = {
    "count": (1, 20),
    "k": (1, 20),
    "steps": (2, 20),
    "sample": (5, 1_000_000),
    "epochs": (1, 1000),
    **dict.fromkeys(["amount", "low", "high"], (-1, 2)),
}
_MOST_IMAGES = 40
_TRUTHS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


def checked(name: str, defaults: Mapping[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
    options = {key: list(value) if isinstance(value, list) else value for key, value in defaults.items()}
    for typed, value in given.items():
        key = (
            typed.strip()
            .lower()
            .replace("-", "_")
            .replace("color", "colour")
            .replace("n_neighbours", "n_neighbors")
        )
        if key not in defaults:
            raise StudioError(
                f"The figure {name} has no option {typed!r}: choose from {', '.join(defaults)}."
            )
        if value is not None:
            options[key] = _converted(key, defaults[key], value)
    if options.get("pairs"):
        options["pairs"] = str(Path(str(options["pairs"])).expanduser().resolve())
    if len(options.get("images", [])) > _MOST_IMAGES:
        raise StudioError(f"A figure has room for {_MOST_IMAGES} images: name fewer.")
    return options


def _converted(key: str, default: Any, value: Any) -> Any:
    if isinstance(default, list):
        if isinstance(value, str):
            return [part.strip() for part in value.split(",") if part.strip()]
        listed = list(value) if isinstance(value, list | tuple) or hasattr(value, "to_list") else [value]
        return listed if key == "images" else list(map(str, listed))
    if isinstance(default, str):
        return os.fspath(value) if isinstance(value, os.PathLike) else str(value).strip()
    if isinstance(default, bool):
        if str(value).strip().lower() not in _TRUTHS:
            raise StudioError(f"{key} = {value!r} is not allowed: give true or false.")
        return _TRUTHS[str(value).strip().lower()]
    low, high = _RANGES.get(key, (0, 1000))
    try:
        number = float(value)
    except (TypeError, ValueError):
        number = math.nan
    if not (low <= number <= high and type(default)(number) == number):
        raise StudioError(
            f"{key} = {value!r} is not allowed: give a {'whole ' * isinstance(default, int)}number "
            f"from {low} to {high:,}."
        )
    return type(default)(number)
