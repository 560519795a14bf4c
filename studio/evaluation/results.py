"""The scores of an evaluation as a DataFrame, and arranged for reading with the models side by side."""

import json
import math
from collections import defaultdict
from dataclasses import dataclass
from typing import Any, NamedTuple

import pandas as pd

from studio.markup import cell_output, html_table
from studio.methods import METHODS
from studio.models.encoder import Encoder
from studio.models.scores import Measure, Score, leak_table

COLUMNS = ["model", "code", "measure", "value", "spread", "count", "chance"]
FIELDS = ["kind", "column", "reads", "probe", "protocol", "format", "is_distance", "is_error"]


class Part(NamedTuple):
    lines: list[list[str]]  # the header, then the rows
    note: str


@dataclass(frozen=True)
class Results:
    scores: list[Score]
    encoders: list[Encoder]
    about: dict[str, Any]  # the data, split and flip, and the ROC curves

    def table(self) -> pd.DataFrame:
        """The public table. Runs that differ only in their seed also get rows with their mean and spread."""
        each = pd.DataFrame([vars(s) | {"measure": str(s.measure)} for s in self.scores], columns=COLUMNS)
        tables = [each]
        for names in seed_groups(self.encoders):
            values = each[each["model"].isin(names)].groupby(["code", "measure"], sort=False)
            means = values["value"].agg(value="mean", spread="std", count="size")
            means = means.assign(chance=values["chance"].mean()).reset_index()
            tables.append(means.assign(model=f"mean of {', '.join(names)}")[COLUMNS])
        table = pd.concat(tables, ignore_index=True)
        table = table if table["chance"].notna().any() else table.drop(columns="chance")
        table.attrs, columns = self.about, list(table.columns)

        def html() -> str:
            if list(table.columns) != columns or table.empty:
                return str(table.copy().to_html(notebook=True))
            parts = (cell_output("", html_table(part.lines), note=part.note) for part in self.summary(table))
            return cell_output(f"Scores on {self.about['data']} (split: {self.about['split']})", *parts)

        # A notebook shows the summary. The table stays a plain DataFrame, and so does all derived from it.
        object.__setattr__(table, "_repr_html_", html)
        return table

    def with_fields(self, table: pd.DataFrame) -> pd.DataFrame:
        """Rows that have a `measure` column, with a column added for each of the measure's `FIELDS`."""
        fields = pd.DataFrame({str(s.measure): vars(s.measure) for s in self.scores}).T[FIELDS]
        return table.join(fields, on="measure")

    def summary(self, table: pd.DataFrame) -> list[Part]:
        known = {str(score.measure): score.measure for score in self.scores}
        scores = [
            Score(**row | {"measure": known.get(row["measure"], Measure(row["measure"]))})
            for row in table.to_dict("records")
        ]
        parts = []
        if leaks := leak_table(scores, name_models=True):
            note = "Balanced accuracy. Paper: fitted on the training split. Strict: cross-validated here."
            parts.append(Part(leaks, note))
        if others := [score for score in scores if not score.measure.probe]:
            note = "For the distances, lower is closer." * any(s.measure.is_distance for s in others)
            parts.append(Part(_side_by_side(others, "chance" in table), note))
        return parts


def seed_groups(encoders: list[Encoder]) -> list[list[str]]:
    """The names of the models whose runs differ only in their seed."""
    groups: dict[str, dict[int, str]] = defaultdict(dict)
    for encoder in encoders:
        if training := encoder.training:
            settings = METHODS[encoder.method].load("settings").completed(training["settings"])
            recipe = [
                settings | {"seed": None, "validate_every": None},
                *map(training.get, ("faces", "steps_done", "init")),
            ]
            groups[json.dumps(recipe, sort_keys=True)].setdefault(settings["seed"], encoder.name)
    return [list(seeds.values()) for seeds in groups.values() if len(seeds) > 1]


def _side_by_side(scores: list[Score], with_chance: bool) -> list[list[str]]:
    models = list(dict.fromkeys(score.model for score in scores))
    rows: dict[Measure, dict[str, dict[str, Score]]] = defaultdict(lambda: defaultdict(dict))
    for score in scores:
        rows[score.measure][score.code][score.model] = score
    lines = [["Measure", "Count", *["Chance"] * with_chance, "Code", *models]]
    for measure, codes in rows.items():
        first = next(score for score in scores if score.measure == measure)
        heading = [str(measure), f"{first.count:,}", *[_cell(measure, first.chance)] * with_chance]
        for code, cells in codes.items():
            texts = (_cell(measure, cells[m].value, cells[m].spread) if m in cells else "" for m in models)
            lines.append([*heading, code, *texts])
            heading = [""] * len(heading)
    return lines


def _cell(measure: Measure, value: float, spread: float = math.nan) -> str:
    return with_spread(value, spread, measure.format)


def with_spread(value: float, spread: float, form: str) -> str:
    """Either may be NaN. A spread has no sign, even if its value has one."""
    numbers = ((value, form), (spread, form.removeprefix("+")))
    return " \u00b1 ".join(format(number, form) for number, form in numbers if not math.isnan(number))
