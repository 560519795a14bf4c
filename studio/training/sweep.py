"""A run for each combination of some settings' values."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from math import prod
from typing import Any, get_origin

from studio.errors import StudioError
from studio.training.presets import checked, parse_change, setting_types

MAX_RUNS = 1000


def values_of(changes: Sequence[str], method: str) -> dict[str, list[Any]]:
    """From `KEY=A,B,C`. A setting that is itself a list takes `KEY=[1,2],[3,4]`."""
    lists = {key for key, kind in setting_types(method).items() if get_origin(kind) is list}
    swept: dict[str, list[Any]] = {}
    for change in changes:
        typed, _, text = change.partition("=")
        whole = typed.strip().lower().replace("-", "_") in lists and "[" not in text
        for part in [text] if whole else re.findall(r"\[[^\]]*\]|[^,\s]+", text) or [text]:
            key, value = parse_change(f"{typed}={part}" if "=" in change else change)
            ((key, value),) = checked({key: value}, "the sweep", method).items()
            if value not in swept.setdefault(key, []):
                swept[key].append(value)
    return swept


def combinations(values: Mapping[str, list[Any]]) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each run's folder name and settings. Every combination has one seed before any has a second."""
    varied = [key for key in values if len(values[key]) > 1 and key != "seed"]
    count = prod(map(len, values.values()))
    if not 1 < count <= MAX_RUNS:
        raise StudioError(
            f"A sweep has 2 to {MAX_RUNS:,} runs, and this has {count:,}: list values, as in "
            "--set appearance_weight=0,1.3 --set geometry_weight=0,0.75."
        )
    keys = sorted(values, key=lambda key: key != "seed")
    for chosen in product(*(values[key] for key in keys)):
        settings = dict(zip(keys, chosen, strict=True))
        # The seed is always in the name, so that a later sweep can add seeds to this one.
        words = [f"{key}={_word(settings[key])}" for key in sorted(varied)] + [
            f"seed={settings.get('seed', 0)}"
        ]
        yield ",".join(words), settings


def _word(value: Any) -> str:
    return (
        f"{value:.12g}"
        if isinstance(value, float)
        else re.sub(r"[^\w.]+", "-", str(value).lower()).strip("-")
    )
