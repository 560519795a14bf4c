"""A file of codes as a model: an array per code, whose rows are matched to a collection's images."""

import copy
import logging
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from studio.atomic import replacing
from studio.data.aligned_set import Squares
from studio.data.collection import Collection
from studio.data.digests import array_digest
from studio.data.disk_cache import key_of
from studio.errors import StudioError, warn
from studio.models.code_formats import NAMES, Arrays, read_arrays
from studio.models.code_rows import best_names, exact_rows, fitting_rows
from studio.models.encoder import Codes, Encoder, ModelError, code_tables, rows_of

_NAMED = 4  # arrays, in a refusal


class CodeFile(Encoder):
    """Its rows are matched by id, by path, or by the end of the path. Without names, they go by order."""

    takes_images = False

    def __init__(self, path: Path) -> None:
        self.name, self.source = path.name, str(path.expanduser().resolve())
        self.arrays, self.keys, self.lists = read_codes(path.expanduser())
        self.code_sizes = {name: array.shape[1] for name, array in self.arrays.items()}
        self.matched: dict[str, int] = {}  # the row for each id that the file does not spell out

    def matched_to(self, collection: Collection) -> Self:
        if self.matched:  # This is a part of the collection that it was matched to.
            return self
        table, count, matched = collection.table, len(next(iter(self.arrays.values()))), copy.copy(self)
        rows, lists, how = fitting_rows(self.keys, table), dict(self.lists), "name"
        if (rows < 0).all() and (best := best_names(lists, table)):
            how, rows = f"the names in {best[0]}", best[1]
            _warn_of_repeats(self.name, lists.pop(best[0]))
        elif not self.keys and count == len(table):
            how, rows = "their order alone", np.arange(count)
        elif not self.keys:
            raise StudioError(
                f"{self.name} does not say which image each row is, and has {count:,} rows for the "
                f"{len(table):,} images of {collection.name}: give a row for each in the order of its table, "
                "or add an 'id' or a 'path' array."
            )
        if lists:
            warn(
                f"{self.name} holds {', '.join(lists)}, which is left out, as it is no code"
                + f", and does not name the images of {collection.name}: the rows go by order"
                * how.startswith("their")
                + "."
            )
        unspelt = rows != exact_rows(self.keys, table)
        matched.matched = dict(zip(table["id"][unspelt], rows[unspelt].tolist(), strict=True))
        unused = count - len(set(rows[rows >= 0].tolist()))
        sizes = ", ".join(f"{name} ({size:,} numbers)" for name, size in self.code_sizes.items())
        logging.getLogger("studio").info(
            "Read %s as the codes %s, with its rows matched to the images by %s.%s",
            *(self.name, sizes, how, f" {unused:,} of its rows fit no image." * bool(unused)),
        )
        return matched

    def covers(self, table: pd.DataFrame) -> np.ndarray:
        return self._rows(table) >= 0

    def codes_of(self, table: pd.DataFrame) -> Codes:
        if ((rows := self._rows(table)) < 0).any():
            examples = (f" (its names are like {names[0]})" for names in self.keys.values())
            like = next(examples, "") if (rows < 0).all() else ""
            raise StudioError(
                f"{self.name} has no code for {table['id'].iloc[rows.argmin()]}{like}: "
                "encode every image, and store ids as `studio encode` does."
            )
        try:
            return code_tables(rows_of(self.arrays, rows), len(rows), self.name)
        except ModelError as error:
            raise error.naming(table["id"].iloc[error.row]) from None

    def encode_batch(self, squares: Squares) -> Codes:
        raise StudioError(
            f"{self.name} is a file of codes, which cannot encode a new photo: "
            "choose an image of the collection."
        )

    def checksum(self) -> str:
        return key_of({name: array_digest(array) for name, array in (self.arrays | self.keys).items()})

    def _rows(self, table: pd.DataFrame) -> np.ndarray:
        """The file's row for each image, or -1."""
        exact = exact_rows(self.keys, table)
        return np.where(exact < 0, [self.matched.get(name, -1) for name in table["id"]], exact).astype(int)


def write_codes(path: Path, codes: dict[str, np.ndarray], collection: Collection) -> None:
    arrays: dict[str, Any] = {name: np.array(collection.table[name].tolist(), dtype=str) for name in NAMES}
    arrays |= codes
    with replacing(path) as draft, draft.open("wb") as file:
        np.savez(file, **arrays)


def read_codes(path: Path) -> tuple[Arrays, Arrays, Arrays]:
    """The codes; whichever of `id` and `path` the file has; and other lists, which may name the rows."""
    arrays = {name: _flattened(array) for name, array in read_arrays(path).items()}
    names = {name: _texts(arrays.pop(name)) for name in NAMES if name in arrays}
    tables = {n: a for n, a in arrays.items() if a.ndim == 2 and a.shape[1] and a.dtype.kind in "fiu"}
    count = len(next(iter((names or tables).values()), ()))
    if not (codes := {name: _in_range(table) for name, table in tables.items() if len(table) == count}):
        each = f"each of its {count} images" if names else "each image"
        held = ", ".join(f"{name} of shape {array.shape}" for name, array in list(arrays.items())[:_NAMED])
        raise StudioError(
            f"{path} holds no codes{f', only {held}' * bool(held)}: "
            f"add an array of numbers with a row for {each}."
        )
    if any(len(keys) > count for keys in names.values()):
        raise StudioError(f"{path} has more paths than ids: give one of each for every row.")
    others = {name: array for name, array in arrays.items() if name not in codes}
    lists = {n: _texts(a) for n, a in others.items() if a.size == count and a.dtype.kind in "USiu"}
    if left_out := [name for name in others if name not in lists]:
        warn(f"{path} holds {', '.join(left_out)}, which is left out: a code is a table with {count:,} rows.")
    labels = next(iter(names.values()), [f"row {row}" for row in range(count * (not names))])
    _warn_of_repeats(path, labels)
    for name, table in codes.items():
        if len(zero := np.flatnonzero(~table.any(axis=1))):
            warn(
                f"The {name} code in {path} is all zeros in {len(zero):,} of its rows, such as "
                f"{labels[zero[0]]}: such a code has a cosine of 0 with every other."
            )
    return codes, names, lists


def _warn_of_repeats(file: object, names: Iterable[str]) -> None:
    if repeated := [str(name) for name, times in Counter(names).items() if name and times > 1]:
        warn(f"{file} repeats {len(repeated):,} of its names, such as {repeated[0]}: the last row is used.")


def _flattened(array: np.ndarray) -> np.ndarray:
    """Codes that were computed one by one, or pooled, often keep axes of one: (N, 1, D) or (N, D, 1, 1)."""
    is_table = array.ndim > 2 and array.size and array[0].size == max(array.shape[1:])
    return array.reshape(len(array), -1) if is_table else array


def _texts(names: np.ndarray) -> np.ndarray:
    return (
        np.strings.decode(names, errors="replace") if names.dtype.kind == "S" else names.astype(str)
    ).ravel()


def _in_range(table: np.ndarray) -> np.ndarray:
    """Numbers that `float32` cannot hold are scaled, which changes no cosine."""
    largest = np.abs(table).max(initial=0) if table.dtype.kind == "f" and table.itemsize > 4 else 1
    return table / largest if 0 < largest < 1e-30 or 1e30 < largest < np.inf else table
