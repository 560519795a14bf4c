"""Lines with a band for their spread over seeds, and their legend."""

import re
from collections.abc import Mapping
from textwrap import wrap
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from studio.explore.colouring import CATEGORICAL
from studio.printing.captions import shortened
from studio.printing.figure import PrintFigure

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
        band: dict[str, Any] = {
            "color": line.get_color(),
            "alpha": 0.2,
            "linewidth": 0,
            "step": "post" if steps else None,
        }
        axes.fill_between(x, mean - spread, mean + spread, **band)
        numbers["spread"] = spread.tolist()
    return line, numbers


def legend_below(figure: PrintFigure, entries: Mapping[str, Any]) -> None:
    """Adds a legend, and makes the figure taller by its height."""
    width = figure.get_figwidth()
    room = int(width * 15)
    spaced = (shortened(re.sub(", ?", ", ", name), 3 * room) for name in entries)
    wrapped = [wrap(name.replace(" seeds)", "\u00a0seeds)"), room) for name in spaced]
    longest = max((len(line) for lines in wrapped for line in lines), default=0)
    columns = max(1, min(len(wrapped), int(width / (0.42 + 0.054 * longest))))
    figure.set_figheight(figure.get_figheight() + 0.1 + 0.135 * -(-sum(map(len, wrapped)) // columns))
    labels = list(map("\n".join, wrapped))
    figure.legend(
        list(entries.values()), labels, loc="outside lower center", ncols=columns, columnspacing=1.2
    )
