"""The collections and models that were last opened from the app."""

import json
from pathlib import Path

from studio.atomic import write_text
from studio.locations import cache_dir

_KEPT = 8  # of each kind


def recent(kind: str) -> list[str]:
    """The newest first. A missing or damaged list counts as empty."""
    try:
        return [str(source) for source in json.loads(_file(kind).read_bytes())]
    except (OSError, ValueError, TypeError):
        return []


def remember(kind: str, source: str) -> None:
    write_text(_file(kind), json.dumps(list(dict.fromkeys([source, *recent(kind)]))[:_KEPT]))


def _file(kind: str) -> Path:
    return cache_dir() / f"recent-{kind}.json"
