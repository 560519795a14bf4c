"""Checking named settings against their types. Presets, figure options and map settings all use this."""

import difflib
from collections.abc import Mapping
from typing import Any, get_type_hints

from annotated_types import Interval

from studio.errors import StudioError

_SPELLINGS = {"-": "_", "optimizer": "optimiser", "color": "colour", "n_neighbours": "n_neighbors"}


def between(low: float, high: float | None = None) -> Interval:
    """The range of a number, for `Annotated[int, between(1, 20)]`."""
    return Interval(ge=low, le=high)


def field_types(settings: type) -> dict[str, Any]:
    return get_type_hints(settings, include_extras=True)


def standard_key(typed: str) -> str:
    key = typed.strip().lower()
    for other, ours in _SPELLINGS.items():
        key = key.replace(other, ours)
    return key


def validated(
    types: Mapping[str, Any], given: Mapping[str, Any], where: str, remedy: str = ""
) -> dict[str, Any]:
    """`given` with its keys in our spelling, and each value converted to the type that `types` gives it.

    `where` names the source of the values in a refusal, and `remedy` says where all the keys are listed.
    """
    result = {}
    for typed, value in given.items():
        if (key := standard_key(typed)) not in types:
            close = [f"did you mean {name}?" for name in difflib.get_close_matches(key, types, n=1)]
            advice = next(iter(close), remedy or f"choose from {', '.join(types)}.")
            raise StudioError(f"There is no setting {typed!r} (in {where}): {advice}")
        result[key] = _converted(types[key], value, f"{key} = {value!r} (in {where})")
    return result


def _converted(kind: Any, value: Any, what: str) -> Any:
    from pydantic import ConfigDict, TypeAdapter  # late: it takes a tenth of a second

    adapter = TypeAdapter(kind, config=ConfigDict(allow_inf_nan=False, coerce_numbers_to_str=True))
    schema = adapter.json_schema()
    if "enum" in schema:
        value = str(value).strip().lower()
    elif schema.get("items", {}).get("type") == "string" and not isinstance(value, list | tuple):
        value = [value]
    try:
        return adapter.validate_python(str(value) if isinstance(value, bool) else value)  # true is not 1
    except ValueError:
        raise StudioError(f"{what} is not allowed: give {_described(schema)}.") from None


def _described(schema: Mapping[str, Any]) -> str:
    if "enum" in schema:
        return f"one of {', '.join(schema['enum'])}"
    if "items" in schema:
        return f"a list in square brackets, with {_described(schema['items'])} for each item"
    kinds = {"boolean": "true or false", "integer": "a whole number", "number": "a number"}
    low = f" from {schema['minimum']:g}" if "minimum" in schema else ""
    high = f" to {schema['maximum']:,.10g}" if "maximum" in schema else " up" * bool(low)
    return kinds.get(schema.get("type", ""), "text") + low + high
