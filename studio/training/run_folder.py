"""The run folder: what was asked for, which images went where, and whether a resumed run matches."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from studio.atomic import clear_drafts, write_text, writing_to
from studio.errors import StudioError
from studio.loop.loop import STATE
from studio.models.catalogue import SPLIT
from studio.versioned import read_versioned, write_versioned

VERSION = 1
RECORD = "run.json"
_REQUIRED = {"settings": dict, "preset": dict, "target": str, "faces": str, "command": str, "terms": list}


def earlier_run(folder: Path, resume: bool) -> dict[str, Any] | None:
    """The record of the run to resume, or None for a new run. Nothing is ever overwritten."""
    if (folder / RECORD).is_file():
        if not resume:
            raise StudioError(
                f"{folder} holds a run already: add --resume to carry it on, or choose another folder."
            )
        if (folder / "model").is_dir() and not (folder / STATE).is_file():
            raise StudioError(f"{folder} has lost its {STATE}: start a new run from its model, with --init.")
        return read_versioned(folder / RECORD, "training run", VERSION, _REQUIRED)
    if folder.is_file() or any(not path.name.startswith(".") for path in folder.glob("*")):
        raise StudioError(f"{folder} holds other files: train into a new or empty folder.")
    return None


def claimed(folder: Path, before: Mapping[str, Any] | None) -> Any:
    """The folder's lock. `before` is the run that the folder held when this process first looked."""
    with writing_to(folder):
        folder.mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(folder / ".lock").acquire(timeout=0)
        except Timeout:
            raise StudioError(f"Another process is training in {folder}: wait for it, or stop it.") from None
        if before is None and (folder / RECORD).is_file():
            lock.lock.release()
            raise StudioError(f"Another run was started in {folder} meanwhile: choose another folder.")
        clear_drafts(folder)
    return lock


def check_unchanged(folder: Path, before: Mapping[str, Any], now: Mapping[str, Any]) -> None:
    """A resumed run may grow longer or validate at other times. Anything else would be a different run."""
    for key, value in now["settings"].items():
        if key not in ("steps", "validate_every") and before["settings"][key] != value:
            raise StudioError(
                f"{folder} was started with {key} = {before['settings'][key]}, not {value}: "
                "leave that as it was, or start a new run with --init."
            )
    if before["faces"] != now["faces"]:
        raise StudioError(
            f"{folder} was started on other images or labels: "
            "give the same data, or start a new run with --init."
        )


def write_record(folder: Path, record: Mapping[str, Any]) -> None:
    write_versioned(folder / RECORD, "training run", VERSION, record)


def write_split(folder: Path, people: Mapping[str, Mapping[str, str]]) -> None:
    """For each split, each image's id and person."""
    write_text(folder / SPLIT, json.dumps(people, indent=1) + "\n")
