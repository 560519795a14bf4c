"""Codes in an `.npz` file: an array per code, with `id` and `path` naming each row."""

import zlib
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
import pandas as pd

from studio.atomic import replacing
from studio.data.aligned_set import Squares
from studio.data.collection import Collection
from studio.data.digests import array_digest
from studio.data.disk_cache import key_of
from studio.errors import StudioError, check_size
from studio.models.encoder import Codes, Encoder, code_tables, rows_of

MAX_BYTES = 16_000_000_000
_NAMES = ("id", "path")
_DAMAGE = (OSError, ValueError, TypeError, EOFError, MemoryError, RuntimeError, BadZipFile, zlib.error)


class CodeFile(Encoder):
    """Its rows are matched to images by id, or else by path."""

    takes_images = False

    def __init__(self, path: Path) -> None:
        self.name, self.source = path.name, str(path.expanduser().resolve())
        self.arrays, self.keys = read_codes(path.expanduser())
        self.code_sizes = {name: array.shape[1] for name, array in self.arrays.items()}

    def covers(self, table: pd.DataFrame) -> np.ndarray:
        return self._rows(table) >= 0

    def codes_of(self, table: pd.DataFrame) -> Codes:
        if ((rows := self._rows(table)) < 0).any():
            raise StudioError(
                f"{self.name} has no code for {table['id'].iloc[rows.argmin()]}: "
                "encode every image, and store ids as `studio encode` does."
            )
        return code_tables(rows_of(self.arrays, rows), len(rows), self.name)

    def encode_batch(self, squares: Squares) -> Codes:
        raise StudioError(
            f"{self.name} is a file of codes, which cannot encode a new photo: "
            "choose an image of the collection."
        )

    def checksum(self) -> str:
        return key_of({name: array_digest(array) for name, array in (self.arrays | self.keys).items()})

    def _rows(self, table: pd.DataFrame) -> np.ndarray:
        """The file's row for each image, or -1."""
        found = np.full(len(table), -1)
        for column, keys in self.keys.items():
            row_of = {key: row for row, key in enumerate(keys.tolist()) if key}
            found = np.where(found < 0, [row_of.get(key, -1) for key in table[column]], found)
        return found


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
