"""Which row of a file of codes belongs to which image."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Mapping
from pathlib import PureWindowsPath

import numpy as np
import pandas as pd

from studio.data.tables import names_photo

Parts = tuple[str, ...]


def exact_rows(keys: Mapping[str, np.ndarray], table: pd.DataFrame) -> np.ndarray:
    """The row whose `id` or `path` is each image's own, or -1."""
    found = np.full(len(table), -1)
    for column, names in keys.items():
        if row_of := {name: row for row, name in enumerate(names.tolist()) if name}:
            found = np.where(found < 0, [row_of.get(name, -1) for name in table[column]], found)
    return found


def fitting_rows(keys: Mapping[str, np.ndarray], table: pd.DataFrame) -> np.ndarray:
    """Also by names that are relative to a folder above the image. One that fits two images fits neither."""
    if ((rows := exact_rows(keys, table)) >= 0).all() or not keys:
        return rows
    row_of = {_parts(name): row for names in keys.values() for row, name in enumerate(names.tolist())}
    rest = table.loc[rows < 0]
    paths = [_parts(path or name) for name, path in rest[["id", "path"]].to_numpy()]
    found = [_by_an_end(parts, row_of) for parts in paths]
    if max(*found, rows.max()) < 0:
        found = [_by_an_end(_without_suffix(parts), row_of) for parts in paths]
    if max(*found, rows.max()) < 0:
        found = _in_another_format(paths, row_of)
    if max(*found, rows.max()) < 0:
        found = _from_elsewhere(list(map(_parts, rest["id"])), row_of)
    claims = Counter([*found, *rows.tolist()])
    rows[rows < 0] = [row if claims[row] == 1 else -1 for row in found]
    return rows


def best_names(lists: Mapping[str, np.ndarray], table: pd.DataFrame) -> tuple[str, np.ndarray] | None:
    """The list that names most of the images, whatever it is called, and the row for each image."""
    fits = {
        name: fitting_rows({"id": texts, "path": texts}, table)
        for name, texts in lists.items()
        if 2 * len(set(texts)) > len(texts) and not _counts_rows(texts)
    }
    best = max(fits, key=lambda name: (fits[name] >= 0).sum(), default=None)
    # A few ages or scores may match numbered files by chance.
    if best is None or 2 * (fits[best] >= 0).sum() <= min(len(table), len(lists[best])):
        return None
    return best, fits[best]


def _counts_rows(texts: np.ndarray) -> bool:
    return any(np.array_equal(texts, (np.arange(len(texts)) + first).astype(str)) for first in (0, 1))


def _by_an_end(parts: Parts, row_of: Mapping[Parts, int]) -> int:
    return next((row_of[parts[start:]] for start in range(len(parts)) if parts[start:] in row_of), -1)


def _in_another_format(paths: list[Parts], row_of: Mapping[Parts, int]) -> list[int]:
    """Codes are often computed from aligned copies, such as 1.png for 1.jpg."""
    rows = defaultdict(set)
    for parts, row in row_of.items():
        if parts and names_photo(parts[-1]):
            rows[_without_suffix(parts)].add(row)
    alone = {parts: min(each) for parts, each in rows.items() if len(each) == 1}
    return [_by_an_end(_without_suffix(parts), alone) for parts in paths]


def _without_suffix(parts: Parts) -> Parts:
    return (*parts[:-1], parts[-1].rpartition(".")[0])


def _from_elsewhere(ids: list[Parts], row_of: Mapping[Parts, int]) -> list[int]:
    """A path from another computer fits the image with whose whole id it ends."""
    rows, wanted = defaultdict(set), set(ids)
    for parts, row in row_of.items():
        for end in wanted.intersection(parts[start:] for start in range(len(parts))):
            rows[end].add(row)
    return [min(rows[each]) if len(rows[each]) == 1 else -1 for each in ids]


def _parts(path: str) -> Parts:
    return tuple(part for part in PureWindowsPath(unicodedata.normalize("NFC", path)).parts if part != "..")
