"""Finding images by a query on their labels: `tom cruise`, `smiling, age > 30`, `hair = blond`."""

import operator
import re
import unicodedata
from collections.abc import Iterator

import numpy as np
import pandas as pd

from studio.data.collection import binary_columns
from studio.data.delimited import NO, YES
from studio.errors import StudioError

_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_COMPARISON = re.compile(r"(.+?)(<=|>=|!=|==?|<|>)(.*)", re.DOTALL)


def matching(table: pd.DataFrame, query: str) -> np.ndarray:
    """A mask of the rows that meet all the conditions, which commas separate."""
    table, mask = table.drop(columns="path"), np.ones(len(table), bool)
    columns = {_folded(name): name for name in table}
    for condition in _conditions(query):
        parts = _COMPARISON.fullmatch(condition)
        if parts and (name := columns.get(_folded(parts[1]))):
            mask &= _compared(table[name], parts[2], parts[3].strip())
        elif (name := columns.get(_folded(condition))) and binary_columns(table[[name]]):
            mask &= _compared(table[name], "=", "1")
        else:
            found = _containing(table, condition)
            if parts and not found.any():
                raise StudioError(f"There is no label {parts[1].strip()!r}: choose from {', '.join(table)}.")
            mask &= found
    return mask


def _conditions(query: str) -> Iterator[str]:
    """An "and" separates comparisons too. Anywhere else, it may be a word of a label."""
    for text in filter(None, map(str.strip, query.split(","))):
        parts = re.split(r"(?i) (?:and|&&?) ", text)
        yield from parts if all(map(_COMPARISON.fullmatch, parts)) else [text]


def _compared(labels: pd.Series, sign: str, text: str) -> np.ndarray:
    numbers = pd.to_numeric(labels, errors="coerce") if sign in _ORDERS else labels
    if sign in _ORDERS or (text and pd.api.types.is_numeric_dtype(labels)):
        said = text.lower()
        number = pd.to_numeric(text, errors="coerce")
        number = (1 if said in YES else 0 if said in NO else number) if pd.isna(number) else number
        if pd.isna(number):
            raise StudioError(
                f"{labels.name} {sign} needs a number: write it as {labels.name} {sign} 1, "
                "and put commas between conditions."
            )
        mask = _ORDERS.get(sign, operator.eq)(numbers, number).to_numpy(bool, na_value=False)
    else:  # `label =` finds the images that have none.
        places, texts = _folded_values(labels)
        mask = np.array([each == _folded(text) for each in texts])[places]
    return ~mask if sign == "!=" else mask


def _containing(table: pd.DataFrame, words: str) -> np.ndarray:
    """If no label holds the whole phrase, each word may be in another. Numbers must match whole."""
    phrase = _folded(words) or words
    sought = [phrase, *phrase.split()]
    found = np.zeros((len(sought), len(table)), bool)
    for name in table.columns.drop(binary_columns(table)):
        places, texts = _folded_values(table[name])
        holds = operator.eq if pd.api.types.is_numeric_dtype(table[name]) else operator.contains
        for at, each in enumerate(sought):
            found[at] |= np.array([holds(text, each) for text in texts])[places]
    return found[0] if found[0].any() else np.asarray(found[1:].all(axis=0))


def _folded_values(labels: pd.Series) -> tuple[np.ndarray, list[str]]:
    """Each label's place among the distinct texts, the last of which stands for a missing label."""
    places, values = pd.factorize(labels)
    return places, [*(_folded(f"{v:.15g}" if isinstance(v, float) else str(v)) for v in values.tolist()), ""]


def _folded(text: str) -> str:
    """Without letter case and accents, and with a space for each underscore or hyphen."""
    if not text.isascii():
        text = "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
    return " ".join(text.casefold().replace("_", " ").replace("-", " ").split())
