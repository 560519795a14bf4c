"""A picture of the metrics log, kept in the run folder."""

import textwrap
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from studio.atomic import replacing
from studio.loop.metrics import read_metrics

_COLUMNS = 3


def draw_curves(folder: Path) -> None:
    log = pd.DataFrame(read_metrics(folder)).set_index("step")
    rows = -(-len(log.columns) // _COLUMNS)
    figure = Figure(figsize=(3.6 * _COLUMNS, 2.4 * rows), layout="constrained")
    for place, name in enumerate(log.columns, start=1):
        axes = figure.add_subplot(rows, _COLUMNS, place, xlabel="step")
        values = log[name].dropna()
        colour = "#d55e00" if name.startswith("validation") else "#0072b2"
        marker = "o" if len(values) < 25 else None
        axes.plot(values, color=colour, linewidth=1.2, marker=marker, markersize=3, clip_on=False)
        axes.set_title(textwrap.fill(name, 34), fontsize=10, loc="left")
        axes.set_xlim(0, max(1, log.index.max()))
        axes.locator_params(axis="x", nbins=4, integer=True)
        if name.startswith("validation"):
            axes.yaxis.set_major_formatter(PercentFormatter(1))
            axes.set_ylim(top=min(axes.get_ylim()[1], 1))
        axes.spines[["top", "right"]].set_visible(False)
    with replacing(folder / "curves.png") as draft:
        figure.savefig(draft, dpi=110)
