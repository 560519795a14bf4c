"""`studio figure`."""

from pathlib import Path
from typing import Annotated

import typer

from studio.cli.options import DATA_HELP, MODEL_HELP, Device
from studio.cli.terminal import inert, print_table, progress_bar, say
from studio.errors import StudioError

_NAME_HELP = "A figure or table, a .view file to rebuild, or all. Without it, they are listed."
_OUT_HELP = "A .pdf, .svg or .png for a figure; .tex, .md or .csv for a table; a folder for all."


def figure(
    name: Annotated[str | None, typer.Argument(metavar="[NAME]", help=_NAME_HELP)] = None,
    out: Annotated[Path | None, typer.Option("-o", "--out", metavar="FILE", help=_OUT_HELP)] = None,
    model: Annotated[
        list[str] | None,
        typer.Option(
            "--model",
            metavar="MODEL",
            help=f"{MODEL_HELP} A sweep's folder gives all its runs. Give it again for more.",
        ),
    ] = None,
    data: Annotated[str | None, typer.Option("--data", metavar="DATA", help=DATA_HELP)] = None,
    changes: Annotated[
        list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Change one of its options.")
    ] = None,
    width: Annotated[str | None, typer.Option(metavar="single|double|INCHES", help="Of the column.")] = None,
    dpi: Annotated[
        int | None, typer.Option(metavar="N", help="Of a PNG, and of photos. By default 300.")
    ] = None,
    seed: Annotated[
        int | None, typer.Option(metavar="N", help="Picks the images, and seeds the maps.")
    ] = None,
    device: Device = None,
) -> None:
    """Make a figure or table for a paper, with the .view file that rebuilds it."""
    if name and out is None:
        raise StudioError("Say where to write it: add -o FILE, such as -o figure.pdf.")
    from studio.atomic import replacement_note
    from studio.figures import public
    from studio.figures.build import Builder
    from studio.figures.folder import save_every_figure
    from studio.printing.figure import PrintFigure
    from studio.printing.saving import check_suffix, save

    if name is None or out is None:
        rows = [[key, row["shows"], ", ".join(row["options"])] for key, row in public.names().iterrows()]
        print_table(["Name", "Shows", "Options, for --set"], rows)
        return
    if lacking := [change for change in changes or [] if "=" not in change]:
        raise StudioError(f"--set {lacking[0]} has no value: write KEY=VALUE, such as count=4.")
    options = dict(change.split("=", 1) for change in changes or [])
    with progress_bar() as progress:
        builder = Builder(model, data, width, seed, device, progress, say)
        if name.lower() == "all":
            if options:
                raise StudioError("Each figure has its own options: make it by name to change them.")
            save_every_figure(builder, out.expanduser(), dpi)
            say(f"See {out / 'index.html'}.")
            return
        result = builder.build(name, options, lambda _, kind: check_suffix(out, kind))
    view = out.with_suffix(".view")
    # A figure that is rebuilt beside its view leaves that view as it is, as the record of the first one.
    kept = Path(name).expanduser().resolve() == view.resolve()
    replaced = replacement_note(out)
    save(result, out, dpi, with_view=not kept)
    print(inert(result.caption))
    for sentence in result.advice if isinstance(result, PrintFigure) else ():
        say(sentence)
    say((f"Wrote {out}." if kept else f"Wrote {out} and {view}.") + replaced)
