"""Reading a prepared folder: square images and their landmarks, memory-mapped. This needs no dlib."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from studio.data.aligned_set import AlignedSet
from studio.data.aligning import Preprocessing
from studio.data.collection import Collection, Origin
from studio.errors import StudioError
from studio.versioned import read_versioned

VERSION = 1
MANIFEST = "prepared.json"
TODO, DONE, FIXED_BOX, SKIPPED = range(4)  # the values in status.npy


def read_manifest(folder: Path) -> dict[str, Any]:
    required = {"name": str, "align": str, "size": int, "benchmark": bool, "terms": str, "fingerprint": str}
    return read_versioned(folder / MANIFEST, "prepared set", VERSION, required)


def read_prepared(folder: Path) -> Collection | None:
    if not (folder / MANIFEST).is_file():
        return None
    manifest = read_manifest(folder)
    status, images, _ = _arrays(folder)
    if (status == TODO).any():
        raise StudioError(f"{folder} is only partly prepared: run the same `studio prepare` again to finish.")
    try:
        stored = json.loads((folder / "table.json").read_text(encoding="utf-8"))
    except (OSError, ValueError) as error:
        raise _damaged(folder) from error
    origin = Origin(
        manifest["align"],
        benchmark=manifest["benchmark"],
        pairs=folder / "pairs.txt" if (folder / "pairs.txt").is_file() else None,
        terms=manifest["terms"],
        pixels=images,
        prepared=folder,
        layout=f"a prepared set of {manifest['name']}",
        left_out=tuple((name, "skipped in preparing: see skipped.csv") for name in skip_reasons(folder)),
    )
    paths = pd.Series(stored["path"], dtype=object)  # Arrow's strings could not hold one that is not UTF-8.
    table = pd.DataFrame(stored | {"path": ""}).convert_dtypes().assign(path=paths)
    return Collection(manifest["name"], table[status != SKIPPED], origin)


def open_prepared(collection: Collection, folder: Path, wanted: Preprocessing) -> AlignedSet:
    """`collection` with the pixels that `folder` holds for it. Its table's index counts the folder's rows."""
    manifest = read_manifest(folder)
    if (held := Preprocessing(manifest["align"], manifest["size"])) != wanted:
        raise StudioError(
            f"{folder} was prepared with --align {held.align} --size {held.size}, and this needs "
            f"--align {wanted.align} --size {wanted.size}: prepare the original photos that way."
        )
    (status, images, landmarks), rows = _arrays(folder), collection.table.index.to_numpy()
    usable = status[rows] != SKIPPED
    skipped = pd.DataFrame(skip_reasons(folder).items(), columns=["id", "reason"])
    return AlignedSet(
        collection.select(usable),
        held,
        manifest["landmark_model"],
        folder,
        skipped[skipped["id"].isin(collection.table["id"])],
        folder / "skipped.csv",
        int((status[rows] == FIXED_BOX).sum()),
        rows[usable],
        images.__getitem__,
        np.array([f"{manifest['fingerprint'][:32]}/{row}" for row in range(len(status))], object),
        landmarks,
    )


def skip_reasons(folder: Path) -> dict[str, str]:
    path = folder / "skipped.json"
    return json.loads(path.read_text(encoding="utf-8")) if path.is_file() else {}


def _arrays(folder: Path) -> list[np.ndarray]:
    try:
        return [np.load(folder / f"{name}.npy", mmap_mode="r") for name in ("status", "images", "landmarks")]
    except (OSError, ValueError, EOFError) as error:
        raise _damaged(folder) from error


def _damaged(folder: Path) -> StudioError:
    return StudioError(f"{folder} is a damaged prepared set: delete it and prepare the data again.")
