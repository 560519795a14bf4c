"""Lines with a band for their spread over seeds, and their legend."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from studio.figures.printed import Printed, shortened

DASHES = ("-", "--", "-.", ":")  # so that lines differ in grey too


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


def legend_below(figure: Printed, entries: Mapping[str, Any]) -> None:
    """The figure grows by the room that it takes."""
    labels = [shortened(name, int(figure.get_figwidth() * 15)) for name in entries]
    columns = max(1, min(len(labels), int(figure.get_figwidth() / (0.42 + 0.054 * max(map(len, labels))))))
    figure.set_figheight(figure.get_figheight() + 0.1 + 0.135 * -(-len(labels) // columns))
    figure.legend(
        list(entries.values()), labels, loc="outside lower center", ncols=columns, columnspacing=1.2
    )
