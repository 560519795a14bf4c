"""One measure of `evaluate` as a table, with the figures that show the same scores."""

from contextlib import suppress

import numpy as np
import pandas as pd

from studio.errors import StudioError
from studio.evaluation.results import with_spread
from studio.figures.build import Builder
from studio.figures.context import FigureContext
from studio.figures.scoring import Scores, scores_for
from studio.printing.saving import Printable
from studio.printing.table import PrintTable, is_best, laid_out
from studio.progress import Progress
from studio.workspace.workspace import Workspace

_OWN_TABLES = {"probes": "probes", "sensitivity": "sensitivity-table"}  # by measure, from the catalogue
_FIGURES = {"verification": ["roc"], "probes": ["leaks"], "sensitivity": ["sensitivity"], "mig": ["factors"]}
_TITLES = {"mig": "MIG", "dci": "DCI", "sap": "SAP", "factor-vae": "FactorVAE score"}


def report(
    workspace: Workspace, models: list[int], measure: str, split: str, progress: Progress
) -> dict[str, Printable]:
    """By name. Each score is computed once, however many of them show it."""
    options, cache = {"split": split}, dict[object, Scores]()
    builder = Builder(None, None, None, None, None, progress, lambda _: None, cache)
    if measure in _OWN_TABLES:
        made = {_OWN_TABLES[measure]: builder.build_named(_OWN_TABLES[measure], workspace, options, models)}
    else:
        context = FigureContext(workspace, models, options, 0, 0, progress, builder.notify, cache)
        made = {measure: _table(scores_for(context, measure), measure)}
    for name in _FIGURES.get(measure, []):
        with suppress(StudioError):  # A figure may have no room for so many models; the table has them all.
            made[name] = builder.build_named(name, workspace, options, models)
    return made


def _table(scores: Scores, measure: str) -> PrintTable:
    """A line for each measure and code, and a column for each model."""
    rows, over_seeds = scores.rows, (scores.rows["seeds"] > 1).any()
    rows = rows if over_seeds else rows.assign(spread=rows["fold_spread"])
    lower = (rows["is_distance"] | rows["is_error"]).astype(bool)
    cells = rows.assign(best=is_best(rows["value"] * np.where(lower, -1, 1), rows["measure"]))
    chances = cells.dropna(subset="chance").drop_duplicates(["measure", "code"])
    cells = pd.concat(
        [cells, chances.assign(model="Chance", value=chances["chance"], spread=np.nan, best=False)]
    )
    texts = [with_spread(*cell) for cell in cells[["value", "spread", "format"]].to_numpy()]
    notes = [
        f"{_TITLES.get(measure, measure.capitalize())}.",
        "\u00b1 is the standard deviation over folds."
        * bool(not over_seeds and rows["spread"].notna().any()),
        "For distances and errors, lower is better." * bool(lower.any()),
        scores.note,
    ]
    data = rows[["model", "code", "measure", "value", "spread", "count", "chance"]]
    return laid_out(
        data, cells.assign(text=texts), ["measure", "code"], "model", " ".join(filter(None, notes))
    )
