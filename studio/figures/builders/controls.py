"""FLF's Figure 4: accuracy against the controls."""

from contextlib import suppress

import numpy as np
import pandas as pd

from studio.data.collection import column
from studio.errors import StudioError
from studio.explore.colouring import CATEGORICAL
from studio.figures.context import FigureContext
from studio.figures.scoring import Scores, scores_for, seed_labels
from studio.printing.captions import shortened, shortened_apart
from studio.printing.charts import legend_below
from studio.printing.figure import SMALL, PrintFigure, new_figure

# The first that can be measured is shown. A classifier cannot name people who were held out whole, and
# rank-1 needs ten of them.
_MEASURES = {
    "classifier": ("y, own classifier", "Balanced accuracy (%)", "Each model's own classifier of y."),
    "open-set": ("open-set rank-1", "Rank-1 from d (%)", "Open-set rank-1 from d, on unseen people."),
    "verification": ("verification accuracy", "Verification from d (%)", "Verification accuracy from d."),
}
_MOST_PARTS = 6


def controls(context: FigureContext) -> PrintFigure:
    if len(seed_labels(context)) < 2:
        raise StudioError(
            "This compares FLF with its controls: train one with --set control=plain, and give "
            "each with --model."
        )
    kind, result = _accuracy(context)
    measure, axis, what = _MEASURES[kind]
    parts = {"all": result}
    if by := context.options["by"]:
        labels = column(context.collection, by).astype("string")
        if labels.nunique() > _MOST_PARTS:
            raise StudioError(
                f"{by} has {labels.nunique():,} values: choose a column with up to {_MOST_PARTS}."
            )
        for value in sorted(labels.dropna().unique()):
            parts[f"{by} = {value}"] = scores_for(
                context, kind, collection=context.collection.select(labels.isin([value]))
            )
    rows = pd.concat(
        [each.of(measure).query("code == 'd'").assign(part=name) for name, each in parts.items()]
    )
    rows = rows.fillna({"chance": 0.5})  # Half of the verification pairs show one person.
    models = list(rows["model"].unique())
    figure, bars, thickness = new_figure(context.width, 1.9), {}, 0.8 / len(models)
    axes = figure.add_subplot(ylabel=axis)
    for at, model in enumerate(models):
        own = rows[rows["model"] == model]
        x = own["part"].map(list(parts).index).to_numpy(float) + (at - (len(models) - 1) / 2) * thickness
        spread = 100 * own["spread"] if own["spread"].notna().any() else None
        colour = CATEGORICAL[at % len(CATEGORICAL)]
        bars[model] = axes.bar(
            x, 100 * own["value"], 0.9 * thickness, yerr=spread, color=colour, error_kw={"lw": 0.8}
        )
        upright = len(rows) / context.width > 2.6
        axes.bar_label(bars[model], fmt="%.1f", size=SMALL, padding=1.5, rotation=90 * upright)
    chance, ticks = rows.groupby("part", sort=False)["chance"].first(), np.arange(len(parts))
    line = axes.hlines(100 * chance, ticks - 0.45, ticks + 0.45, color="black", linestyle=":", linewidth=0.8)
    names = shortened_apart((name.partition(" = ")[2] or name for name in parts), 14)
    axes.set(
        xticks=ticks if by else [],
        xticklabels=names if by else [],
        xlabel=shortened(by, 40),
        ylim=(0, 118),
        yticks=range(0, 101, 20),
    )
    axes.spines["left"].set_bounds(0, 100)
    legend_below(figure, {**bars, "chance": line})
    return figure.with_caption(
        f"{what} {result.note}",
        bars=rows[["model", "part", "value", "spread", "chance", "count"]].to_dict("records"),
    )


def _accuracy(context: FigureContext) -> tuple[str, Scores]:
    *better, last = _MEASURES
    for kind in better:
        with suppress(StudioError):
            if len((result := scores_for(context, kind)).of(_MEASURES[kind][0])):
                return kind, result
    return last, scores_for(context, last)
