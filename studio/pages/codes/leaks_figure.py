"""The probes that a model's run stored, as a heat map."""

import numpy as np

from studio.models.encoder import Encoder
from studio.models.scores import leak_cells, stored_scores
from studio.printing.charts import draw_heat_map
from studio.printing.figure import PrintFigure, new_figure


def draw_leaks(model: Encoder, width: float) -> PrintFigure | None:
    """None if the model holds no probes."""
    cells, kinds = leak_cells(stored_scores(model.report, model.s) if model.report else [])
    if not cells:
        return None
    values, chances = (
        np.array([[getattr(line.get(kind), field, np.nan) for kind in kinds] for line in cells.values()])
        for field in ("value", "chance")
    )
    figure = new_figure(width, 0.5 + 0.26 * len(cells))
    axes, shades = figure.add_subplot(), ((values - chances) / (1 - chances)).clip(0)
    draw_heat_map(axes, shades, values, np.full_like(values, np.nan), cmap="Blues", vmin=0, vmax=1)
    axes.set_xticks(range(len(kinds)), [f"{protocol.capitalize()},\n{probe}" for protocol, probe in kinds])
    rows = zip(cells, np.nanmax(chances, axis=1), strict=True)
    axes.set_yticks(range(len(cells)), [f"{reads} from {code} ({n:.1%})" for (reads, code), n in rows])
    axes.invert_yaxis()
    axes.xaxis.tick_top()
    return figure.with_caption(
        f"Balanced accuracy (%) with which fresh probes read y and s from the codes of {model.name}, on "
        f"{model.report['on']}. Chance is in brackets, and white. Paper: fitted on the training split. "
        "Strict: cross-validated on the scored images.",
        cells=[
            {"code": score.code, "measure": str(score.measure), "value": score.value, "chance": score.chance}
            for line in cells.values()
            for score in line.values()
        ],
    )
