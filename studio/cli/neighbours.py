"""`studio neighbours`."""

import json
from typing import TYPE_CHECKING, Annotated

import typer

from studio.cli.options import DATA_HELP, MODEL_HELP, Device
from studio.cli.terminal import print_table, progress_bar, say
from studio.errors import StudioError

if TYPE_CHECKING:
    from studio.explore.encoded import EncodedCollection
    from studio.faces.face import Face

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
    import numpy as np

    from studio.data.collection import default_target
    from studio.explore.copies import copy_marks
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
    encoded, sources = explorer.encoded, [_source(explorer.encoded, each) for each in (photo, second) if each]
    probe = encoded.probe_of(sources[0])
    if other_people and not encoded.knows_person_of(probe):
        say(f"{encoded.collection.name} does not say who {photo} shows, so nobody is left out.")
    found = {
        "+".join(weights): explorer.neighbours(
            dict(zip(weights, sources, strict=True)) if second else sources[0],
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
    marks = {
        name: copy_marks(encoded, probe, np.array([encoded.row_of_id(each) for each in table["id"]], int))
        for name, table in found.items()
    }
    copies = any(map(any, marks.values()))
    lines = []
    for name, table in found.items():
        labels = table[columns].astype("string").fillna("").to_numpy().tolist()
        for rank, text in enumerate(similarity_texts(table["similarity"].to_numpy(), 3)):
            # A terminal would act on control characters in a name.
            texts = (t if t.isprintable() else ascii(t) for t in labels[rank])
            lines.append([name * (rank == 0), text, *texts, *[marks[name][rank]] * copies])
    print_table(["Code", "Similarity", "Image", *map(str.capitalize, columns[1:]), *["Copy"] * copies], lines)


def _source(encoded: "EncodedCollection", typed: str) -> "int | str | Face":
    """The row of an image of the collection, or else the photo. Any doubt about its face is told."""
    from studio.faces.face import load_face

    if (row := encoded.find_row(typed)) is not None:
        return row
    if not (preprocessing := encoded.aligned.preprocessing).finds_faces:
        return typed
    face = load_face(typed, fast=preprocessing.fast)
    for warning in face.warnings:
        say(warning)
    return face


def _weights(text: str) -> dict[str, float]:
    parts = [part.partition("=") for part in text.replace("+", ",").split(",")]
    try:
        return {name.strip(): float(weight or 1) for name, _, weight in parts}
    except ValueError:
        raise StudioError(f"--code {text} is not a blend: write it as appearance=0.3,geometry=0.7.") from None
