"""Rows of text cells, from a file as a person, a spreadsheet or a program saved it."""

import csv
import io
import json
import logging
import re
import unicodedata
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import BadZipFile, ZipFile

import pandas as pd

from studio.errors import StudioError, check_size

MAX_BYTES = 500_000_000
TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".parquet", ".jsonl", ".ndjson")
YES = frozenset({"1", "+1", "1.0", "1,0", "yes", "y", "true", "t"})
NO = frozenset({"0", "-1", "0.0", "-1.0", "0,0", "-1,0", "no", "n", "false", "f"})
_SAMPLE_ROWS = 200
_DECIMAL = re.compile(r"[+-]?\d+(?:[.,]\d*(?:e[+-]?\d\d?)?|e[+-]?\d\d?)", re.IGNORECASE)
_DAMAGE = (ValueError, LookupError, TypeError, SyntaxError, EOFError, RuntimeError, BadZipFile, zlib.error)


class Row(NamedTuple):
    line: int
    cells: list[str]


def read_rows(path: Path) -> list[Row]:
    """The rows that hold anything, with cells trimmed and empty cells at the end dropped."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise StudioError(f"{path} is past the limit of {MAX_BYTES // 10**6} MB for a table: split it.")
        if reader := _READERS.get(path.suffix.lower()):
            return _typed_rows(path, reader(path))
        text = unicodedata.normalize("NFC", path.read_text(encoding="utf-8-sig"))
        if "\0" in text:
            raise UnicodeError
        return list(_rows(text, _separator(text), path))
    except OSError as error:
        raise StudioError(f"Cannot read {path} ({error.strerror or error}): check the path.") from error
    except UnicodeError as error:
        raise StudioError(f"{path} is not UTF-8 text: save it as 'CSV UTF-8'.") from error
    except csv.Error as error:
        raise StudioError(f"{path} is not a readable table ({error}): check its quotation marks.") from error


def cell_text(value: Any) -> str:
    """A typed value as a CSV would hold it."""
    if value is None or value is pd.NA or value is pd.NaT or (isinstance(value, float) and value != value):
        return ""
    whole = isinstance(value, float) and value.is_integer()
    return unicodedata.normalize("NFC", str(int(value) if whole else value)).strip()


def plain_number(cell: str) -> str:
    """1 for 1.00 or 1E+00, as a spreadsheet may write a whole number. Anything else is left as it is."""
    if _DECIMAL.fullmatch(cell) and (value := float(cell.replace(",", "."))).is_integer():
        return str(int(value))
    return cell


def _typed_rows(path: Path, rows: Iterator[tuple[int, Iterable[Any]]]) -> list[Row]:
    try:
        texts = [(line, _trimmed(map(cell_text, values))) for line, values in rows]
    except UnicodeError:
        raise
    except _DAMAGE as error:
        raise StudioError(
            f"{path} is not a readable {path.suffix} file: save it again, or as CSV."
        ) from error
    return [Row(line, cells) for line, cells in texts if cells]


def _workbook(path: Path) -> Iterator[tuple[int, Iterable[Any]]]:
    """The first sheet that holds anything. pandas would turn an error such as #DIV/0! into a gap unseen."""
    from openpyxl import load_workbook

    with ZipFile(path) as archive:
        check_size(path, sum(each.file_size for each in archive.infolist()), MAX_BYTES, "an unpacked table")
        merges = any(b"mergeCell " in archive.read(name) for name in archive.namelist() if "sheets/" in name)
    # The quick way of reading does not see merged cells.
    with closing(load_workbook(path, read_only=not merges, data_only=True)) as book:
        for sheet in () if merges else book.worksheets:
            sheet.reset_dimensions()  # Some programs state them wrongly, which would cut rows off.
        sheets = [sheet for sheet in book.worksheets if any(map(any, sheet.values))]
        if others := ", ".join(sheet.title for sheet in sheets[1:]):
            logging.getLogger("studio").warning("Only the first sheet of %s is read, not %s.", path, others)
        tall = [each for each in sheets[0].merged_cells if each.size["rows"] > 1] if merges and sheets else []
        if tall:
            logging.getLogger("studio").warning(
                "%s has cells that are merged down several rows, such as %s. Only the first row gets "
                "their value: unmerge them, and fill in every row.",
                *(path, max(tall, key=lambda each: each.size["rows"]).coord),
            )
        yield from enumerate(sheets[0].values if sheets else (), start=1)


def _parquet(path: Path) -> Iterator[tuple[int, Iterable[Any]]]:
    table = pd.read_parquet(path, dtype_backend="numpy_nullable")
    table = table.reset_index(drop=pd.api.types.is_integer_dtype(table.index) and not table.index.name)
    yield from enumerate([table.columns, *table.itertuples(index=False)])


def _json_lines(path: Path) -> Iterator[tuple[int, Iterable[Any]]]:
    records = {}
    for line, text in enumerate(path.read_text(encoding="utf-8-sig").split("\n"), start=1):
        try:
            records[line] = {**json.loads(text.strip() or "{}")}
        except (ValueError, TypeError, RecursionError) as error:
            raise StudioError(
                f"Line {line} of {path} is not a JSON object: write one on each line."
            ) from error
    header = list({key: 0 for record in records.values() for key in record})
    yield 0, header
    yield from ((line, map(record.get, header)) for line, record in records.items())


_READERS = {".xlsx": _workbook, ".parquet": _parquet, ".jsonl": _json_lines, ".ndjson": _json_lines}


def _trimmed(cells: Iterable[str]) -> list[str]:
    trimmed = [cell.strip() for cell in cells]
    while trimmed and not trimmed[-1]:
        trimmed.pop()
    return trimmed


def _rows(text: str, separator: str, path: Path) -> Iterator[Row]:
    lines, done = io.StringIO(text).readlines(), 0
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    for cells in map(_trimmed, reader):
        if reader.line_num > done + 1 and not _is_well_quoted(lines[done : reader.line_num], separator):
            logging.getLogger("studio").warning(
                "Lines %d to %d of %s are read as one row: close or delete the quotation mark in the first.",
                *(done + 1, reader.line_num, path),
            )
        done = reader.line_num
        if cells and not (cells[0].startswith("#") and cells[0][1:2] in ("", " ") and len(cells) == 1):
            yield Row(reader.line_num, cells)


def _is_well_quoted(lines: list[str], separator: str) -> bool:
    try:
        return bool(list(csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)))
    except csv.Error:
        return False


def _separator(text: str) -> str:
    """The separator that splits the most rows. A space is chosen only if no other splits half of them."""
    lines = list(islice(filter(str.strip, io.StringIO(text)), _SAMPLE_ROWS))

    def merit(separator: str) -> tuple[int, int]:
        rows = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        widths = Counter(len(cells) for cells in rows if len(cells) > 1)
        return widths.total(), max(widths.values(), default=0)

    best = max("\t;,|", key=merit)
    if 2 * merit(best)[0] >= len(lines):
        return best
    return " " if merit(" ")[0] >= max(1, len(lines) - 1) else ","
