"""`studio evaluate`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from studio.cli.options import MODEL_HELP, Attributes, Data, Device, Target
from studio.cli.terminal import print_table, progress_bar, say

_MEASURES_HELP = (
    "Of verification, identification, swap, neighbours (DAG's default); probes, classifier, open-set, "
    "reconstruction, edits (FLF's default); own-shape-swap; attributes, attributes-tuned; sensitivity; "
    "mig, dci, sap, factor-vae."
)


def evaluate(
    models: Annotated[list[str], typer.Argument(metavar="MODEL...", help=MODEL_HELP)],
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
    from studio.evaluation.evaluate import score_models

    with progress_bar() as progress:
        results = score_models(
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
    table = results.table()
    if as_json:
        print(json.dumps({"scores": json.loads(table.to_json(orient="records")), **table.attrs}))
        return
    for place, ((header, *lines), note) in enumerate(results.summary(table)):
        print(end="\n" * bool(place))
        print_table(header, lines)
        if note:
            say(note)
