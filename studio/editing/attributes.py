"""Setting attributes by name, in a model's code s."""

import difflib
import math
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from studio.data.labels import Labels
from studio.errors import StudioError
from studio.models.encoder import Encoder

LOWEST, HIGHEST = -1.0, 2.0  # labels are 0 and 1, and beyond them the decoder exaggerates
_WORDS = {"yes": 1, "true": 1, "no": 0, "false": 0}
_LISTED = 40
_UNSEEN = 0.1  # a change of s


def readable(attribute: str) -> str:
    """`hair_colour=blond` as "Hair colour: blond"."""
    words = attribute.replace("_", " ").replace("=", ": ")
    return words[:1].upper() + words[1:]


def typed_changes(texts: Iterable[str]) -> dict[str, str]:
    """From `smiling=1`, `hair_colour=blond` or `hair_colour=blond=0.5`, perhaps several with commas."""
    changes: dict[str, str] = {}
    for text in (part.strip() for each in texts for part in each.split(",") if part.strip()):
        name, equals, value = text.rpartition("=")
        if text.isdecimal() and changes:
            raise StudioError(
                f"A comma parts two changes, so ',{text}' has no name: write a fraction as 0.5."
            )
        if not equals:
            raise StudioError(f"{text!r} has no value: write it as {text}=1.")
        if name in changes:
            raise StudioError(f"{name} is set twice: give it once.")
        changes[name] = value
    return changes


def values_by_column(model: Encoder, changes: Mapping[str, Any]) -> dict[int, float]:
    """By their place in s. `{"hair_colour": "blond"}` is the same as `{"hair_colour=blond": 1}`."""
    names, values = model.attributes, {}
    columns = {_key(name): column for column, name in enumerate(names)}
    categories = {_key(name) for name, options in model.s.values.items() if options}
    for typed, value in changes.items():
        if _key(typed) in categories:
            typed, value = f"{typed}={value}", 1
        if _key(typed) not in columns:
            category = _key(typed).partition("=")[0]
            offered = [name for name in names if _key(name).startswith(f"{category}=")]
            # A category's few values are listed, since the closest one may be a slip in the labels.
            listed = 0 < len(offered) <= _LISTED
            close = [] if listed else difflib.get_close_matches(_key(typed), names, n=1, cutoff=0.75)
            names = offered or names
            raise StudioError(
                f"{model.name} has no attribute {typed!r}: "
                + (f"did you mean {close[0]}?" if close else f"choose from {', '.join(names[:_LISTED])}.")
            )
        try:
            number = float(_WORDS.get(str(value).strip().lower(), value))
        except (TypeError, ValueError):
            number = math.nan
        if not LOWEST <= number <= HIGHEST:
            raise StudioError(
                f"{typed} = {value!r} is not allowed: give {LOWEST:g} to {HIGHEST:g}; 1 is yes."
            )
        values[names.index(typed) if typed in names else columns[_key(typed)]] = number
    return values


def with_values(
    labels: Labels, s: np.ndarray, values: Mapping[int, float], predicted: np.ndarray
) -> np.ndarray:
    """A copy of one row of s with these values. The other values of their category share what is left of 1.

    They keep their proportions, or where all are 0, take those of the `predicted` s.
    """
    s = np.array(s, float)
    for column, value in values.items():
        s[column] = value
        if rest := labels.rivals(column):
            shares = s[rest].clip(0) if (s[rest] > 0).any() else predicted[rest] + 1e-6
            s[rest] = shares / shares.sum() * np.clip(1 - value, 0, 1)
    s[list(values)] = list(values.values())
    return s


def set_already(labels: Labels, s: np.ndarray, values: Mapping[int, float]) -> list[str]:
    """The names of the attributes that `s` has at these values."""
    return [labels.names[column] for column, value in values.items() if abs(s[column] - value) < _UNSEEN]


def _key(name: str) -> str:
    """The same for every way of typing a name."""
    parts = (
        str(name).casefold().replace("grey", "gray").replace("color", "colour").replace(":", "=").split("=")
    )
    return "=".join("_".join(part.replace("-", " ").replace("_", " ").split()) for part in parts)
