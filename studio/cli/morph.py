"""`studio morph`."""

from pathlib import Path
from typing import Annotated

import typer

from studio.cli.options import Format, Keep, Overwrite, Regions, Tem
from studio.cli.terminal import progress_bar, say


def morph(
    a: Annotated[
        str, typer.Argument(metavar="A", help="The photo to start from, a collection, or a table of pairs.")
    ],
    out: Annotated[Path, typer.Option("-o", "--out", help="The folder to write.")],
    b: Annotated[
        str | None,
        typer.Argument(metavar="B", help="The photo or collection to go towards. By default, A's average."),
    ] = None,
    steps: Annotated[int, typer.Option(metavar="N", help="The number of pictures, with both ends.")] = 11,
    geometry: Annotated[float, typer.Option(help="How far the last step's shape goes, from -1 to 2.")] = 1.0,
    appearance: Annotated[float, typer.Option(help="How far its colour and texture go, from -1 to 2.")] = 1.0,
    regions: Regions = None,
    keep: Keep = None,
    tem: Tem = False,
    file_format: Format = "png",
    overwrite: Overwrite = False,
) -> None:
    """Write a numbered continuum from one face to another, and a table of what each file is."""
    from studio.stimuli.continua import Continuum, write_continua

    continuum, suffix = Continuum(steps, geometry, appearance, regions, keep), f".{file_format.lstrip('.')}"
    with progress_bar() as progress:
        report = write_continua(
            a, b, out.expanduser(), continuum, tem=tem, suffix=suffix, overwrite=overwrite, progress=progress
        )
    say(report.summary())
