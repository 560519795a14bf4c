"""DAG's tables: verification, each code by itself, and attributes."""

from studio.figures.brief import Brief
from studio.figures.scoring import scored
from studio.figures.tables import Table, table_of

_KEPT = ["value", "spread", "seeds", "count"]
_FOLDS = "Accuracy is the mean over the folds."


def verification(brief: Brief) -> Table:
    result = scored(brief, "verification")
    rows = result.rows
    # The code that each model recognises people by; for other models, every code.
    main = rows["code"].isin(["identity", "d"])
    rows = rows[main | ~main.groupby(rows["model"]).transform("any")]
    rows = rows.assign(measure=rows["measure"].replace("verification accuracy", "Accuracy"))
    caption = f"Verification (%), on {rows['count'].iloc[0]:,} pairs. {_FOLDS} {result.basis}"
    return table_of(rows[["model", "code", "measure", *_KEPT]], ["model", "code"], "measure", caption)


def per_code(brief: Brief) -> Table:
    result = scored(brief, "verification")
    rows = result.of("verification accuracy")
    caption = (
        f"Verification accuracy (%) of each code by itself, on {rows['count'].iloc[0]:,} pairs. "
        f"{_FOLDS} {result.basis}"
    )
    return table_of(rows[["model", "code", *_KEPT]], ["model"], "code", caption)


def attributes(brief: Brief) -> Table:
    tuned = brief.options["tuned"]
    result = scored(brief, "attributes-tuned" if tuned else "attributes", {"epochs": brief.options["epochs"]})
    names = result.rows["measure"].str.partition(": ")[2]
    several = result.rows["model"].nunique() > 1
    rows = result.rows.assign(
        attribute=names.replace("", "Mean"),
        source=result.rows["model"] + ": " + result.rows["code"] if several else result.rows["code"],
    )
    rows = rows.loc[(names == "").sort_values(kind="stable").index]
    how = "the whole network, fine-tuned" if tuned else "a predictor on each frozen code"
    caption = f"Accuracy (%) in reading each attribute, by {how}. {result.basis}"
    return table_of(rows[["attribute", "source", *_KEPT]], ["attribute"], "source", caption)
