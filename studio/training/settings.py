"""Presets: TOML files of settings, and `KEY=VALUE` changes to them."""

import difflib
import math
import os
import tomllib
from collections.abc import Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any, get_args

from studio.data.preprocessing import MAX_SIZE, MIN_SIZE
from studio.errors import StudioError
from studio.training.dag_settings import DagSettings
from studio.training.flf_settings import FlfSettings

PRESETS = Path(__file__).with_name("presets")
_MAX_BYTES = 100_000
SETTINGS: dict[str, type] = {"dag": DagSettings, "flf": FlfSettings}
# Any other number may be anything from 0 up.
_RANGES = {
    "size": (MIN_SIZE, MAX_SIZE),
    **dict.fromkeys(["widths", "l_widths", "decoder_widths"], (2, 4096)),
    "units": (0, 100),
    **dict.fromkeys(["code_size", "identity_size", "d_size", "l_size"], (2, 8192)),
    **dict.fromkeys(["hidden", "adversary_hidden"], (2, 8192)),
    "adversary_steps": (1, 100),
    **dict.fromkeys(["ramp", "erasure_share", "blend"], (0, 1)),
    "batch_size": (2, 8192),
    "candidates": (1, 100_000),
    "steps": (1, math.inf),
    "validate_every": (1, math.inf),
    "jitter": (0, 0.25),
    **dict.fromkeys(
        ["geometry_share", "dropout", "warped_share", "colour_jitter", "erase", "margin"], (0, 1)
    ),
}


def shipped_presets(method: str) -> dict[str, Path]:
    paths = PRESETS.glob(f"{method}-*.toml")
    return dict(sorted((path.stem.removeprefix(f"{method}-"), path) for path in paths))


def preset_path(preset: str | os.PathLike[str], method: str = "dag") -> Path:
    shipped = shipped_presets(method)
    path = shipped.get(str(preset).lower().removeprefix(f"{method}-")) or Path(preset).expanduser()
    if not path.is_file():
        raise StudioError(f"There is no preset {preset}: choose {', '.join(shipped)}, or give a TOML file.")
    return path


def read_preset(preset: str | os.PathLike[str], method: str = "dag") -> dict[str, Any]:
    path = preset_path(preset, method)
    try:
        if path.stat().st_size > _MAX_BYTES:
            raise StudioError(f"{path} is too large for a preset: start from `{_printing(method)}`.")
        return checked(tomllib.loads(path.read_text(encoding="utf-8-sig")), str(path), method)
    except (OSError, ValueError) as error:
        raise StudioError(
            f"{path} is not readable TOML ({error}): mend that, and save it as UTF-8."
        ) from error


def whole_preset(preset: str | os.PathLike[str] | None, method: str) -> dict[str, Any]:
    """Keys that a preset leaves out come from the small one."""
    return overlaid(read_preset("small", method), read_preset(preset or "small", method))


def _printing(method: str) -> str:
    return f"studio preset {'small' if method == 'dag' else f'{method}-small'}"


def overlaid(values: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """A new size with no new crop keeps the same part of the face in view."""
    size = changes.get("size", values["size"])
    return {**values, "crop": [pixels * size // values["size"] for pixels in values["crop"]], **changes}


def parse_change(text: str) -> tuple[str, Any]:
    """`KEY=VALUE`, where the value is TOML or a bare word."""
    key, equals, value = (part.strip() for part in text.partition("="))
    if not equals:
        raise StudioError(f"--set {text} has no value: write KEY=VALUE, such as steps=500.")
    for form in (value.lower(), f"[{value}]", f"0{value}"):
        try:
            return key, tomllib.loads(f"value = {form}")["value"]
        except tomllib.TOMLDecodeError:
            continue
    return key, value


def checked(values: Mapping[str, Any], where: str, method: str = "dag") -> dict[str, Any]:
    kinds, result = {field.name: field.type for field in fields(SETTINGS[method])}, {}
    for typed, value in values.items():
        key = typed.lower().replace("-", "_").replace("optimizer", "optimiser").replace("color", "colour")
        if key not in kinds:
            close = difflib.get_close_matches(key, kinds, n=1)
            remedy = f"did you mean {close[0]}?" if close else f"`{_printing(method)}` lists them all."
            raise StudioError(f"There is no setting {typed!r} (in {where}): {remedy}")
        try:
            result[key] = _converted(key, kinds[key], value)
        except ValueError as error:
            raise StudioError(f"{key} = {value!r} (in {where}) is not allowed: give {error}.") from None
    return result


def _converted(key: str, kind: Any, value: Any) -> Any:
    if kind == list[str]:  # of columns, which the data will check
        return [str(name) for name in (value if isinstance(value, list | tuple) else [value])]
    if kind != list[int] and (choices := get_args(kind)):
        if str(value).lower() not in choices:
            raise ValueError(f"one of {', '.join(choices)}")
        return value.lower()
    if kind is bool:
        if not isinstance(value, bool):
            raise ValueError("true or false")
        return value
    if kind == list[int]:
        if not isinstance(value, list | tuple):
            raise ValueError("a list of whole numbers, in square brackets")
        return [_converted(key, int, item) for item in value]
    low, high = _RANGES.get(key, (0, math.inf))
    number = isinstance(value, int | float) and not isinstance(value, bool) and math.isfinite(value)
    if not (number and low <= value <= high and kind(value) == value):
        top = "up" if high == math.inf else f"to {high}"
        raise ValueError(f"a {'whole ' * (kind is int)}number from {low} {top}")
    return kind(value)
