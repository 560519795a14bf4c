"""The run folder: what was asked for, which images went where, and whether a resumed run matches."""

import json
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock, Timeout

from studio.atomic import clear_drafts, write_text, writing_to
from studio.data.aligned_set import AlignedSet
from studio.data.collection import READER_VERSION, Collection
from studio.data.opening import CollectionSource, open_as_released, open_collection
from studio.data.splits import FLF_SPLIT, SPLITS
from studio.errors import StudioError
from studio.loop.loop import STATE
from studio.models.catalogue import SPLIT, read_split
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


def reader_version(before: Mapping[str, Any] | None, of_new_run: int = READER_VERSION) -> int:
    return before.get("reader_version", 1) if before else of_new_run


def collection_for(data: CollectionSource, folder: Path, before: Mapping[str, Any] | None) -> Collection:
    """A run that the first release began carries on with the data as that release read it."""
    return open_as_released(data, str(folder)) if reader_version(before) == 1 else open_collection(data)


def own_images(
    data: AlignedSet, folder: Path, before: Mapping[str, Any] | None, notify: Callable[[str], None]
) -> AlignedSet:
    """Some faces that the first release skipped are found now. Its runs keep their own images and split."""
    recorded = read_split(folder) if reader_version(before) == 1 else {}
    splits = {image: name for name in SPLITS for image in recorded.get(name, {})}
    own = data.collection.table["id"].isin(splits).to_numpy()
    if own.all() or not splits or own.sum() < len(splits):  # If any is missing, `check_unchanged` decides.
        return data
    notify(f"{folder} keeps the images and the split that it was made with, and leaves out {(~own).sum():,}.")
    data = data.select(np.flatnonzero(own))
    table = data.collection.table.drop(columns=FLF_SPLIT, errors="ignore")
    return replace(
        data, collection=replace(data.collection, table=table.assign(split=table["id"].map(splits)))
    )


def claimed(folder: Path, before: Mapping[str, Any] | None) -> Any:
    """The folder's lock. `before` is the run that the folder held when this process first looked."""
    with writing_to(folder):
        folder.mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(folder / ".lock").acquire(timeout=0)
        except Timeout:
            raise StudioError(f"Another process is training in {folder}: wait for it, or stop it.") from None
        try:
            _check_same_run(folder, before)
        except StudioError:
            lock.lock.release()
            raise
        clear_drafts(folder)
    return lock


def _check_same_run(folder: Path, before: Mapping[str, Any] | None) -> None:
    """Preparing may take hours, in which another process may have begun, extended or replaced a run here."""
    now = earlier_run(folder, resume=True)
    if now and before:  # `before` has been given the settings that were added since it was written.
        now["settings"] = before["settings"] | now["settings"]
    if now != before:
        raise StudioError(
            f"Another process changed {folder} while this run prepared: see what is there, and start again."
        )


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
