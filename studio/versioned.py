"""The JSON file at the head of each stored format."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from studio.atomic import write_text
from studio.errors import StudioError, check_size

MAX_BYTES = 200_000_000
_DAMAGED = "{} is damaged, or is not part of a {}: restore it from a copy."


def versioned_text(kind: str, version: int, content: Mapping[str, Any]) -> str:
    return json.dumps({"format": kind, "version": version, **content}, indent=2) + "\n"


def write_versioned(path: Path, kind: str, version: int, content: Mapping[str, Any]) -> None:
    write_text(path, versioned_text(kind, version, content))


def read_versioned(path: Path, kind: str, newest: int, required: Mapping[str, type]) -> dict[str, Any]:
    """`required` gives the type of each key that must be there."""
    try:
        check_size(path, path.stat().st_size, MAX_BYTES, f"the record of a {kind}")
        return parse_versioned(path.read_bytes(), path, kind, newest, required)
    except OSError as error:
        raise StudioError(_DAMAGED.format(path, kind)) from error


def parse_versioned(
    text: bytes, path: Path | str, kind: str, newest: int, required: Mapping[str, type]
) -> dict[str, Any]:
    damaged = StudioError(_DAMAGED.format(path, kind))
    try:
        content = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise damaged from error
    if not (
        isinstance(content, dict) and content.get("format") == kind and type(content.get("version")) is int
    ):
        raise damaged
    if content["version"] > newest:
        raise StudioError(
            f"{path} is a {kind} of version {content['version']}, and this release reads up to {newest}: "
            "upgrade disentangle-studio."
        )
    if not all(isinstance(content.get(key), expected) for key, expected in required.items()):
        raise damaged
    return content
