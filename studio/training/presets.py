"""Presets: TOML files of settings, and `KEY=VALUE` changes to them."""

import os
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from studio.errors import StudioError
from studio.methods import DEFAULT_METHOD, METHODS, method_named
from studio.validation import field_types, validated

_MAX_BYTES = 100_000
Preset = str | os.PathLike[str]


def shipped_presets(method: str) -> dict[str, Path]:
    return dict(sorted((path.stem, path) for path in method_named(method).presets.glob("*.toml")))


def preset_path(preset: Preset, method: str) -> Path:
    shipped = shipped_presets(method)
    path = shipped.get(str(preset).lower().removeprefix(f"{method}-")) or Path(preset).expanduser()
    if not path.is_file():
        raise StudioError(f"There is no preset {preset}: choose {', '.join(shipped)}, or give a TOML file.")
    return path


def read_preset(preset: Preset, method: str) -> dict[str, Any]:
    """Its own keys, over those of the shipped preset that it names as `based_on`."""
    path = preset_path(preset, method)
    try:
        if path.stat().st_size > _MAX_BYTES:
            raise StudioError(f"{path} is too large for a preset: start from `{_printing(method)}`.")
        values = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise StudioError(
            f"{path} is not readable TOML ({error}): mend that, and save it as UTF-8."
        ) from error
    if (base := str(values.pop("based_on", ""))) and base not in shipped_presets(method):
        raise StudioError(f"{path} is based on {base!r}: choose from {', '.join(shipped_presets(method))}.")
    own = checked(values, str(path), method)
    return overlaid(whole_preset(base, method), own) if base else own


def whole_preset(preset: Preset | None, method: str) -> dict[str, Any]:
    """Keys that a preset leaves out come from the small one."""
    return overlaid(read_preset("small", method), read_preset(preset or "small", method))


def preset_text(name: str) -> str:
    """The file of a preset whose name may start with its method's, as `flf-small` does."""
    method = next((each for each in METHODS if name.lower().startswith(f"{each}-")), DEFAULT_METHOD)
    read_preset(name, method)
    return preset_path(name, method).read_text(encoding="utf-8-sig")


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


def setting_types(method: str) -> dict[str, Any]:
    return field_types(method_named(method).load("settings"))


def checked(values: Mapping[str, Any], where: str, method: str) -> dict[str, Any]:
    return validated(setting_types(method), values, where, f"`{_printing(method)}` lists them all.")


def _printing(method: str) -> str:
    return f"studio preset {f'{method}-' * (method != DEFAULT_METHOD)}small"
