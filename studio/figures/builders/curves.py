"""Training curves, from the logs of runs."""

from typing import Any

import pandas as pd

from studio.errors import StudioError
from studio.figures.context import FigureContext
from studio.figures.scoring import seed_labels
from studio.loop.metrics import read_metrics
from studio.models.encoder import Encoder
from studio.printing.charts import draw_mean, legend_below, line_style
from studio.printing.figure import PrintFigure, new_figure


def log_of(encoder: Encoder) -> list[dict[str, float]]:
    folder = encoder.folder
    return read_metrics(folder.parent) if folder and folder.name == "model" else []


def curves(context: FigureContext) -> PrintFigure:
    logs = {each.name: pd.DataFrame(log_of(each)).groupby("step").last() for each in context.encoders}
    logged = list(dict.fromkeys(name for log in logs.values() for name in log))
    for name in (names := context.options["metrics"] or logged):
        if name not in logged:
            raise StudioError(f"These runs did not log {name!r}: choose from {'; '.join(logged)}.")
    across = min(len(names), max(1, int(context.width / 1.6)))
    down, groups = -(-len(names) // across), seed_labels(context)
    figure, numbers = new_figure(context.width, down * min(1.9, 0.85 * context.width / across)), []
    lines: dict[str, Any] = {}
    for panel, name in enumerate(names, start=1):
        axes = figure.add_subplot(down, across, panel, title=name.replace(": ", ":\n"), xlabel="step")
        for at, (label, members) in enumerate(groups.items()):
            if series := [logs[member][name] for member in members if name in logs[member]]:
                runs = pd.concat(series, axis=1).dropna()  # at the steps that every seed logged
                dots: dict[str, Any] = {"marker": "o", "markersize": 2} if len(runs) < 12 else {}
                lines[label], plotted = draw_mean(
                    axes, runs.index.to_numpy(), runs.to_numpy().T, **line_style(at), **dots
                )
                numbers.append({"model": label, "metric": name, **plotted})
        axes.set_xlim(left=0)
        axes.locator_params(nbins=4)
        if name.startswith("validation"):
            axes.yaxis.set_major_formatter(lambda share, _: f"{100 * share:.4g}%")
            axes.set_ylim(top=min(axes.get_ylim()[1], 1.01))
    legend_below(figure, lines)
    band = " Bands are the standard deviation over seeds." * (len(groups) < len(logs))
    return figure.with_caption(f"What each run logged as it trained.{band}", curves=numbers)
