"""`studio average`."""

from pathlib import Path
from typing import Annotated

import typer

from studio.cli.options import DATA_HELP, Format, Overwrite, Tem
from studio.cli.terminal import progress_bar, say


def average(
    data: Annotated[str, typer.Argument(metavar="DATA", help=f"{DATA_HELP} Or a table of pairs.")],
    out: Annotated[
        Path, typer.Option("-o", "--out", help="The folder to write or, for one average, a picture.")
    ],
    by: Annotated[
        str, typer.Option(metavar="COLUMNS", help="Write an average for each value of these columns.")
    ] = "",
    tem: Tem = False,
    file_format: Format = "png",
    overwrite: Overwrite = False,
) -> None:
    """Write the average face of a collection, or of each group in it, and a table of what each file is."""
    from studio.stimuli.averages import write_averages

    columns, suffix = [name for name in by.split(",") if name.strip()], f".{file_format.lstrip('.')}"
    with progress_bar() as progress:
        report = write_averages(
            data, out.expanduser(), columns, tem=tem, suffix=suffix, overwrite=overwrite, progress=progress
        )
    say(report.summary())
