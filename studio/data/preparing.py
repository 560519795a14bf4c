"""Writing a prepared folder, which can be taken to another computer. A stopped job carries on."""

import hashlib
import json
import os
import shutil
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import pandas as pd
from filelock import FileLock

from studio.atomic import write_text, writing_to
from studio.data import prepared
from studio.data.aligned_set import AlignedSet
from studio.data.aligning import Preprocessing
from studio.data.collection import READER_VERSION, Collection
from studio.data.digests import digests_of
from studio.data.disk_cache import DiskCache
from studio.data.opening import CollectionSource, open_as_released, open_collection
from studio.data.prepared import DONE, FIXED_BOX, SKIPPED, TODO
from studio.data.preprocess import Aligner, Stored, check_usable
from studio.data.spreadsheet import write_csv
from studio.errors import StudioError
from studio.faces.face import landmarks_beside
from studio.faces.shape import LANDMARK_COUNT
from studio.progress import Progress, silent
from studio.versioned import write_versioned


def collection_to_prepare(source: CollectionSource, folder: Path) -> Collection:
    """A folder that the first release began keeps the images and labels that it was made with."""
    return open_as_released(source, str(folder)) if _is_released(folder) else open_collection(source)


def _is_released(folder: Path) -> bool:
    return (folder / prepared.MANIFEST).is_file() and "reader_version" not in prepared.read_manifest(folder)


def prepare(
    collection: Collection,
    preprocessing: Preprocessing,
    folder: Path,
    progress: Progress = silent,
    workers: int | None = None,
) -> AlignedSet:
    if source := collection.origin.prepared:
        raise StudioError(f"{source} is prepared already: use it as it is, or give the original photos.")
    model, framing = preprocessing.landmark_model, collection.origin.framing
    shared = " in one square" * bool(model and framing and framing.square)
    recipe = f"{prepared.VERSION} {preprocessing} {model}{shared}"
    if _is_released(folder):
        fingerprint = _fingerprint_by_dates(collection, recipe)
    else:
        contents = [recipe, collection.table["id"].tolist(), digests_of(collection, progress)]
        fingerprint = hashlib.sha256(json.dumps(contents).encode()).hexdigest()
    with writing_to(folder):
        folder.mkdir(parents=True, exist_ok=True)
        _check_free(folder)  # Before the lock, whose file would stay among the user's own.
        with FileLock(folder / ".lock"):
            _open(folder, collection, preprocessing, fingerprint, model)
            _store_labels(folder, collection)
            _fill(folder, collection, Aligner(preprocessing, framing, DiskCache()), progress, workers)
    numbered = replace(collection, table=collection.table.reset_index(drop=True))
    return check_usable(prepared.open_prepared(numbered, folder, preprocessing))


def _fingerprint_by_dates(collection: Collection, recipe: str) -> str:
    """The first release's. It cannot tell two photos of one size and date apart."""
    digest = hashlib.sha256(recipe.encode())
    for index, name, path in collection.table[["id", "path"]].itertuples():
        digest.update(f"{name}\0".encode())
        if collection.origin.pixels is not None:
            digest.update(collection.origin.pixels[index].tobytes())
            continue
        for file in (Path(path), None if collection.origin.benchmark else landmarks_beside(Path(path))):
            if file and file.is_file():
                stat = file.stat()
                digest.update(os.fsencode(f"{file} {stat.st_size} {stat.st_mtime_ns}"))
    return digest.hexdigest()


def _check_free(folder: Path) -> None:
    names = [path.name for path in folder.iterdir() if not path.name.startswith(".")]
    if names and prepared.MANIFEST not in names:
        raise StudioError(f"{folder} holds other files: prepare into a new or empty folder.")


def _open(
    folder: Path, collection: Collection, preprocessing: Preprocessing, fingerprint: str, model: str
) -> None:
    if (folder / prepared.MANIFEST).is_file():
        if prepared.read_manifest(folder)["fingerprint"] != fingerprint:
            raise StudioError(
                f"{folder} was prepared from other files or settings: delete it, or choose another."
            )
    else:
        _check_free(folder)
    manifest = {
        "name": collection.name,
        **asdict(preprocessing),
        "landmark_model": model,
        "benchmark": collection.origin.benchmark,
        "terms": collection.origin.terms,
        "fingerprint": fingerprint,
    } | ({} if _is_released(folder) else {"reader_version": READER_VERSION})
    if not (folder / "status.npy").is_file():
        write_versioned(folder / prepared.MANIFEST, "prepared set", prepared.VERSION, manifest)
        count, size = len(collection), preprocessing.size
        np.lib.format.open_memmap(folder / "images.npy", "w+", np.uint8, (count, size, size, 3))
        np.lib.format.open_memmap(folder / "landmarks.npy", "w+", np.float32, (count, LANDMARK_COUNT, 2))
        np.save(folder / ".status.npy", np.full(count, TODO, np.uint8))
        (folder / ".status.npy").replace(folder / "status.npy")


def _store_labels(folder: Path, collection: Collection) -> None:
    table = collection.table.astype(object)
    write_text(
        folder / "table.json", json.dumps(table.where(table.notna(), None).to_dict("list"), default=str)
    )
    if collection.origin.pairs:
        shutil.copyfile(collection.origin.pairs, folder / "pairs.txt")


def _fill(
    folder: Path, collection: Collection, aligner: Aligner, progress: Progress, workers: int | None
) -> None:
    todo, reasons = np.flatnonzero(np.load(folder / "status.npy") == TODO), prepared.skip_reasons(folder)
    for chunk in aligner.in_chunks(collection, todo, progress, workers):
        good = {row: got for row, got in chunk.items() if isinstance(got, Stored)}
        if bad := {
            collection.table["id"].iloc[row]: str(got) for row, got in chunk.items() if row not in good
        }:
            if collection.origin.benchmark:
                raise StudioError(f"{collection.name} needs every image. {next(iter(bad.values()))}")
            reasons |= bad
            write_text(folder / "skipped.json", json.dumps(reasons))
            write_csv(folder / "skipped.csv", pd.DataFrame(reasons.items(), columns=["id", "reason"]))
        _write(folder / "images.npy", {row: got.square for row, got in good.items()})
        _write(folder / "landmarks.npy", {row: got.landmarks.astype(np.float32) for row, got in good.items()})
        # The status goes in last, so that a row which is marked as done is on the disk.
        status = dict.fromkeys(chunk, SKIPPED) | {
            r: FIXED_BOX if got.fixed_box else DONE for r, got in good.items()
        }
        _write(folder / "status.npy", {row: np.uint8(value) for row, value in status.items()})


def _write(path: Path, rows: dict) -> None:
    """Writes these rows of an .npy file. Through a memory map, a full disk would kill the process."""
    start = np.load(path, mmap_mode="r").offset
    with path.open("r+b") as file:
        for row, value in rows.items():
            file.seek(start + int(row) * value.nbytes)
            file.write(value.tobytes())
        file.flush()
        os.fsync(file.fileno())
