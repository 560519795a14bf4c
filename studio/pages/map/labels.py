"""Named selections as label columns.

The name `glasses` makes a yes-or-no column. The name `hair = blond` gives the selected images that value in
the column `hair`, which may be a new one or one of the collection's.
"""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from studio.data.collection import Collection, column_name
from studio.data.splits import standard_splits
from studio.errors import StudioError


def checked_name(name: str, collection: Collection) -> str:
    column, sign, value = _parts(name)
    if not column or column in ("id", "path") or (sign and not value):
        raise StudioError(f"{name!r} cannot name a selection: give a name such as glasses, or hair = blond.")
    if column in collection.table and not sign:
        raise StudioError(
            f"{collection.name} has a column {column!r} already: choose another name, or relabel the "
            f"selected images with {column} = VALUE."
        )
    if column == "split":
        value = standard_splits(pd.Series([value]), "the selection")[0]
    return f"{column} = {value}" if sign else column


def column_of(name: str) -> str:
    return _parts(name)[0]


def with_named(table: pd.DataFrame, named: Iterable[tuple[str, Iterable[int]]]) -> pd.DataFrame:
    """Where selections of one column overlap, the later one wins."""
    for name, indices in named:
        (column, sign, value), chosen = _parts(name), np.isin(np.arange(len(table)), list(indices))
        old = table.get(column, pd.Series(None, table.index, "string"))
        number = pd.to_numeric(value, errors="coerce")
        if not sign:
            labels = chosen.astype(int)
        elif pd.api.types.is_numeric_dtype(old) and pd.notna(number):
            labels = old.astype("Float64").mask(chosen, number).convert_dtypes()
        else:
            labels = old.astype("string").mask(chosen, value)
        table = table.copy(deep=False)
        table[column] = labels
    return table


def _parts(name: str) -> tuple[str, str, str]:
    column, sign, value = name.partition("=")
    return column_name(column), sign, value.strip()
