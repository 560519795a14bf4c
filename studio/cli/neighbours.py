"""`studio neighbours`."""

import json
from typing import Annotated

import typer

from studio.cli.options import DATA_HELP, MODEL_HELP, Device
from studio.cli.terminal import print_table, progress_bar, say
from studio.errors import StudioError

_CODE_HELP = (
    "A code, landmarks or pixels; or a blend such as appearance=0.3,geometry=0.7. By default, each "
    "code in turn."
)


def neighbours(
    photo: Annotated[str, typer.Argument(metavar="PHOTO", help="A photo, or the id of an image of DATA.")],
    model: Annotated[str | None, typer.Option("--model", metavar="MODEL", help=MODEL_HELP)] = None,
    data: Annotated[str, typer.Option("--data", metavar="DATA", help=DATA_HELP)] = "gallery",
    code: Annotated[str | None, typer.Option("--code", metavar="CODE", help=_CODE_HELP)] = None,
    k: Annotated[int, typer.Option("-k", min=1, metavar="N", help="How many.")] = 6,
    second: Annotated[
        str | None,
        typer.Option(metavar="PHOTO", help="Gives the second code of a blend, such as the geometry."),
    ] = None,
    other_people: Annotated[bool, typer.Option("--other-people", help="Leave out the same person.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, with every label.")] = False,
    device: Device = None,
) -> None:
    """List the images nearest to a photo, by each code."""
    from studio.data.collection import default_target
    from studio.explore.encoded import similarity_texts
    from studio.explore.explorer import Explorer
    from studio.workspace.workspace import Workspace

    with progress_bar() as progress:
        workspace = Workspace(model, data, device)
        explorer = Explorer(workspace.encoders[0], workspace.collection, progress=progress)
    if len(explorer.skipped):
        say(
            f"Skipped {len(explorer.skipped):,} of the images. The first: "
            f"{explorer.skipped['reason'].iloc[0]}"
        )
    if code or second:
        queries = [_weights(code) if code else dict.fromkeys(explorer.encoded.default_pair, 0.5)]
    else:
        queries = [{name: 1.0} for name in explorer.codes]
    if second and len(queries[0]) != 2:
        raise StudioError("--second needs a blend of two codes, such as --code appearance,geometry.")
    found = {
        "+".join(weights): explorer.neighbours(
            dict(zip(weights, (photo, second), strict=True)) if second else photo,
            weights,
            k,
            other_people=other_people,
        )
        for weights in queries
    }
    if as_json:
        print(
            json.dumps({name: json.loads(table.to_json(orient="records")) for name, table in found.items()})
        )
        return
    if all(table.empty for table in found.values()):
        say(f"{explorer.collection.name} has no other {'person' if other_people else 'image'} to show.")
        return
    columns = ["id", *filter(None, [default_target(explorer.collection)])]
    lines = []
    for name, table in found.items():
        labels = table[columns].astype("string").fillna("").to_numpy().tolist()
        for rank, text in enumerate(similarity_texts(table["similarity"].to_numpy(), 3)):
            # A terminal would act on control characters in a name.
            lines.append(
                [name * (rank == 0), text, *(t if t.isprintable() else ascii(t) for t in labels[rank])]
            )
    print_table(["Code", "Similarity", "Image", *map(str.capitalize, columns[1:])], lines)


def _weights(text: str) -> dict[str, float]:
    parts = [part.partition("=") for part in text.replace("+", ",").split(",")]
    try:
        return {name.strip(): float(weight or 1) for name, _, weight in parts}
    except ValueError:
        raise StudioError(f"--code {text} is not a blend: write it as appearance=0.3,geometry=0.7.") from None
