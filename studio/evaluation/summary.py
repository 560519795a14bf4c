"""`studio.evaluate`'s rows arranged for reading, with the models side by side."""

import math
from typing import NamedTuple

import pandas as pd

from studio.markup import cell_output, html_table
from studio.models.report import leak_table

_FORMS = {
    "neighbour shape distance": ".4f",
    "neighbour colour distance": ".1f",
    "reconstruction error": ".4f",
}


class Part(NamedTuple):
    lines: list[list[str]]  # the header, then the rows
    note: str


def summary(table: pd.DataFrame) -> list[Part]:
    probing, parts = table["measure"].str.match(r"[ys], \w+ probe"), []
    if probing.any():
        note = "Balanced accuracy. Paper: fitted on the training split. Strict: cross-validated here."
        parts.append(Part(leak_table(table.to_dict("records"), name_models=True), note))
    if not probing.all():
        note = "For the distances, lower is closer." * bool(table["measure"].str.endswith("distance").any())
        parts.append(Part(_side_by_side(table[~probing]), note))
    return parts


def show_as_summary(table: pd.DataFrame) -> None:
    """In a notebook. It stays a plain DataFrame, and whatever is derived from it shows as one."""
    columns = list(table.columns)

    def html() -> str:
        if list(table.columns) != columns or table.empty:
            return str(pd.DataFrame._repr_html_(table))
        parts = (cell_output("", html_table(part.lines), note=part.note) for part in summary(table))
        return cell_output(f"Scores on {table.attrs['data']} (split: {table.attrs['split']})", *parts)

    object.__setattr__(table, "_repr_html_", html)


def _side_by_side(table: pd.DataFrame) -> list[list[str]]:
    models = list(table["model"].unique())
    rows: dict[tuple[str, str], dict[str, str]] = {}
    for measure, scores in table.groupby("measure", sort=False):
        for score in scores.itertuples():
            rows.setdefault((measure, score.code), {})[score.model] = _cell(
                measure, score.value, score.spread
            )
    lines, above, chance = [], "", ["Chance"] * ("chance" in table)
    for (measure, code), cells in rows.items():
        first = table[table["measure"] == measure].iloc[0]
        heading = [measure, f"{first['count']:,}", *(_cell(measure, first["chance"]) for _ in chance)]
        heading = heading if measure != above else [""] * len(heading)
        lines.append([*heading, code, *(cells.get(model, "") for model in models)])
        above = measure
    return [["Measure", "Count", *chance, "Code", *models], *lines]


def _cell(measure: str, value: float, spread: float = math.nan) -> str:
    if math.isnan(value):
        return ""
    form = _FORMS.get(measure, ".2%")
    return f"{value:{form}}" + ("" if math.isnan(spread) else f" \u00b1 {spread:{form}}")
