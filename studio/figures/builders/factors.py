"""The field's standard scores as a table, and the heat map of dimensions against factors behind MIG."""

from typing import Any

import numpy as np

from studio.data.labels import column_list
from studio.evaluation.measures.factors import BINS, MIG, has_every_combination
from studio.figures.context import FigureContext
from studio.figures.scoring import scores_for
from studio.pages.controls import among
from studio.printing.captions import shortened
from studio.printing.charts import draw_heat_map
from studio.printing.figure import PrintFigure, new_figure
from studio.printing.table import PrintTable, table_of

_LETTERS_PER_INCH = 16


def heat_map(context: FigureContext) -> PrintFigure:
    """By default of the model's last code, which for a decoder is all of them joined."""
    scores, model = scores_for(context, "mig"), context.encoders[0]
    matrices = {each["code"]: each for each in scores.details["mutual_information"]}
    default = list(matrices)[-1 if model.decodes else 0]
    (code,) = among("code", context.options["code"] or default, matrices)
    shares, factors = np.array(matrices[code]["values"]), matrices[code]["factors"]
    # Each factor's best dimension comes first, so that no strong factor crowds a weak one out.
    ranks = (-shares).argsort(axis=0, kind="stable").argsort(axis=0).min(axis=1)
    shown = np.lexsort((-shares.max(axis=1), ranks))[: context.options["count"]]
    shown = shown[np.lexsort((-shares[shown].max(axis=1), shares[shown].argmax(axis=1)))]
    parts = [code] if code in model.code_sizes else list(model.code_sizes)
    names = [f"{shortened(part, 14)} {n}" for part in parts for n in range(model.code_sizes.get(part, 0))]
    figure = new_figure(context.width, 0.8 + 0.2 * len(shown))
    axes, values = figure.add_subplot(), shares[shown]
    mesh = draw_heat_map(axes, 100 * values, values, values * np.nan, cmap="Blues", vmin=0, vmax=100)
    room = int((context.width - 0.8) / len(factors) * _LETTERS_PER_INCH)
    slanted: dict[str, Any] = {"rotation": 40, "ha": "left"} if max(map(len, factors)) > room else {}
    axes.xaxis.tick_top()
    axes.set_xticks(range(len(factors)), [shortened(name, 16) for name in factors], **slanted)
    axes.set_yticks(range(len(shown)), [names[row] for row in shown])
    axes.invert_yaxis()
    bar = figure.colorbar(mesh, location="bottom", aspect=40, shrink=0.8, pad=0.03, ticks=[0, 100])
    bar.set_ticklabels(["none", "all"])
    bar.ax.spines[:].set_visible(False)
    gap = scores.of(str(MIG)).set_index("code").loc[code, "value"]
    return figure.with_caption(
        f"The share (%) of each factor's entropy that a dimension of {model.name} holds, in {BINS} bins: "
        f"{len(shown)} of the {len(shares):,} dimensions of {code}. MIG is {gap:.3f}. {scores.note}",
        dimensions=[names[row] for row in shown],
        shares=values.tolist(),
    )


def table(context: FigureContext) -> PrintTable:
    collection, given = context.collection, context.options["attributes"]
    factors = column_list(given, collection) if given else list(collection.origin.factors)
    complete = not context.options["split"] and has_every_combination(collection.table[factors])
    complete = complete and "split" not in collection.table
    scores = scores_for(context, "mig, dci, sap" + ", factor-vae" * complete)
    data = scores.rows[["model", "code", "measure", "value", "spread", "seeds", "count"]]
    caption = f"Scores (%) for the factors {', '.join(factors)}, as disentanglement_lib defines them."
    return table_of(data, ["model", "code"], "measure", f"{caption} {scores.note}", "measure")
