"""Rows of text cells, from a file as a person or a spreadsheet saved it."""

import csv
import io
import unicodedata
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from studio.errors import StudioError

MAX_BYTES = 500_000_000
YES = frozenset({"1", "+1", "1.0", "1,0", "yes", "y", "true", "t"})
NO = frozenset({"0", "-1", "0.0", "-1.0", "0,0", "-1,0", "no", "n", "false", "f"})
_SAMPLE_ROWS = 200


class Row(NamedTuple):
    line: int
    cells: list[str]


def read_rows(path: Path) -> list[Row]:
    """The rows that hold anything, with cells trimmed and empty cells at the end dropped."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise StudioError(f"{path} is past the limit of {MAX_BYTES // 10**6} MB for a table: split it.")
        text = unicodedata.normalize("NFC", path.read_text(encoding="utf-8-sig"))
        if "\0" in text:
            raise UnicodeError
        return list(_rows(text, _separator(text)))
    except OSError as error:
        raise StudioError(f"Cannot read {path} ({error.strerror}): check the path.") from error
    except UnicodeError as error:
        raise StudioError(f"{path} is not UTF-8 text: save it as 'CSV UTF-8'.") from error
    except csv.Error as error:
        raise StudioError(f"{path} is not a readable table ({error}): check its quotation marks.") from error


def _rows(text: str, separator: str) -> Iterator[Row]:
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    for cells in reader:
        cells = [cell.strip() for cell in cells]
        while cells and not cells[-1]:
            cells.pop()
        if cells and not (cells[0].startswith("#") and cells[0][1:2] in ("", " ") and len(cells) == 1):
            yield Row(reader.line_num, cells)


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
