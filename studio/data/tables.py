"""A table of paths and labels."""

import re
from pathlib import Path

import pandas as pd

from studio.data.collection import Collection, Origin, column_name
from studio.data.delimited import NO, YES, Row, plain_number, read_rows
from studio.data.joining import joined_to_photos
from studio.data.photo_finder import PhotoFinder, found_in_subfolders, unlisted_beside
from studio.data.splits import standard_splits
from studio.data.tree import item_id, read_tree, suffix_of
from studio.errors import StudioError, warn
from studio.faces.photo import FIRST_SUFFIXES, SUFFIXES

LeftOut = list[tuple[str, str]]  # what was not used, and why

_NAMING_COLUMNS = ("id", "path", "person", "identity", "subject", "name", "split")  # "007" is not 7
_IN_THOUSANDS = r"[+-]?[1-9]\d{0,2}(?:[,. ]\d{3})+(?:[.,]\d+)?"
_MISSING = ["na", "n/a", "#n/a", "nan", "null"]
_SPREADSHEET_ERROR = r"#[^\s#]+[!?]|#{3,}|err:\d+"  # such as #DIV/0!, in any language
_PATH_HEADING = re.compile(r"(image|img|photo|file)?[ _]?(path|file|file[ _]?name|name)|image([ _]id)?|photo")
_NO_HEADING = re.compile(r"\W*|[(\[].*|.*\.\w{2,5}|n/?a|units?")  # a gap, a unit or a file's name


def read_table(path: Path, as_released: bool = False) -> Collection:
    left_out: LeftOut = []
    rows, root, layout = read_rows(path), path.absolute().parent, "a table of photos"
    if as_released or any(names_photo(cell) for row in rows for cell in row.cells):
        cells = _listed_photos(rows, path, left_out, as_released, in_subfolders=not as_released)
        others = () if as_released else unlisted_beside(cells["path"].tolist())
        left_out += [(item_id(file, root), "a photo that no row names") for file in others]
    else:
        cells = joined_to_photos(_cells_without_paths(rows, path, left_out), read_tree(root), path, left_out)
        layout = "a table of ids that name photos"
    table = with_typed_labels(cells, path, left_out, as_released)
    if "id" in table and not (table["id"].is_unique and table["id"].notna().all()):
        table = table.rename(columns={"id": "given_id"})
    if "id" not in table:
        table["id"] = [item_id(Path(file), root) for file in table["path"]]
    origin = Origin(layout=layout, label_files=(path.absolute(),), left_out=tuple(left_out))
    return Collection(path.name, table[["id", "path", *table.columns.drop(["id", "path"])]], origin)


def listed_photos(path: Path, left_out: LeftOut) -> pd.DataFrame:
    """A table's cells as text, with each photo's full `path`."""
    return _listed_photos(read_rows(path), path, left_out, as_released=False)


def with_typed_labels(
    cells: pd.DataFrame, path: Path, left_out: LeftOut, as_released: bool = False
) -> pd.DataFrame:
    """One row for each photo, with numbers and yes-or-no columns as such."""
    table = cells.copy()
    for name in table.columns.drop("path"):
        table[name] = typed_labels(table[name], name, left_out, as_released)
    if "split" in table:
        table["split"] = standard_splits(table["split"], str(path))
    repeated = table.duplicated()
    left_out += [(Path(file).name, "a row that repeats another") for file in table["path"][repeated]]
    table = table[~repeated].reset_index(drop=True)
    if len(twice := table["path"][table["path"].duplicated()]):
        raise StudioError(f"{path} lists {twice.iloc[0]} twice, with different labels: keep one row.")
    return table


def names_photo(cell: str) -> bool:
    return suffix_of(cell) in SUFFIXES


def _listed_photos(
    rows: list[Row], path: Path, left_out: LeftOut, as_released: bool, in_subfolders: bool = False
) -> pd.DataFrame:
    suffixes = FIRST_SUFFIXES if as_released else SUFFIXES
    photos = (
        (i, j)
        for i, row in enumerate(rows)
        for j, cell in enumerate(row.cells)
        if suffix_of(cell) in suffixes
    )
    first, where = next(photos, (-1, -1))
    if first < 0:
        raise StudioError(f"{path} names no photo: add a 'path' column with file names such as anna/1.jpg.")
    top = first - 1 if as_released else header_among(rows[:first], where, len(rows[first].cells))
    if top < 0 and any(row.cells[1:] for row in rows):
        raise StudioError(
            f"{path} has no header: add a first row that names the columns, such as path,person."
        )
    header, body = _header_and_body(rows, top, path, left_out)
    where = header.index("path") if "path" in header else where
    for row in body:
        _check_width(row, header, path)
        if "." not in "".join(row.cells[where : where + 1]):
            raise StudioError(
                f"Line {row.line} of {path} names no photo: fill in its path, "
                "or delete the row if it holds units or totals."
            )
    header[where] = "path"
    table, finder = _cells(header, body, path, left_out), PhotoFinder(path.absolute().parent)
    files = [finder.find(text) for text in table["path"]]
    if in_subfolders and not any(file.is_file() for file in files):
        files = found_in_subfolders(table["path"].tolist(), files, path)
    if not any(file.is_file() for file in files):
        raise StudioError(
            f"No photo that {path} lists exists (the first is {files[0]}): "
            "write the paths relative to the table's folder."
        )
    if in_subfolders and 2 * len(lost := [file for file in files if not file.is_file()]) > len(files):
        warn(
            f"{len(lost):,} of the {len(files):,} photos that {path} lists are not there, such as {lost[0]}: "
            "write every path relative to the table's folder."
        )
    return table.assign(path=pd.Series(list(map(str, files)), dtype=object))


def header_among(rows: list[Row], where: int, width: int) -> int:
    """Which of the rows above the first photo is the header, or -1. Titles lie above it, and units below."""
    headings = [column_name("".join(row.cells[where : where + 1])) for row in rows]
    named = [i for i, row in enumerate(rows) if "path" in map(column_name, row.cells)]
    wide = [i for i, row in enumerate(rows) if len(row.cells) >= width]
    likely = [i for i in wide if _PATH_HEADING.fullmatch(headings[i])]
    possible = [i for i in wide if not _NO_HEADING.fullmatch(headings[i])]
    others = [i for i in wide[:1] or range(len(rows))[-1:] if "." not in headings[i]]
    return (named or likely[:1] or possible or others or [-1])[-1]


def _cells_without_paths(rows: list[Row], path: Path, left_out: LeftOut) -> pd.DataFrame:
    """The header is the first row that is as wide as any."""
    if not rows:
        return pd.DataFrame()
    widths = [len(row.cells) for row in rows]
    return _cells(*_header_and_body(rows, widths.index(max(widths)), path, left_out), path, left_out)


def _header_and_body(rows: list[Row], top: int, path: Path, left_out: LeftOut) -> tuple[list[str], list[Row]]:
    header, body = [column_name(cell) for cell in rows[top].cells] if top >= 0 else ["path"], []
    left_out += [(f"line {row.line} of {path.name}", "above the header") for row in rows[: max(top, 0)]]
    for row in rows[top + 1 :]:
        if [column_name(cell) for cell in row.cells] == header:
            left_out.append((f"line {row.line} of {path.name}", "the header again"))
        else:
            body.append(row)
    return header, body


def _check_width(row: Row, header: list[str], path: Path) -> None:
    if len(row.cells) > len(header):
        raise StudioError(
            f"Line {row.line} of {path} has more cells than the header: "
            "name every column, and put quotes around cells that hold the separator."
        )


def _cells(header: list[str], body: list[Row], path: Path, left_out: LeftOut) -> pd.DataFrame:
    padded = [row.cells + [""] * (len(header) - len(row.cells)) for row in body]
    whole = pd.DataFrame(padded, columns=range(len(header)), dtype="string")
    left_out += [
        (f"column {i + 1} of {path.name}", "it has no name")
        for i, name in enumerate(header)
        if not name and (whole[i] != "").any()
    ]
    table = whole[[i for i, name in enumerate(header) if name]].set_axis(list(filter(None, header)), axis=1)
    if len(twice := table.columns[table.columns.duplicated()]):
        raise StudioError(f"{path} has two columns called {twice[0]!r}: rename one.")
    return table


def typed_labels(cells: pd.Series, name: str, left_out: LeftOut, as_released: bool = False) -> pd.Series:
    """Yes-or-no columns become 1 and 0, and numbers numbers. Other labels stay text."""
    cells = cells.mask(cells.fillna("") == "")
    lower = cells.str.lower()
    padded = not as_released and cells.str.fullmatch(r"0\d+", na=False).any()  # 007 is a name, and no amount
    if name not in _NAMING_COLUMNS and not padded:
        errors = lower.str.fullmatch(_SPREADSHEET_ERROR, na=False) & (not as_released)
        if (typed := _flags_or_numbers(lower.mask(lower.isin(_MISSING) | errors), as_released)) is not None:
            left_out += [(f"{cell} in {name}", "an error, read as missing") for cell in cells[errors]]
            return typed
    # "Anna" and "anna" are one label, spelt as it first appears.
    return cells if name == "id" else cells.groupby(lower).transform("first")


def _flags_or_numbers(known: pd.Series, as_released: bool) -> pd.Series | None:
    # 1,000 and 1.000 may be a thousand, so only a number with an exponent is spelt anew.
    spelt = {
        each: plain_number(each) if "e" in each and not as_released else each
        for each in known.dropna().unique()
    }
    values = set(spelt.values())
    if values <= YES | NO and not values >= {"0", "-1"} and values != {"f"}:
        return known.isin([each for each in spelt if spelt[each] in YES]).astype("Int64").mask(known.isna())
    numbers = _numbers(known.str.normalize("NFKC"))
    return numbers if numbers.count() == known.count() else None


def _numbers(cells: pd.Series) -> pd.Series:
    """The column's other cells decide whether the comma in 1,200 is decimal. If none does, it stays text."""
    grouped = cells.str.fullmatch(_IN_THOUSANDS, na=False)
    plain = cells.mask(grouped)
    comma, point = (plain.str.contains(mark, regex=False).any() for mark in ",.")
    thousands = "[ ]" if comma == point else "[. ]" if comma else "[, ]"
    cells = cells.mask(grouped, cells.str.replace(thousands, "", regex=True))
    unclear = grouped & cells.str.contains(",", regex=False, na=False) & (comma == point)
    return pd.to_numeric(cells.mask(unclear).str.replace(",", "."), errors="coerce")
