"""`studio.evaluate`'s scores for a figure, with runs that differ only in their seed taken together."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import takewhile
from typing import Any

import pandas as pd

from studio.data.collection import Collection
from studio.evaluation.context import label_columns
from studio.evaluation.evaluate import score_models
from studio.evaluation.results import COLUMNS, Results, seed_groups
from studio.figures.context import FigureContext
from studio.models.scores import RAW

_EVALUATE_OPTIONS = ("split", "pairs", "flip", "target", "attributes")
_ADVICE = re.compile(r": name other columns .*")  # A caption is for the readers of a paper.
_FEW_VALUES, _MOST_COLUMNS = 10, 8


@dataclass(frozen=True)
class Scores:
    # model, code, measure and its fields, value, spread (over seeds), fold_spread, seeds, count, chance
    rows: pd.DataFrame
    roc: list[dict[str, Any]]
    note: str  # for the caption: which images were scored, and what the spread means
    details: Mapping[str, Any] = field(default_factory=dict)  # other curves and matrices, by JSON key

    def of(self, measure: str) -> pd.DataFrame:
        return self.rows[self.rows["measure"] == measure]


def seed_labels(context: FigureContext) -> dict[str, list[str]]:
    """The label of each line, bar or row, with the names of the runs that it averages."""
    together = {name: names for names in seed_groups(context.encoders) for name in names}
    groups: dict[str, list[str]] = {}
    for encoder in context.encoders:
        names = together.get(encoder.name, [encoder.name])
        if names not in groups.values():
            stem = _shared_words(names)
            label = f"{stem} ({len(names)} seeds)".strip() if len(names) > 1 else names[0]
            groups[f"{names[0]} ({len(names)} seeds)" if label in groups or not stem else label] = names
    return groups


def _shared_words(names: list[str]) -> str:
    """The start that the names have in common, such as dag for dag-seed0 and dag-seed1."""
    words = zip(*(re.findall(r"[^\W\d_]+|[\d.]+|.", name) for name in names), strict=False)
    shared = "".join(each[0] for each in takewhile(lambda each: len(set(each)) == 1, words))
    return shared.rstrip("-_ =,(").removesuffix("seed").rstrip("-_ ,")


def scores_for(
    context: FigureContext,
    measures: str,
    options: Mapping[str, Any] = {},
    collection: Collection | None = None,
) -> Scores:
    """`collection` replaces the context's own. The scores are kept for the next figure that wants them."""
    given = {name: context.options[name] for name in _EVALUATE_OPTIONS if context.options.get(name)}
    key = (repr((context.models, measures, given := given | dict(options))), collection)
    if key not in context.score_cache:
        messages: list[str] = []
        results = score_models(
            context.encoders,
            context.collection if collection is None else collection,
            measures=measures,
            progress=context.progress,
            notify=messages.append,
            **given,
        )
        context.score_cache[key] = _summarised(context, results, messages)
    return context.score_cache[key]


def label_options(context: FigureContext) -> dict[str, list[str]]:
    """The columns of y and s. If no model names its s, the columns with few values are used."""
    table, given = context.collection.table, context.options
    columns = label_columns(
        context.collection, context.encoders, given.get("target") or None, given.get("attributes") or None
    )
    spare = (
        name for name in table if name not in ("id", "path", *columns["y"]) and not name.endswith("split")
    )
    few = (name for name in spare if 1 < table[name].nunique() <= _FEW_VALUES)
    return {"target": columns["y"], "attributes": columns["s"] or list(few)[:_MOST_COLUMNS]}


def _summarised(context: FigureContext, results: Results, messages: list[str]) -> Scores:
    table = results.table()
    label_of = {name: label for label, names in seed_labels(context).items() for name in names} | {RAW: RAW}
    own = table[table["model"].isin(label_of)].reindex(columns=COLUMNS)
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
    # The messages of `evaluate` say which images were scored, and whether a model was trained on them.
    note = [
        _ADVICE.sub(".", line).replace("Scoring", "Measured on").replace("--split all", "split=all")
        for line in messages
        if " are ready" not in line
    ]
    note += ["\u00b1 is the standard deviation over seeds."] * bool((rows["seeds"] > 1).any())
    roc = [curve | {"model": label_of[curve["model"]]} for curve in table.attrs["roc"]]
    return Scores(results.with_fields(rows), roc, " ".join(note), results.about)
