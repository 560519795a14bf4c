"""The parts that charts share: lines with a band for their spread, a legend, and a heat map."""

import re
from collections.abc import Mapping
from textwrap import wrap
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import QuadMesh

from studio.explore.colouring import CATEGORICAL
from studio.printing.captions import shortened_apart
from studio.printing.figure import SMALL, PrintFigure
from studio.printing.table import percent

_DASHES = ("-", "--", "-.", ":")


def line_style(number: int) -> dict[str, Any]:
    """Lines differ in their dashes too, so that they can be told apart in a grey print."""
    return {"color": CATEGORICAL[number % len(CATEGORICAL)], "linestyle": _DASHES[number % len(_DASHES)]}


def draw_mean(
    axes: Axes, x: np.ndarray, runs: np.ndarray, steps: bool = False, **style: Any
) -> tuple[Any, dict]:
    """`runs` has a row per seed. Gives the line, and the numbers that it shows."""
    mean = runs.mean(axis=0)
    (line,) = axes.plot(x, mean, drawstyle="steps-post" if steps else "default", **style)
    numbers = {"x": x.tolist(), "y": mean.tolist()}
    if len(runs) > 1:
        spread = runs.std(axis=0, ddof=1)
        axes.fill_between(
            x,
            mean - spread,
            mean + spread,
            color=line.get_color(),
            alpha=0.2,
            linewidth=0,
            step="post" if steps else None,
        )
        numbers["spread"] = spread.tolist()
    return line, numbers


def legend_below(figure: PrintFigure, entries: Mapping[str, Any]) -> None:
    """Adds a legend, and makes the figure taller by its height."""
    width = figure.get_figwidth()
    room = int(width * 15)
    spaced = shortened_apart((re.sub(", ?", ", ", name) for name in entries), 3 * room)
    wrapped = [wrap(name.replace(" seeds)", "\u00a0seeds)"), room) for name in spaced]
    longest = max((len(line) for lines in wrapped for line in lines), default=0)
    columns = max(1, min(len(wrapped), int(width / (0.42 + 0.054 * longest))))
    figure.set_figheight(figure.get_figheight() + 0.1 + 0.135 * -(-sum(map(len, wrapped)) // columns))
    figure.legend(
        list(entries.values()),
        list(map("\n".join, wrapped)),
        loc="outside lower center",
        ncols=columns,
        columnspacing=1.2,
    )


def draw_heat_map(
    axes: Axes, shades: np.ndarray, values: np.ndarray, spreads: np.ndarray, **colours: object
) -> QuadMesh:
    """Each cell is coloured by `shades`, and shows its value, with the spread below it."""
    edges = (np.arange(count + 1) - 0.5 for count in shades.shape[::-1])
    mesh = axes.pcolormesh(*edges, np.ma.masked_invalid(shades), edgecolors="white", linewidth=0.5, **colours)  # type: ignore[arg-type]
    for (row, column), value in np.ndenumerate(values):
        if not pd.isna(value):
            dark = np.dot(mesh.cmap(mesh.norm(shades[row, column]))[:3], (0.3, 0.59, 0.11)) < 0.55
            text = percent(value, float(spreads[row, column])).replace(" \u00b1 ", "\n\u00b1")
            axes.text(
                column, row, text, ha="center", va="center", size=SMALL, color="white" if dark else "black"
            )
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0)
    return mesh
