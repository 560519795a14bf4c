"""DAG's Figure 5: accuracy over the settings that a sweep varied."""

from typing import Any

import numpy as np
import pandas as pd

from studio.errors import StudioError
from studio.evaluation.held_out import splits_of
from studio.figures.context import FigureContext
from studio.figures.scoring import scores_for, seed_labels
from studio.printing.captions import shortened_apart
from studio.printing.charts import draw_heat_map
from studio.printing.figure import PrintFigure, new_figure

_SYMBOLS = {"appearance_weight": "Appearance weight \u03bba", "geometry_weight": "Geometry weight \u03bbg"}
_MEASURE = "verification accuracy"


def sweep(context: FigureContext) -> PrintFigure:
    models = {each.name: each for each in context.encoders}
    trained = {label: models[names[0]].training for label, names in seed_labels(context).items()}
    settings = pd.DataFrame({label: each["settings"] for label, each in trained.items()}).T.map(
        lambda value: str(value) if isinstance(value, list) else value
    )
    varied = [
        key for key in settings if key not in ("seed", "validate_every") and settings[key].nunique() > 1
    ]
    if not 1 <= len(varied) <= 2:
        raise StudioError(
            "A sweep's runs differ in one or two settings, and these differ in "
            f"{', '.join(varied) or 'none'}: "
            "give the folder that `studio sweep` wrote, with --model."
        )
    if unfinished := [
        label for label, each in trained.items() if each["steps_done"] < each["settings"]["steps"]
    ]:
        raise StudioError(f"The run {unfinished[0]} is not finished: run the same `studio sweep` again.")
    if settings.duplicated(varied).any():
        raise StudioError(
            "Two of these runs have the same settings, but other data or the same seed: leave one out."
        )
    # Settings are chosen from this figure, so it keeps off the test split where it can.
    splits, options = splits_of(context.collection, context.encoders), {}
    if (
        splits is not None
        and (splits == "validation").any()
        and not (context.options["split"] or context.options["pairs"])
    ):
        options["split"] = "validation"
    result = scores_for(context, "verification", options)
    code = context.options["code"] or next(
        (c for c in ("identity", "d") if c in set(result.rows["code"])), ""
    )
    rows = result.of(_MEASURE).query("code == @code").join(settings[varied], on="model")
    if rows.empty:
        raise StudioError(
            f"These models have no code {code!r}: choose {', '.join(result.rows['code'].unique())}."
        )
    figure = (_grid if len(varied) == 2 else _line)(rows, varied, context.width)
    return figure.with_caption(
        f"Verification accuracy (%) of the {code} code. {result.note}",
        runs=rows[[*varied, "value", "spread", "seeds"]].to_dict("records"),
    )


def _texts(values: Any) -> list[str]:
    return shortened_apart((f"{value:g}" if isinstance(value, float) else value for value in values), 14)


def _grid(rows: pd.DataFrame, keys: list[str], width: float) -> PrintFigure:
    values, spreads = (
        rows.pivot(index=keys[1], columns=keys[0], values=name) for name in ("value", "spread")
    )
    figure = new_figure(width, max(1.7, 0.5 + 0.42 * len(values)))
    axes = figure.add_subplot(xlabel=_SYMBOLS.get(keys[0], keys[0]), ylabel=_SYMBOLS.get(keys[1], keys[1]))
    shares = values.to_numpy(float)
    mesh = draw_heat_map(axes, 100 * shares, shares, spreads.to_numpy(float), cmap="viridis")
    axes.set_xticks(range(values.shape[1]), _texts(values.columns))
    axes.set_yticks(range(len(values)), _texts(values.index))
    figure.colorbar(mesh, label="Accuracy (%)", aspect=16, pad=0.02).ax.spines[:].set_visible(False)
    return figure


def _line(rows: pd.DataFrame, keys: list[str], width: float) -> PrintFigure:
    rows, figure = rows.sort_values(keys), new_figure(width, 2)
    axes = figure.add_subplot(xlabel=_SYMBOLS.get(keys[0], keys[0]), ylabel="Verification accuracy (%)")
    ticks = np.arange(len(rows))
    axes.errorbar(
        ticks, 100 * rows["value"], 100 * rows["spread"].fillna(0), marker="o", markersize=4, linestyle=""
    )
    axes.set_xticks(ticks, _texts(rows[keys[0]]))
    axes.set_xlim(-0.5, len(rows) - 0.5)
    axes.set_ylim(top=min(axes.get_ylim()[1], 100.5))
    return figure
