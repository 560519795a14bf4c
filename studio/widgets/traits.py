"""The kinds of trait that the widgets share, and the words that some take."""

import math
from collections.abc import Iterable
from typing import Any

import traitlets

from studio.errors import StudioError


class Anything(traitlets.Any):
    allow_none = False  # or traitlets would let None past the widget's validator


class Amount(traitlets.CFloat):
    def validate(self, obj: Any, value: Any) -> Any:
        if math.isnan(number := super().validate(obj, value)):
            self.error(obj, value)
        return number


def among(name: str, chosen: Any, known: Any) -> tuple[str, ...]:
    """None, one or several of the `known` words, in any letter case."""
    spelling = {str(word).lower(): word for word in known}
    words = [str(word).lower() for word in listed(chosen)]
    if unknown := [word for word in words if word not in spelling]:
        raise StudioError(
            f"{name} cannot be {unknown[0]!r}: choose from {', '.join(map(repr, spelling.values()))}."
        )
    return tuple(spelling[word] for word in words)


def listed(value: Any) -> list[Any]:
    if value is None:
        return []
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]
