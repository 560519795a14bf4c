"""A row of results, and the table of them all."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from studio.evaluation.encoders import Encoder, own_model

COLUMNS = ["model", "code", "measure", "value", "spread", "count", "chance"]


@dataclass(frozen=True)
class Score:
    model: str
    code: str
    measure: str
    value: float
    count: int  # of pairs, trials, probes, images or seeds
    spread: float = np.nan  # a standard deviation, over folds or seeds
    chance: float = np.nan  # what guessing, or changing nothing, would score


def per_column(
    model: str, code: str, measure: str, each: Mapping[str, tuple], count: int, always: bool = False
) -> Iterator[Score]:
    """From each column's value, chance and count: their mean, and if there are several, a row for each."""
    if each:
        value, chance, _ = np.mean(list(each.values()), axis=0)
        yield Score(model, code, measure, value, count, chance=chance)
    for name, (value, chance, own) in each.items() if always or len(each) > 1 else ():
        yield Score(model, code, f"{measure}: {name}", value, int(own), chance=chance)


def table_of(scores: list[Score], encoders: list[Encoder]) -> pd.DataFrame:
    """Runs that differ only in their seed also get rows with their mean and spread."""
    table = pd.DataFrame(map(vars, scores), columns=COLUMNS)
    tables = [table]
    for names in seed_groups(encoders):
        values = table[table["model"].isin(names)].groupby(["code", "measure"], sort=False)
        summary = values["value"].agg(value="mean", spread="std", count="size")
        summary = summary.assign(chance=values["chance"].mean()).reset_index()
        tables.append(summary.assign(model=f"mean of {', '.join(names)}")[COLUMNS])
    whole = pd.concat(tables, ignore_index=True)
    return whole if whole["chance"].notna().any() else whole.drop(columns="chance")


def seed_groups(encoders: list[Encoder]) -> list[list[str]]:
    groups: dict[str, dict[int, str]] = defaultdict(dict)
    for encoder in encoders:
        if model := own_model(encoder):
            training = model._config["training"]
            settings = {**training["settings"], "seed": None, "validate_every": None}
            recipe = [settings, *(training.get(key) for key in ("faces", "steps_done", "init"))]
            groups[json.dumps(recipe, sort_keys=True)].setdefault(training["settings"]["seed"], encoder.name)
    return [list(seeds.values()) for seeds in groups.values() if len(seeds) > 1]
