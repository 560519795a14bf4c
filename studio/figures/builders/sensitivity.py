"""What each code answers to: curves for each kind of change, and the same as a table."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes

from studio.evaluation.face_changes import CHANGES, YAW
from studio.evaluation.measures.sensitivity import INDEX
from studio.explore.colouring import RAMP
from studio.figures.context import FigureContext
from studio.figures.scoring import scores_for
from studio.printing.captions import shortened
from studio.printing.charts import line_style
from studio.printing.figure import FAINT, PrintFigure, new_figure
from studio.printing.table import PrintTable


def curves(context: FigureContext) -> PrintFigure:
    """A row for each model. The last panel has the index, and names the lines."""
    details, note = _measured(context)
    by_model = {e.name: [each for each in details if each["model"] == e.name] for e in context.encoders}
    heights = [max(1.15, 0.16 * len(codes)) for codes in by_model.values()]
    figure = new_figure(context.width, 0.5 + sum(heights))
    ratios = {"width_ratios": [*[1] * len(CHANGES), 1.5], "height_ratios": heights}
    rows = figure.subplots(len(by_model), len(CHANGES) + 1, squeeze=False, gridspec_kw=ratios)
    indices = np.abs([_numbers(each["index"]) for each in details])
    reach = 0.6 if np.nanmax(indices, initial=0) < 0.6 else 1
    for (model, codes), (*panels, last) in zip(by_model.items(), rows, strict=True):
        styles = _styles([each["code"] for each in codes])
        top = 1.04 * np.nanmax([_numbers(each[c]) for each in codes for c in CHANGES], initial=0.01)
        for change, axes in zip(CHANGES, panels, strict=True):
            axes.axhline(1, color=FAINT, linewidth=0.6, zorder=0)
            for each, style in zip(codes, styles, strict=True):
                amounts, (value, low, high) = (
                    [0, *each["amounts"]],
                    np.pad(_numbers(each[change]), [(0, 0), (1, 0)]),
                )
                axes.plot(amounts, value, **style)
                axes.fill_between(amounts, low, high, color=style["color"], alpha=0.2, linewidth=0)
            axes.set(xlim=(0, 1), ylim=(0, top))
            axes.set_xticks([0, 0.5, 1], ["0", "0.5", "1"])
            axes.tick_params(labelleft=axes is panels[0])
        panels[0].set_ylabel(shortened(model, 22))
        _draw_indices(last, codes, styles, reach)
    for axes, title in zip(rows[0], [*map(str.capitalize, CHANGES), "Index"], strict=True):
        axes.set_title(title)
    for axes in rows[:-1].flat:
        axes.tick_params(labelbottom=False)
    rows[-1, len(CHANGES) // 2].set_xlabel("Amount of change")
    rows[-1, -1].set_xlabel("appearance \u2194 shape")
    figure.supylabel("Move of the code", size="medium")
    return figure.with_caption(
        f"{note} Each row has its own scale. Bands and bars are 95% bootstrap intervals.", curves=details
    )


def table(context: FigureContext) -> PrintTable:
    details, note = _measured(context)
    cells, lines = [], [["Model", "Code", *map(str.capitalize, CHANGES), "Index"]]
    for each in details:
        lines.append([each["model"], each["code"]])
        for change in (*CHANGES, "index"):
            value, low, high = _numbers(each[change]).reshape(3, -1)[:, -1]
            cells.append([each["model"], each["code"], change, value, low, high])
            text = f"{value:+.2f} [{low:+.2f}, {high:+.2f}]" if change == "index" else f"{value:.2f}"
            lines[-1].append("" if np.isnan(value) else text)
    data = pd.DataFrame(cells, columns=["model", "code", "change", "value", "low", "high"])
    return PrintTable(data, f"{note} Each change is whole. Brackets are 95% bootstrap intervals.", lines, 2)


def _measured(context: FigureContext) -> tuple[list[dict[str, Any]], str]:
    scores = scores_for(context, "sensitivity")
    return scores.details["sensitivity"], (
        f"How far each code moves as {scores.of(str(INDEX))['count'].iloc[0]} faces change, where 1 is the "
        "mean distance between two people. Shape, colour and texture go to those of another person, pose "
        f"turns by {YAW}\u00b0, and expression gains or loses a smile. The index is +1 for a code that "
        f"answers to shape alone, and -1 for appearance alone. {scores.note}"
    )


def _numbers(estimate: Mapping[str, Any]) -> np.ndarray:
    return np.array([estimate[part] for part in ("value", "low", "high")], float)


def _styles(codes: list[str]) -> list[dict[str, Any]]:
    """Layers have an order, which a colour ramp shows: the deepest is the darkest."""
    if not any(code.startswith("layer") for code in codes):
        return [line_style(number) for number in range(len(codes))]
    shades = colormaps[RAMP](np.linspace(0, 0.85, len(codes)))
    return [line_style(number) | {"color": tuple(shade)} for number, shade in enumerate(shades)]


def _draw_indices(
    axes: Axes, codes: list[dict[str, Any]], styles: list[dict[str, Any]], reach: float
) -> None:
    axes.axvline(0, color=FAINT, linewidth=0.6, zorder=0)
    for row, (each, style) in enumerate(zip(codes, styles, strict=True)):
        value, low, high = _numbers(each["index"])
        axes.plot([low, high], [row, row], color=style["color"])
        axes.plot(value, row, "o", color=style["color"], markersize=2.8, clip_on=False)
    axes.set(xlim=(-reach, reach), ylim=(len(codes) - 0.5, -0.5))
    axes.xaxis.set_major_formatter("{x:g}")
    axes.set_yticks(range(len(codes)), [shortened(each["code"], 14) for each in codes])
