"""Training curves, from the logs of runs."""

from typing import Any

import pandas as pd

from studio.errors import StudioError
from studio.explore.colouring import CATEGORICAL
from studio.figures.brief import Brief
from studio.figures.lines import DASHES, draw_mean, legend_below
from studio.figures.printed import Printed, new_figure
from studio.figures.scoring import groups_of
from studio.loop.metrics import read_metrics
from studio.models.opening import Encoder, own_model


def log_of(encoder: Encoder) -> list[dict[str, float]]:
    model = own_model(encoder)
    return (
        read_metrics(model.folder.parent) if model and model.folder and model.folder.name == "model" else []
    )


def curves(brief: Brief) -> Printed:
    logs = {each.name: pd.DataFrame(log_of(each)).groupby("step").last() for each in brief.encoders}
    logged = list(dict.fromkeys(name for log in logs.values() for name in log))
    for name in (names := brief.options["metrics"] or logged):
        if name not in logged:
            raise StudioError(f"These runs did not log {name!r}: choose from {'; '.join(logged)}.")
    across = min(len(names), max(1, int(brief.width / 1.6)))
    down, groups = -(-len(names) // across), groups_of(brief)
    figure, numbers = new_figure(brief.width, down * min(1.9, 0.85 * brief.width / across)), []
    lines: dict[str, Any] = {}
    for place, name in enumerate(names, start=1):
        axes = figure.add_subplot(down, across, place, title=name.replace(": ", ":\n"), xlabel="step")
        for at, (label, members) in enumerate(groups.items()):
            if series := [logs[member][name] for member in members if name in logs[member]]:
                runs = pd.concat(series, axis=1).dropna()  # at the steps that every seed logged
                style: dict[str, Any] = {
                    "color": CATEGORICAL[at % len(CATEGORICAL)],
                    "linestyle": DASHES[at % len(DASHES)],
                }
                dots: dict[str, Any] = {"marker": "o", "markersize": 2} if len(runs) < 12 else {}
                lines[label], plotted = draw_mean(
                    axes, runs.index.to_numpy(), runs.to_numpy().T, **style, **dots
                )
                numbers.append({"model": label, "metric": name, **plotted})
        axes.set_xlim(left=0)
        axes.locator_params(nbins=4)
        if name.startswith("validation"):
            axes.yaxis.set_major_formatter(lambda share, _: f"{100 * share:.4g}%")
            axes.set_ylim(top=min(axes.get_ylim()[1], 1.01))
    legend_below(figure, lines)
    band = " Bands are the standard deviation over seeds." * (len(groups) < len(logs))
    return figure.described(f"What each run logged as it trained.{band}", curves=numbers)
