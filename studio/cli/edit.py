"""`studio edit`."""

from pathlib import Path
from typing import Annotated

import typer

from studio.cli.options import Device, Format
from studio.cli.terminal import progress_bar, say


def edit(
    photo: Annotated[str, typer.Argument(metavar="PHOTO", help="The photo to edit, or a collection.")],
    out: Annotated[
        Path, typer.Option("-o", "--out", help="The picture to write, or for a collection the folder.")
    ],
    changes: Annotated[
        list[str] | None,
        typer.Option(
            "--set", metavar="NAME=VALUE", help="Such as smiling=1 or hair_colour=blond. Repeat it."
        ),
    ] = None,
    d_from: Annotated[
        str | None, typer.Option("--d-from", metavar="PHOTO", help="Take who it is from this photo.")
    ] = None,
    s_from: Annotated[
        str | None, typer.Option("--s-from", metavar="PHOTO", help="Take the attributes from this photo.")
    ] = None,
    model: Annotated[str, typer.Option(help="An FLF model of faces, by name or folder.")] = "flf-portraits",
    file_format: Format = "png",
    overwrite: Annotated[
        bool,
        typer.Option(
            "--overwrite", help="Replace files in the folder. A picture that -o names is always replaced."
        ),
    ] = False,
    device: Device = None,
) -> None:
    """Change a face's attributes, or who it is, on the photo itself and at its full size."""
    from studio.editing.attributes import typed_changes
    from studio.editing.edit import Edit
    from studio.errors import StudioError
    from studio.models.checkpoint import load_checkpoint
    from studio.stimuli.edits import write_edits

    attributes, checkpoint = typed_changes(changes or []), load_checkpoint(model, device)
    chosen = Edit(checkpoint, attributes, d_from, s_from)
    if not (attributes or d_from or s_from):
        raise StudioError(
            f"Say what to change, with --d-from, or --set and {', '.join(checkpoint.attributes)}."
        )
    about = {"model": checkpoint.name, "set": ", ".join(changes or []), "d_from": d_from, "s_from": s_from}
    with progress_bar() as progress:
        summary = write_edits(
            photo,
            out.expanduser(),
            chosen,
            {name: text for name, text in about.items() if text},
            donors=list(filter(None, (d_from, s_from))),
            suffix=f".{file_format.lstrip('.')}",
            overwrite=overwrite,
            progress=progress,
        )
    say(summary)
