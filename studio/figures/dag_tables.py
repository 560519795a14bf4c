"""DAG's tables: verification, each code by itself, and attributes."""

from dataclasses import replace

import pandas as pd

from studio.evaluation.measures.attributes import BOTH
from studio.figures.brief import Brief
from studio.figures.scoring import Scored, scored
from studio.figures.tables import Table, table_of

_KEPT = ["value", "spread", "seeds", "count"]


def _verified(brief: Brief) -> Scored:
    """With the spread over folds, unless there is one over seeds."""
    result = scored(brief, "verification")
    if (result.rows["seeds"] > 1).any():
        return replace(result, basis=f"Accuracy is the mean over folds. {result.basis}")
    rows = result.rows.assign(spread=result.rows["fold_spread"])
    return Scored(
        rows, result.roc, f"Accuracy is the mean \u00b1 standard deviation over folds. {result.basis}"
    )


def verification(brief: Brief) -> Table:
    result = _verified(brief)
    rows = result.rows
    # The code that each model recognises people by; for other models, every code.
    main = rows["code"].isin(["identity", "d"])
    rows = rows[main | ~main.groupby(rows["model"]).transform("any")]
    rows = rows.assign(measure=rows["measure"].replace("verification accuracy", "Accuracy"))
    caption = f"Verification (%), on {rows['count'].iloc[0]:,} pairs. {result.basis}"
    return table_of(rows[["model", "code", "measure", *_KEPT]], ["model", "code"], "measure", caption)


def per_code(brief: Brief) -> Table:
    result = _verified(brief)
    rows = result.of("verification accuracy")
    caption = (
        f"Verification accuracy (%) of each code by itself, on {rows['count'].iloc[0]:,} pairs. "
        f"{result.basis}"
    )
    return table_of(rows[["model", "code", *_KEPT]], ["model"], "code", caption)


def attributes(brief: Brief) -> Table:
    tuned = brief.options["tuned"]
    result = scored(brief, "attributes-tuned" if tuned else "attributes", {"epochs": brief.options["epochs"]})
    rows, joined = result.rows, ""
    source = rows["code"]
    if rows["model"].nunique() > 1:  # a column for every code of each would fit no page
        both = rows["code"] == BOTH
        rows = rows[both | ~both.groupby(rows["model"]).transform("any")]
        source = rows["model"].where(rows["code"] == BOTH, rows["model"] + ": " + rows["code"])
        joined = " DAG's two codes are joined." * bool(both.any())
    names = rows["measure"].str.partition(": ")[2]
    rows = rows.assign(attribute=names.replace("", "Mean"), source=source)
    rows = pd.concat([rows[names != ""], rows[(names == "") & (names.nunique() > 2)]])
    how = "the whole network, fine-tuned" if tuned else "a predictor on each frozen code"
    caption = f"Accuracy (%) in reading each yes-or-no attribute, by {how}.{joined} {result.basis}"
    return table_of(rows[["attribute", "source", *_KEPT]], ["attribute"], "source", caption)
