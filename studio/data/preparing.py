"""Filling a prepared folder, in parallel. A run that stops carries on where it was."""

import hashlib
import json
import os
import shutil
from dataclasses import asdict
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from filelock import FileLock

from studio.atomic import write_text, writing_to
from studio.data import prepared
from studio.data.collection import Collection, Framing
from studio.data.prepared import DONE, FIXED_BOX, SKIPPED, TODO, Prepared
from studio.data.preprocessing import Preprocessing
from studio.data.spreadsheet import write_csv
from studio.data.workers import in_chunks
from studio.errors import StudioError
from studio.faces import landmark_model
from studio.faces.face import landmarks_beside
from studio.faces.shape import LANDMARK_COUNT
from studio.locations import cache_dir
from studio.progress import Progress, silent
from studio.versioned import write_versioned


def prepare(
    collection: Collection,
    preprocessing: Preprocessing,
    out: Path | None = None,
    progress: Progress = silent,
    workers: int | None = None,
) -> Prepared:
    """The collection's images as a model takes them, kept in `out` or else in the cache."""
    if collection._prepared:
        return _already_prepared(collection, collection._prepared, preprocessing, out)
    if not len(collection):
        raise StudioError(f"The selection from {collection.name} is empty: select at least one image.")
    model = preprocessing.landmark_model
    shared = " in one square" * bool(model and collection._framing and collection._framing.square)
    fingerprint = _fingerprint(collection, f"{preprocessing} {model}{shared}")
    folder = out or cache_dir() / "prepared" / fingerprint[:20]
    with writing_to(folder):
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / ".lock"):
            _open(folder, collection, preprocessing, fingerprint, model)
            if out:
                _store_labels(folder, collection)
            _fill(folder, collection, preprocessing, progress, workers)
    result = prepared.attach(collection, folder, np.arange(len(collection)))
    if not len(result):
        raise StudioError(
            f"No image of {collection.name} is usable. {result.skipped['reason'].iloc[0]} "
            "For images that are already cropped, or are not faces, use --align resize."
        )
    return result


def _already_prepared(
    collection: Collection, folder: Path, wanted: Preprocessing, out: Path | None
) -> Prepared:
    if out:
        raise StudioError(f"{folder} is prepared already: use it as it is, or give the original photos.")
    result = prepared.attach(collection, folder, collection.table.index.to_numpy())
    if (held := result.preprocessing) != wanted:
        raise StudioError(
            f"{folder} was prepared with --align {held.align} --size {held.size}, and this needs "
            f"--align {wanted.align} --size {wanted.size}: prepare the original photos that way."
        )
    return result


def _fingerprint(collection: Collection, recipe: str) -> str:
    digest = hashlib.sha256(f"{prepared.VERSION} {recipe}".encode())
    for index, name, path in collection.table[["id", "path"]].itertuples():
        digest.update(f"{name}\0".encode())
        if collection._pixels is not None:
            digest.update(collection._pixels[index].tobytes())
            continue
        for file in (Path(path), None if collection._benchmark else landmarks_beside(Path(path))):
            if file and file.is_file():
                stat = file.stat()
                digest.update(os.fsencode(f"{file} {stat.st_size} {stat.st_mtime_ns}"))
    return digest.hexdigest()


def _open(
    folder: Path, collection: Collection, preprocessing: Preprocessing, fingerprint: str, model: str
) -> None:
    if (folder / prepared.MANIFEST).is_file():
        if prepared.read_manifest(folder)["fingerprint"] != fingerprint:
            raise StudioError(
                f"{folder} was prepared from other files or settings: delete it, or choose another."
            )
    elif any(not path.name.startswith(".") for path in folder.iterdir()):
        raise StudioError(f"{folder} holds other files: prepare into a new or empty folder.")
    manifest = {
        "name": collection.name,
        **asdict(preprocessing),
        "landmark_model": model,
        "benchmark": collection._benchmark,
        "terms": collection._terms,
        "fingerprint": fingerprint,
    }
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
    if collection._pairs:
        shutil.copyfile(collection._pairs, folder / "pairs.txt")


def _fill(
    folder: Path,
    collection: Collection,
    preprocessing: Preprocessing,
    progress: Progress,
    workers: int | None,
) -> None:
    todo = np.flatnonzero(np.load(folder / "status.npy") == TODO)
    reasons = prepared.skip_reasons(folder)
    done = len(collection) - len(todo)
    job = f"Preparing {collection.name}"
    if len(todo):
        progress(job, done, len(collection))
        if preprocessing.align == "face":
            landmark_model.current()  # a bad model is one error, not a reason to skip every photo
    process = partial(_process, preprocessing, collection._framing)
    for rows, outcomes in in_chunks(collection, todo, process, workers):
        good = {row: got for row, got in zip(rows, outcomes, strict=True) if isinstance(got, tuple)}
        bad = {row: str(got) for row, got in zip(rows, outcomes, strict=True) if row not in good}
        if bad and collection._benchmark:
            raise StudioError(f"{collection.name} needs every image. {next(iter(bad.values()))}")
        if bad:
            reasons |= {collection.table["id"].iloc[row]: reason for row, reason in bad.items()}
            write_text(folder / "skipped.json", json.dumps(reasons))
            write_csv(folder / "skipped.csv", pd.DataFrame(reasons.items(), columns=["id", "reason"]))
        _write(folder / "images.npy", {row: image for row, (_, image, _) in good.items()})
        _write(
            folder / "landmarks.npy", {row: points.astype(np.float32) for row, (_, _, points) in good.items()}
        )
        # Last, so that a row marked as done is on the disk.
        _write(
            folder / "status.npy", {row: np.uint8(good[row][0] if row in good else SKIPPED) for row in rows}
        )
        done += len(rows)
        progress(job, done, len(collection))


def _write(path: Path, rows: dict) -> None:
    """Plain writes: through a memory map a full disk would kill the process, and memory would grow."""
    start = np.load(path, mmap_mode="r").offset
    with path.open("r+b") as file:
        for row, value in rows.items():
            file.seek(start + int(row) * value.nbytes)
            file.write(value.tobytes())
        file.flush()
        os.fsync(file.fileno())


def _process(
    preprocessing: Preprocessing, framing: Framing | None, item: Path | np.ndarray
) -> tuple[int, np.ndarray, np.ndarray]:
    """The status, the image and its landmarks."""
    if framing and preprocessing.align == "face":
        image, landmarks, missed = preprocessing.framed(item, framing)
        return FIXED_BOX if missed else DONE, image, landmarks
    return DONE, *preprocessing(item)
