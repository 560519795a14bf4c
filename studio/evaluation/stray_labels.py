"""Labels that a model's s has no value for, such as a slip in a column of yes and no."""

from collections.abc import Callable
from dataclasses import replace

import pandas as pd

from studio.data.collection import Collection
from studio.data.delimited import NO, YES
from studio.data.labels import Labels
from studio.models.encoder import Encoder

_FLAGS, _NAMED = dict.fromkeys(YES, 1) | dict.fromkeys(NO, 0), 3


def with_known_labels(
    collection: Collection, encoders: list[Encoder], notify: Callable[[str], None]
) -> Collection:
    """One "?" makes a column of yes and no into text. Such a column is read as yes and no again."""
    table = collection.table.copy()
    columns = [(name, tuple(values)) for each in encoders for name, values in each.s.values.items()]
    for name, values in dict.fromkeys(each for each in columns if each[0] in table):
        cells = collection.table[name]
        flags = cells.astype("string").str.strip().str.lower().map(_FLAGS).astype("Int64")
        if not values and not pd.api.types.is_numeric_dtype(cells) and 2 * flags.count() > cells.count():
            table[name] = flags
        labels = Labels({name: list(values)})
        if len(strays := cells[labels.numbers(table)[:, 0] < 0].dropna()):
            examples = ", ".join(map(repr, strays.astype(str).unique()[:_NAMED].tolist()))
            notify(
                f"The model knows {labels.described()}. Its reading of that is not scored on images "
                f"with another value, such as {examples}: {len(strays):,}."
            )
    return replace(collection, table=table)
