"""`studio prepare`."""

from pathlib import Path
from typing import Annotated

import typer

from studio.cli.options import DATA_HELP
from studio.cli.terminal import progress_bar, say


def prepare(
    data: Annotated[str, typer.Argument(metavar="DATA", help=DATA_HELP)],
    out: Annotated[
        Path, typer.Option("-o", "--out", help="The folder to write. An unfinished one is continued.")
    ],
    size: Annotated[int, typer.Option(help="The side of each image. The paper preset needs 112.")] = 64,
    align: Annotated[
        str | None,
        typer.Option(
            metavar="face|head|resize",
            help="head suits the portrait presets. resize is for cropped images, or other things.",
        ),
    ] = None,
    workers: Annotated[int | None, typer.Option(min=1, help="By default, one per core.")] = None,
) -> None:
    """Find and align every face once, for training and evaluating."""
    from studio.data import preparing
    from studio.data.aligning import Preprocessing

    collection = preparing.collection_to_prepare(data, out)
    preprocessing = Preprocessing(align or collection.origin.align, size)
    with progress_bar() as progress:
        say(preparing.prepare(collection, preprocessing, out, progress, workers).summary())
    say(f"To use them, give --data {out}.")
