"""The `studio` command. Each command imports its engine only when it runs, so that `--help` is quick."""

import io
import sys
import warnings
from typing import Annotated

import typer

from studio import __version__
from studio.cli import (
    average,
    doctor,
    edit,
    encode,
    evaluate,
    figure,
    launch,
    models,
    morph,
    neighbours,
    prepare,
    preset,
    swap,
    sweep,
    train,
)
from studio.cli.repeats import NamingRepeats
from studio.cli.terminal import inert, showing_the_log
from studio.errors import StudioError, StudioWarning

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
for command in (
    launch.launch,
    swap.swap,
    morph.morph,
    average.average,
    edit.edit,
    prepare.prepare,
    train.train,
    sweep.sweep,
    preset.preset,
    evaluate.evaluate,
    encode.encode,
    neighbours.neighbours,
    figure.figure,
    doctor.doctor,
):
    app.command(cls=NamingRepeats)(command)
app.command("neighbors", cls=NamingRepeats, hidden=True)(neighbours.neighbours)
app.add_typer(models.app, name="models")


def _print_version(asked: bool) -> None:
    if asked:
        print(f"studio {__version__}")
        raise typer.Exit


@app.callback()
def studio(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Split images into codes, and mix them. Start with `studio launch`."""


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # on Windows, redirected output would not take every name
    in_full = warnings.formatwarning  # Our own warnings need no file and line.
    warnings.formatwarning = lambda message, category, *place: (
        inert(f"studio: {message}\n") if category is StudioWarning else in_full(message, category, *place)
    )
    try:
        with showing_the_log():
            app(prog_name="studio")
    except StudioError as error:
        sys.exit(inert(f"studio: {error}"))
