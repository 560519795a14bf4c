"""`studio evaluate`."""

import json
import math
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from studio.cli.options import Attributes, Data, Device, Target
from studio.cli.terminal import print_table, progress_bar, say
from studio.models.report import leak_table

if TYPE_CHECKING:
    import pandas as pd

_FORMS = {
    "neighbour shape distance": ".4f",
    "neighbour colour distance": ".1f",
    "reconstruction error": ".4f",
}
_MODELS_HELP = "Shipped names, checkpoint or run folders, or .npz files of codes."
_MEASURES_HELP = (
    "Of verification, identification, swap, neighbours (DAG's default); probes, classifier, open-set, "
    "reconstruction, edits (FLF's default); attributes, attributes-tuned."
)


def evaluate(
    models: Annotated[list[str], typer.Argument(metavar="MODEL...", help=_MODELS_HELP)],
    data: Data,
    pairs: Annotated[Path | None, typer.Option(metavar="FILE", help="The pairs to verify.")] = None,
    measures: Annotated[str | None, typer.Option(metavar="LIST", help=_MEASURES_HELP)] = None,
    split: Annotated[
        str | None, typer.Option(metavar="NAME", help="test (the default), validation, train or all.")
    ] = None,
    target: Target = None,
    attributes: Attributes = None,
    flip: Annotated[bool, typer.Option("--flip", help="Add the code of each mirror image.")] = False,
    ensemble: Annotated[bool, typer.Option("--ensemble", help="Also score all the models joined.")] = False,
    distractors: Annotated[str | None, typer.Option(metavar="DATA", help="Other people, for rank-1.")] = None,
    epochs: Annotated[int, typer.Option(min=1, help="For attributes-tuned.")] = 40,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, with the ROC curves.")] = False,
    device: Device = None,
) -> None:
    """Score models side by side on held-out images."""
    from studio.evaluation import evaluate as engine

    with progress_bar() as progress:
        table = engine.evaluate(
            models,
            data,
            pairs=pairs,
            measures=measures,
            split=split,
            target=target,
            attributes=attributes,
            flip=flip,
            ensemble=ensemble,
            distractors=distractors,
            epochs=epochs,
            device=device,
            progress=progress,
            notify=say,
        )
    if as_json:
        print(json.dumps({"scores": json.loads(table.to_json(orient="records")), **table.attrs}))
        return
    probing = table["measure"].str.match(r"[ys], \w+ probe")
    if probing.any():
        header, *lines = leak_table(table.to_dict("records"), name_models=True)
        print_table(header, lines)
        say("Balanced accuracy. Paper: fitted on the training split. Strict: cross-validated here.\n")
    if not probing.all():
        _print_side_by_side(table[~probing])


def _print_side_by_side(table: "pd.DataFrame") -> None:
    models = list(table["model"].unique())
    rows: dict[tuple[str, str], dict[str, str]] = {}
    for measure, scores in table.groupby("measure", sort=False):
        for score in scores.itertuples():
            rows.setdefault((measure, score.code), {})[score.model] = _cell(
                measure, score.value, score.spread
            )
    lines, above, chance = [], "", ["Chance"] * ("chance" in table)
    for (measure, code), cells in rows.items():
        first = table[table["measure"] == measure].iloc[0]
        heading = [measure, f"{first['count']:,}", *(_cell(measure, first["chance"]) for _ in chance)]
        heading = heading if measure != above else [""] * len(heading)
        lines.append([*heading, code, *(cells.get(model, "") for model in models)])
        above = measure
    print_table(["Measure", "Count", *chance, "Code", *models], lines)
    if table["measure"].str.endswith("distance").any():
        say("For the distances, lower is closer.")


def _cell(measure: str, value: float, spread: float = math.nan) -> str:
    if math.isnan(value):
        return ""
    form = _FORMS.get(measure, ".2%")
    return f"{value:{form}}" + ("" if math.isnan(spread) else f" \u00b1 {spread:{form}}")
