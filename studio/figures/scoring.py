"""`studio.evaluate`'s scores for a figure, with runs that differ only in their seed taken together."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import takewhile
from typing import Any

import pandas as pd

from studio.data.collection import Collection
from studio.evaluation.context import label_columns
from studio.evaluation.evaluate import score_models
from studio.evaluation.held_out import cautions
from studio.evaluation.results import seed_groups
from studio.explore.explorer import Explorer
from studio.figures.brief import Brief
from studio.models.scores import RAW

_PASSED_ON = ("split", "pairs", "flip", "target", "attributes")
_FEW_VALUES, _MOST_COLUMNS = 10, 8


@dataclass(frozen=True)
class Scored:
    rows: pd.DataFrame  # model, code, measure, value, spread over seeds, fold_spread, seeds, count, chance
    roc: list[dict[str, Any]]
    basis: str  # a sentence on the images, and on the spread if there is one

    def of(self, measure: str) -> pd.DataFrame:
        return self.rows[self.rows["measure"] == measure]


def groups_of(brief: Brief) -> dict[str, list[str]]:
    """The models' names, by the label of their line, bar or row."""
    together = {name: names for names in seed_groups(brief.encoders) for name in names}
    groups: dict[str, list[str]] = {}
    for encoder in brief.encoders:
        names = together.get(encoder.name, [encoder.name])
        if names not in groups.values():
            stem = _shared_words(names)
            label = f"{stem} ({len(names)} seeds)".strip() if len(names) > 1 else names[0]
            groups[f"{names[0]} ({len(names)} seeds)" if label in groups or not stem else label] = names
    return groups


def _shared_words(names: list[str]) -> str:
    """The start that they have in common, such as dag for dag-seed0 and dag-seed1."""
    words = zip(*(re.findall(r"[^\W\d_]+|[\d.]+|.", name) for name in names), strict=False)
    shared = "".join(each[0] for each in takewhile(lambda each: len(set(each)) == 1, words))
    return shared.rstrip("-_ =,(").removesuffix("seed").rstrip("-_ ,")


def scored(
    brief: Brief, measures: str, options: Mapping[str, Any] = {}, collection: Collection | None = None
) -> Scored:
    options = {name: brief.options[name] for name in _PASSED_ON if brief.options.get(name)} | dict(options)
    key = repr((brief.models, measures, options))
    if collection is not None or key not in brief.shared:
        said: list[str] = []
        table = score_models(
            brief.encoders,
            brief.collection if collection is None else collection,
            measures=measures,
            progress=brief.progress,
            notify=said.append,
            **options,
        ).table()
        if collection is not None:
            return _summarised(brief, table, said)
        brief.shared[key] = _summarised(brief, table, said)
    return brief.shared[key]


def label_options(brief: Brief) -> dict[str, list[str]]:
    """The columns of y and s. Where no model names its s, those with few values stand in."""
    table, given = brief.collection.table, brief.options
    columns = label_columns(
        brief.collection, brief.encoders, given.get("target") or None, given.get("attributes") or None
    )
    spare = (
        name for name in table if name not in ("id", "path", *columns["y"]) and not name.endswith("split")
    )
    few = (name for name in spare if 1 < table[name].nunique() <= _FEW_VALUES)
    return {"target": columns["y"], "attributes": columns["s"] or list(few)[:_MOST_COLUMNS]}


def training_note(explorers: list[Explorer]) -> str:
    """For a figure of a whole collection: whether its models have seen the images."""
    first = explorers[0]
    return " ".join(cautions(first._whole, first.collection, "all", [each._encoder for each in explorers]))


def _summarised(brief: Brief, table: pd.DataFrame, said: list[str]) -> Scored:
    label_of = {name: label for label, names in groups_of(brief).items() for name in names} | {RAW: RAW}
    own = table[table["model"].isin(label_of)].reindex(
        columns=["model", "code", "measure", "value", "spread", "count", "chance"]
    )
    rows = (
        own.assign(model=own["model"].map(label_of))
        .groupby(["model", "code", "measure"], sort=False)
        .agg(
            value=("value", "mean"),
            spread=("value", "std"),
            fold_spread=("spread", "first"),
            seeds=("value", "size"),
            count=("count", "first"),
            chance=("chance", "mean"),
        )
        .reset_index()
    )
    # What evaluate says of the images: which they are, and anything that flatters a model.
    told = (line.replace("Scoring", "Measured on") for line in said if " are ready" not in line)
    basis = [line.replace("--split all", "split=all") for line in told]
    basis += ["\u00b1 is the standard deviation over seeds."] * bool((rows["seeds"] > 1).any())
    roc = [curve | {"model": label_of[curve["model"]]} for curve in table.attrs["roc"]]
    return Scored(rows, roc, " ".join(basis))
