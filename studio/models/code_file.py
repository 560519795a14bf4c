"""Codes in an `.npz` file: an array per code, with `id` and `path` naming each row."""

import zlib
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from studio.atomic import replacing
from studio.data.collection import Collection
from studio.errors import StudioError, check_size

MAX_BYTES = 16_000_000_000
_NAMES = ("id", "path")
_DAMAGE = (OSError, ValueError, TypeError, EOFError, MemoryError, RuntimeError, BadZipFile, zlib.error)


def write_codes(path: Path, codes: dict[str, np.ndarray], collection: Collection) -> None:
    arrays: dict[str, Any] = {name: np.array(collection.table[name].tolist(), dtype=str) for name in _NAMES}
    arrays |= codes
    with replacing(path) as draft, draft.open("wb") as file:
        np.savez(file, **arrays)


def read_codes(path: Path) -> tuple[dict[str, np.ndarray], dict[str, np.ndarray]]:
    """The codes, and whichever of `id` and `path` the file has."""
    try:
        with np.load(path, allow_pickle=False) as file:
            check_size(path, sum(each.file_size for each in file.zip.infolist()), MAX_BYTES, "unpacked codes")
            arrays = dict(file)
    except _DAMAGE as error:
        raise StudioError(
            f"{path} is missing, damaged or holds Python objects: save plain arrays with numpy.savez, "
            "and ids as numpy.array(ids, dtype=str)."
        ) from error
    names = {name: arrays.pop(name).astype(str).ravel() for name in _NAMES if name in arrays}
    if not names:
        raise StudioError(f"{path} does not say which image each row is: add an 'id' or a 'path' array.")
    count = len(next(iter(names.values())))
    codes = {
        name: a for name, a in arrays.items() if a.ndim == 2 and len(a) == count and a.dtype.kind in "fiu"
    }
    if not codes:
        raise StudioError(
            f"{path} holds no codes: add an array of numbers with a row for each of its {count} images."
        )
    return codes, names
