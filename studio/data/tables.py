"""A table of paths and labels."""

import unicodedata
from functools import cache
from pathlib import Path, PureWindowsPath

import pandas as pd

from studio.data.collection import Collection, column_name
from studio.data.delimited import NO, YES, Row, read_rows
from studio.data.folders import item_id
from studio.data.splits import standard_splits
from studio.errors import StudioError
from studio.faces.photo import SUFFIXES

_NAMING_COLUMNS = ("id", "path", "person", "identity", "subject", "name", "split")  # "007" is not 7
_IN_THOUSANDS = r"[+-]?[1-9]\d{0,2}(?:[,. ]\d{3})+(?:[.,]\d+)?"


def read_table(path: Path) -> Collection:
    table = _cells(read_rows(path), path)
    finder = _PhotoFinder(path.absolute().parent)
    files = [finder.find(text) for text in table["path"]]
    if not any(file.is_file() for file in files):
        raise StudioError(
            f"No photo that {path} lists exists (the first is {files[0]}): "
            "write the paths relative to the table's folder."
        )
    table["path"] = list(map(str, files))
    for name in table.columns.drop("path"):
        table[name] = _labels(table[name], name)
    if "split" in table:
        table["split"] = standard_splits(table["split"], str(path))
    table = table.drop_duplicates(ignore_index=True)
    if len(twice := table["path"][table["path"].duplicated()]):
        raise StudioError(f"{path} lists {twice.iloc[0]} twice, with different labels: keep one row.")
    if "id" in table and not (table["id"].is_unique and table["id"].notna().all()):
        table = table.rename(columns={"id": "given_id"})
    if "id" not in table:
        table["id"] = [item_id(Path(file), finder.root) for file in table["path"]]
    return Collection(path.name, table[["id", "path", *table.columns.drop(["id", "path"])]])


def names_photo(cell: str) -> bool:
    return cell[cell.rfind(".") :].lower() in SUFFIXES


def _cells(rows: list[Row], path: Path) -> pd.DataFrame:
    """The header is the row above the first that names a photo; anything higher is a title."""
    first = next((i for i, row in enumerate(rows) if any(map(names_photo, row.cells))), None)
    if first is None:
        raise StudioError(f"{path} names no photo: add a 'path' column with file names such as anna/1.jpg.")
    if first == 0 and any(row.cells[1:] for row in rows):
        raise StudioError(
            f"{path} has no header: add a first row that names the columns, such as path,person."
        )
    header = [column_name(cell) for cell in rows[first - 1].cells] if first else ["path"]
    holds_photo = [i for i, cell in enumerate(rows[first].cells) if names_photo(cell)]
    where = header.index("path") if "path" in header else holds_photo[0]
    body = [row for row in rows[first:] if [column_name(cell) for cell in row.cells] != header]
    for row in body:
        if len(row.cells) > len(header):
            raise StudioError(
                f"Line {row.line} of {path} has more cells than the header: "
                "name every column, and put quotes around cells that hold the separator."
            )
        if "." not in "".join(row.cells[where : where + 1]):  # an empty cell, or a row of totals
            raise StudioError(
                f"Line {row.line} of {path} names no photo: fill in its path or delete the row."
            )
    header[where] = "path"
    named = [i for i, name in enumerate(header) if name]
    table = pd.DataFrame([row.cells for row in body]).reindex(columns=named).astype("string")
    table.columns = [header[i] for i in named]
    if len(twice := table.columns[table.columns.duplicated()]):
        raise StudioError(f"{path} has two columns called {twice[0]!r}: rename one.")
    return table


def _labels(cells: pd.Series, name: str) -> pd.Series:
    """Yes-or-no columns become 1 and 0, and numbers numbers. Other labels stay text."""
    cells = cells.mask(cells == "")
    lower = cells.str.lower()
    if name not in _NAMING_COLUMNS:
        known = lower.mask(lower.isin(["na", "n/a", "#n/a", "nan", "null"]))
        values = set(known.dropna())
        if values <= YES | NO and not values >= {"0", "-1"} and values != {"f"}:
            return known.isin(YES).astype("Int64").mask(known.isna())
        numbers = _numbers(known.str.normalize("NFKC"))
        if numbers.count() == known.count():
            return numbers
    # "Anna" and "anna" are one label, spelt as it first appears.
    return cells if name == "id" else cells.groupby(lower).transform("first")


def _numbers(cells: pd.Series) -> pd.Series:
    """The column's other cells decide whether the comma in 1,200 is decimal. If none does, it stays text."""
    grouped = cells.str.fullmatch(_IN_THOUSANDS, na=False)
    plain = cells.mask(grouped)
    comma, point = (plain.str.contains(mark, regex=False).any() for mark in ",.")
    thousands = "[ ]" if comma == point else "[. ]" if comma else "[, ]"
    cells = cells.mask(grouped, cells.str.replace(thousands, "", regex=True))
    unclear = grouped & cells.str.contains(",", regex=False, na=False) & (comma == point)
    return pd.to_numeric(cells.mask(unclear).str.replace(",", "."), errors="coerce")


class _PhotoFinder:
    """Finds files named on another system: backslashes, a drive, other letter case or accent forms."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._listing = cache(self._list)

    def find(self, text: str) -> Path:
        plain = self.root / text.replace("\\", "/")
        if plain.is_file():
            return plain
        typed = PureWindowsPath(text)
        # A full path from another computer can match here only by its last parts.
        starts = range(1, len(typed.parts)) if typed.anchor else [0]
        return next(filter(None, (self._follow(typed.parts[start:]) for start in starts)), plain)

    def _follow(self, parts: tuple[str, ...]) -> Path | None:
        here = self.root
        for part in parts:
            matches = (
                [here / part] if (here / part).exists() else self._listing(here).get(part.casefold(), [])
            )
            if len(matches) != 1:
                return None
            here = matches[0]
        return here

    @staticmethod
    def _list(folder: Path) -> dict[str, list[Path]]:
        listing: dict[str, list[Path]] = {}
        for path in folder.glob("*"):
            listing.setdefault(unicodedata.normalize("NFC", path.name).casefold(), []).append(path)
        return listing
