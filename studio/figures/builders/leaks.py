"""What leaks into which code: FLF's probe table, and the same as a heat map."""

import pandas as pd

from studio.data.labels import Labels
from studio.errors import StudioError
from studio.figures.context import FigureContext
from studio.figures.scoring import Scores, label_options, scores_for
from studio.models.scores import RAW
from studio.printing.captions import shortened_apart
from studio.printing.charts import draw_heat_map
from studio.printing.figure import PrintFigure, new_figure
from studio.printing.table import PrintTable, table_of

_LABEL_ROOM, _NARROWEST = 1.2, 0.4  # inches, at the left and of a column


def probes(context: FigureContext) -> PrintTable:
    result, rows = _probe_scores(context)
    several = bool(rows["column"].notna().any())
    rows = rows[rows["column"].isna()].sort_values("reads", ascending=False, kind="stable")
    rows = rows.assign(**{"from": rows["source"]})
    cells = rows.assign(probe=rows["protocol"].str.capitalize() + ", " + rows["probe"])
    chances = rows.drop_duplicates(["reads", "from"], keep="last")
    chances = chances.assign(probe="Chance", value=chances["chance"], spread=float("nan"))
    data = pd.concat([chances, cells])[["reads", "from", "probe", "value", "spread", "seeds", "count"]]
    notes = [
        "Balanced accuracy (%) of freshly trained probes.",
        "Several labels give their mean." * several,
        "Paper: fitted on the training split." * bool((rows["protocol"] == "paper").any()),
        "Strict: cross-validated on the scored images.",
        result.note,
    ]
    return table_of(data, ["reads", "from"], "probe", " ".join(filter(None, notes)))


def leaks(context: FigureContext) -> PrintFigure:
    result, rows = _probe_scores(context)
    probe, protocol = (context.options[name].lower() for name in ("probe", "protocol"))
    rows = rows[(rows["probe"].str.lower() == probe) & (rows["protocol"] == protocol)]
    if rows.empty:
        raise StudioError(
            f"No {probe} probe was run by the {protocol} protocol: choose probe=linear or MLP, and "
            "protocol=strict or, with a training split, paper."
        )
    # If y or s has a single column, its score has no column name, so the name is filled in here.
    for letter, names in zip("ys", label_options(context).values(), strict=True):
        own, usable = rows["reads"] == letter, Labels.found(context.collection.table, names, 2).columns
        if rows["column"][own].isna().all():
            rows = rows.assign(column=rows["column"].mask(own, usable[0] if len(usable) == 1 else letter))
    rows = rows.dropna(subset="column")
    order = {"index": rows["column"].unique(), "columns": rows["source"].unique()}
    values, spreads, chances = (
        rows.pivot(index="column", columns="source", values=name).reindex(**order).to_numpy(float)
        for name in ("value", "spread", "chance")
    )
    chance = rows.groupby("column", sort=False)["chance"].first()
    down = [[name, f"({n:.0%})"] for name, n in zip(shortened_apart(chance.index, 20), chance, strict=True)]
    across = [
        [f"{name}:"] * bool(name) + [code] for name, _, code in (s.rpartition(": ") for s in order["columns"])
    ]
    most = int((context.width - _LABEL_ROOM) / _NARROWEST)
    if len(across) > most:
        if len(down) > most:
            raise StudioError(
                f"{len(across)} codes by {len(down)} labels do not fit {context.width:g} inches: give a "
                "larger --width, or fewer models or attributes."
            )
        down, across, values, spreads, chances = across, down, values.T, spreads.T, chances.T
    figure = new_figure(context.width, 0.85 + len(values) * (0.32 if rows["spread"].notna().any() else 0.26))
    axes = figure.add_subplot()
    shades = (100 * (values - chances) / (1 - chances)).clip(0)
    mesh = draw_heat_map(axes, shades, values, spreads, cmap="Blues", vmin=0, vmax=100)
    room = int((context.width - _LABEL_ROOM) / len(across) * 18)
    parts = [part for each in across for part in each]
    short = dict(zip(parts, shortened_apart(parts, room), strict=True))
    axes.set_xticks(range(len(across)), ["\n".join(short[part] for part in each) for each in across])
    axes.set_yticks(range(len(down)), shortened_apart(map(" ".join, down), 28))
    axes.invert_yaxis()
    axes.xaxis.tick_top()
    bar = figure.colorbar(mesh, location="bottom", aspect=40, shrink=0.8, pad=0.04, ticks=[0, 100])
    bar.set_ticklabels(["chance", "perfect"])
    bar.ax.spines[:].set_visible(False)
    return figure.with_caption(
        f"Balanced accuracy (%) with which a fresh {rows['probe'].iloc[0]} probe reads each label "
        "from each code, "
        f"by the {protocol} protocol. Chance is in brackets. {result.note}",
        cells=rows[["column", "source", "value", "spread", "chance"]].to_dict("records"),
    )


def _probe_scores(context: FigureContext) -> tuple[Scores, pd.DataFrame]:
    result = scores_for(context, "probes", label_options(context))
    rows = result.rows.assign(column=result.rows["column"].mask(result.rows["column"] == ""))
    named = (rows["model"] != RAW) & (rows["model"][rows["model"] != RAW].nunique() > 1)
    return result, rows.assign(source=rows["code"].mask(named, rows["model"] + ": " + rows["code"]))
