"""Writing a table that people will open in a spreadsheet."""

from pathlib import Path
from typing import Any

import pandas as pd

from studio.atomic import write_text


def csv_text(table: pd.DataFrame) -> str:
    """A cell that a spreadsheet would run as a formula gets an apostrophe, which keeps it text."""
    text = table.apply(_inert_column).rename(columns=_inert).to_csv(index=False)
    return "\ufeff" + text  # the mark tells Excel that this is UTF-8


def write_csv(path: Path, table: pd.DataFrame) -> None:
    write_text(path, csv_text(table))


def _inert_column(cells: pd.Series) -> pd.Series:
    return cells if pd.api.types.is_numeric_dtype(cells) else cells.astype(object).map(_inert)


def _inert(cell: Any) -> Any:
    return f"'{cell}" if isinstance(cell, str) and cell[:1] in tuple("=+-@\t\r") else cell
