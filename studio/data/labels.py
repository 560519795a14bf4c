"""Columns of a table as targets for a network: FLF's y and s."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from studio.data.collection import Collection, column, column_name, label_name
from studio.errors import StudioError

MAX_VALUES = 200_000  # of one column; the largest public face sets have about 100,000 people
_NO_YES = ["0", "1"]
_LISTED = 6  # a description names the values of a category with up to this many


@dataclass(frozen=True)
class Labels:
    """Each column's values. A yes-or-no column lists none and takes one output; a category takes one each."""

    values: dict[str, list[str]]

    @classmethod
    def of(cls, collection: Collection, names: Sequence[str]) -> "Labels":
        """The labels of these columns. A column that cannot be learnt raises an error."""
        for name in names:
            labels = column(collection, name)
            count = len(_values(labels, 1))
            where = f"The column {name!r} of {collection.name} has {count:,} different values"
            if count < 2:
                raise StudioError(f"{where} in the images to learn from: choose one in which they differ.")
            if count > MAX_VALUES or count > max(10, 0.9 * labels.count()):
                raise StudioError(
                    f"{where} for {labels.count():,} images, so there is nothing to learn: "
                    "group the values into a few classes, or choose another column."
                )
        return cls.found(collection.table, list(map(column_name, names)))

    @classmethod
    def found(cls, table: pd.DataFrame, names: Sequence[str], fewest: int = 1) -> "Labels":
        """The labels of each named column that has two or more values which occur `fewest` times."""
        values = {name: _values(table[name], fewest) for name in names if name in table}
        return cls({name: [] if each == _NO_YES else each for name, each in values.items() if len(each) > 1})

    def without(self, names: Sequence[str]) -> "Labels":
        return Labels({name: values for name, values in self.values.items() if name not in names})

    def transferable(self, table: pd.DataFrame) -> "Labels":
        """The columns that vary in `table` and hold mostly known values. A column of new people does not."""
        usable = {}
        for name, numbers in zip(self.values, self.numbers(table).T, strict=True):
            known = numbers[numbers >= 0]
            if len(set(known)) > 1 and 2 * len(known) > table[name].count():
                usable[name] = self.values[name]
        return Labels(usable)

    @property
    def columns(self) -> list[str]:
        return list(self.values)

    @property
    def names(self) -> list[str]:
        """A name for each output."""
        return [
            f"{name}={value}" if values else name
            for name, values in self.values.items()
            for value in values or [""]
        ]

    @property
    def width(self) -> int:
        return sum(len(values) or 1 for values in self.values.values())

    def described(self) -> str:
        def kind(values: list[str]) -> str:
            return f"{len(values):,} values" if len(values) > _LISTED else ", ".join(values) or "yes or no"

        return ", ".join(f"{name} ({kind(values)})" for name, values in self.values.items())

    def spans(self) -> Iterator[slice]:
        """Where each column lies among the outputs."""
        start = 0
        for values in self.values.values():
            yield slice(start, start := start + (len(values) or 1))

    def rivals(self, output: int) -> list[int]:
        """The other outputs of the same category."""
        span = next(span for span in self.spans() if output < span.stop)
        return [other for other in range(span.start, span.stop) if other != output]

    def class_counts(self) -> list[int]:
        return [len(values) or 2 for values in self.values.values()]

    def numbers(self, table: pd.DataFrame) -> np.ndarray:
        """`(N, columns)`: each label's place in its list, or 0 and 1, or -1 if it is missing or unknown."""
        places = [
            pd.Index([value.casefold() for value in values or _NO_YES]).get_indexer(
                _as_text(table[name]).str.casefold()
            )
            if name in table
            else np.full(len(table), -1)
            for name, values in self.values.items()
        ]
        return np.array(places, np.int64).reshape(len(places), len(table)).T

    def number(self, name: str, value: str) -> int:
        return int(Labels({name: self.values[name]}).numbers(pd.DataFrame({name: [value]}))[0, 0])

    def edited(self, outputs: np.ndarray, name: str, number: int) -> np.ndarray:
        """A copy of `outputs` in which one column has this label."""
        stated = self.outputs(np.array([[number if each == name else -1 for each in self.values]]))
        return np.where(np.isnan(stated), outputs, stated)

    def outputs(self, numbers: np.ndarray) -> np.ndarray:
        """`(N, width)`: the probabilities that state these labels, and NaN for a missing one."""
        result = np.zeros((len(numbers), self.width), np.float32)
        for span, labels in zip(self.spans(), numbers.T, strict=True):
            part = result[:, span]
            part[:] = labels[:, None] == (np.arange(part.shape[1]) if part.shape[1] > 1 else 1)
            part[labels < 0] = np.nan
        return result

    def decided(self, probabilities: np.ndarray) -> np.ndarray:
        """The likeliest label of each column: the inverse of `outputs`."""
        parts = (probabilities[:, span] for span in self.spans())
        return np.column_stack([p.argmax(axis=1) if p.shape[1] > 1 else p[:, 0] > 0.5 for p in parts]) * 1


def column_list(typed: str | Sequence[str], collection: Collection) -> list[str]:
    """Column names from a list, or from text with commas. A column's own name may hold a comma too."""
    if isinstance(typed, str):
        typed = [typed] if column_name(typed) in collection.table else typed.split(",")
    names = list(dict.fromkeys(label_name(collection, name) for name in typed if name.strip()))
    for name in names:
        column(collection, name)
    return names


def joint_labels(table: pd.DataFrame, names: Sequence[str]) -> pd.Series:
    """These columns as one text for each image."""
    texts = [_as_text(table[name]).fillna("") for name in names]
    return texts[0].str.cat(texts[1:], sep=",") if texts[1:] else texts[0]


def _as_text(labels: pd.Series) -> pd.Series:
    """The labels as text, spelt the same whether a table holds 1, 1.0 or True."""
    if pd.api.types.is_numeric_dtype(labels) and (labels.dropna().astype(float) % 1 == 0).all():
        labels = labels.astype("Int64")
    texts = labels.astype("string")
    return texts.mask(texts.str.casefold().isin(["n/a", "#n/a"]))


def _values(labels: pd.Series, fewest: int) -> list[str]:
    """The distinct values in order: numbers by size, and text by the alphabet."""
    labels = labels.dropna()
    texts = (
        _as_text(labels.sort_values())
        if pd.api.types.is_numeric_dtype(labels)
        else _as_text(labels).sort_values()
    )
    texts = texts.dropna()
    folded = texts.str.casefold()
    return texts[~folded.duplicated() & (folded.map(folded.value_counts()) >= fewest)].tolist()
