"""The probes that a model's run stored, as a heat map."""

import numpy as np

from studio.errors import StudioError
from studio.models.encoder import Encoder
from studio.models.scores import PROBES, stored_scores
from studio.printing.charts import draw_heat_map
from studio.printing.figure import PrintFigure, new_figure


def draw_leaks(model: Encoder, width: float) -> PrintFigure:
    stored = stored_scores(model.report, model.s) if model.report else []
    if not (
        scores := sorted((s for s in stored if s.measure in PROBES), key=lambda s: s.measure.reads != "y")
    ):
        raise StudioError(f"{model.name} holds no probes to draw: measure them with `studio figure leaks`.")
    cells = {
        (f"{s.measure.reads} from {s.code}", f"{s.measure.protocol.capitalize()},\n{s.measure.probe}"): s
        for s in scores
    }
    rows = list(dict.fromkeys(row for row, _ in cells))
    columns = sorted({column for _, column in cells}, key=str.lower)
    values, chances = np.full((2, len(rows), len(columns)), np.nan)
    for (row, column), score in cells.items():
        place = rows.index(row), columns.index(column)
        values[place], chances[place] = score.value, score.chance
    figure = new_figure(width, 0.5 + 0.26 * len(rows))
    axes, shades = figure.add_subplot(), ((values - chances) / (1 - chances)).clip(0)
    draw_heat_map(axes, shades, values, np.full_like(values, np.nan), cmap="Blues", vmin=0, vmax=1)
    axes.set_xticks(range(len(columns)), columns)
    labels = [f"{row} ({chance:.1%})" for row, chance in zip(rows, np.nanmax(chances, axis=1), strict=True)]
    axes.set_yticks(range(len(rows)), labels)
    axes.invert_yaxis()
    axes.xaxis.tick_top()
    return figure.with_caption(
        f"Balanced accuracy (%) with which fresh probes read y and s from the codes of {model.name}, on "
        f"{model.report['on']}. Chance is in brackets, and white. Paper: fitted on the training split. "
        "Strict: cross-validated on the scored images.",
        cells=[
            {"reads": row, "probe": " ".join(column.split()), "value": score.value, "chance": score.chance}
            for (row, column), score in cells.items()
        ],
    )
