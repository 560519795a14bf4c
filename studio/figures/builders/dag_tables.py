"""DAG's tables: verification, each code by itself, and attributes."""

from dataclasses import replace

import pandas as pd

from studio.evaluation.measures.attributes import BOTH
from studio.figures.context import FigureContext
from studio.figures.scoring import Scores, scores_for
from studio.printing.table import PrintTable, table_of

_COLUMNS = ["value", "spread", "seeds", "count"]


def _verification_scores(context: FigureContext) -> Scores:
    """The verification scores, with the spread over seeds if there are several, or else over folds."""
    result = scores_for(context, "verification")
    if (result.rows["seeds"] > 1).any():
        return replace(result, note=f"Accuracy is the mean over folds. {result.note}")
    return Scores(
        result.rows.assign(spread=result.rows["fold_spread"]),
        result.roc,
        f"Accuracy is the mean \u00b1 standard deviation over folds. {result.note}",
    )


def verification(context: FigureContext) -> PrintTable:
    result = _verification_scores(context)
    # A model with a code for identity shows only that code. Any other model shows all its codes.
    rows, main = result.rows, result.rows["code"].isin(["identity", "d"])
    rows = rows[main | ~main.groupby(rows["model"]).transform("any")]
    rows = rows.assign(measure=rows["measure"].replace("verification accuracy", "Accuracy"))
    caption = f"Verification (%), on {rows['count'].iloc[0]:,} pairs. {result.note}"
    return table_of(
        rows[["model", "code", "measure", *_COLUMNS]], ["model", "code"], "measure", caption, "measure"
    )


def per_code(context: FigureContext) -> PrintTable:
    result = _verification_scores(context)
    rows = result.of("verification accuracy")
    caption = (
        f"Verification accuracy (%) of each code by itself, on {rows['count'].iloc[0]:,} pairs. {result.note}"
    )
    return table_of(
        rows[["model", "code", *_COLUMNS]],
        ["model"],
        "code",
        caption,
        "code" if rows["model"].nunique() > 1 else "model",
    )


def attributes(context: FigureContext) -> PrintTable:
    tuned = context.options["tuned"]
    result = scores_for(
        context, "attributes-tuned" if tuned else "attributes", {"epochs": context.options["epochs"]}
    )
    rows, joined = result.rows, ""
    source = rows["code"]
    if rows["model"].nunique() > 1:  # A column for every code of every model would not fit a page.
        both = rows["code"] == BOTH
        rows = rows[both | ~both.groupby(rows["model"]).transform("any")]
        source = rows["model"].where(rows["code"] == BOTH, rows["model"] + ": " + rows["code"])
        joined = " DAG's two codes are joined." * bool(both.any())
    names = rows["column"]
    rows = rows.assign(attribute=names.replace("", "Mean"), source=source)
    rows = pd.concat([rows[names != ""], rows[(names == "") & (names.nunique() > 2)]])
    how = "the whole network, fine-tuned" if tuned else "a predictor on each frozen code"
    caption = f"Accuracy (%) in reading each yes-or-no attribute, by {how}.{joined} {result.note}"
    return table_of(rows[["attribute", "source", *_COLUMNS]], ["attribute"], "source", caption, "attribute")
