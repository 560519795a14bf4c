"""DAG's Figure 7: the ROC curve of each code."""

from collections import defaultdict

import numpy as np
from matplotlib.ticker import FuncFormatter, NullFormatter

from studio.figures.context import FigureContext
from studio.figures.scoring import scores_for
from studio.printing.captions import shortened_apart
from studio.printing.charts import draw_mean, legend_below, line_style
from studio.printing.figure import FAINT, PrintFigure, new_figure


def roc(context: FigureContext) -> PrintFigure:
    result, log = scores_for(context, "verification"), context.options["log"]
    runs = defaultdict(list)
    for curve in result.roc:
        runs[curve["model"], curve["code"]].append(curve)
    models, codes = (list(dict.fromkeys(names)) for names in zip(*runs, strict=True))
    # One model's codes share a panel. Several models are compared in a panel for each code.
    titles, series = (codes, models) if len(models) > 1 else ([""], codes)
    across = min(len(titles), max(1, int(context.width / 1.5)))
    down, side = -(-len(titles) // across), min(context.width / across, 3.25)
    figure, numbers, lines = new_figure(context.width, down * side * 0.82 + 0.1), [], {}
    panels = {title: figure.add_subplot(down, across, number) for number, title in enumerate(titles, start=1)}
    lowest = min(min(filter(None, curve["far"])) for curve in result.roc) if log else 0
    for (model, code), curves in runs.items():
        far = np.unique(np.concatenate([[lowest], *(curve["far"] for curve in curves)]))
        far = far[far >= lowest]
        # The best true accept rate that stays within each false accept rate.
        tars = np.array([np.take(c["tar"], np.searchsorted(c["far"], far, "right") - 1) for c in curves])
        name = model if len(models) > 1 else code
        lines[name], plotted = draw_mean(
            panels[code if len(models) > 1 else ""], far, tars, steps=True, **line_style(series.index(name))
        )
        numbers.append({"model": model, "code": code, **plotted})
    for number, axes in enumerate(panels.values()):
        chance = np.geomspace(max(lowest, 1e-6), 1)
        axes.plot(chance, chance, color=FAINT, linewidth=0.6, zorder=0)
        axes.set(xscale="log" if log else "linear", xlim=(lowest or -0.01, 1), ylim=(0, 1.01))
        axes.set(
            title=shortened_apart(panels, 24)[number],
            xlabel="False accept rate",
            ylabel="True accept rate" * (number % across == 0),
        )
        axes.yaxis.set_major_formatter("{x:g}")
        axes.xaxis.set(
            major_formatter=FuncFormatter(lambda value, _: f"{value:g}"), minor_formatter=NullFormatter()
        )
    legend_below(figure, lines)
    pairs = result.of("verification accuracy")["count"].iloc[0]
    return figure.with_caption(
        f"ROC curves of {', '.join(models)}, on {pairs:,} pairs. The grey line is chance. {result.note}",
        curves=numbers,
    )
