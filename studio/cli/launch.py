"""`studio launch`."""

import gc
from functools import partial
from typing import Annotated

import typer

from studio.cli.options import DATA_HELP, MODEL_HELP, Device
from studio.cli.terminal import progress_bar

_PAGE_HELP = "swap, codes, neighbours, map, scores, open, or a saved .view file. Without it, all as tabs."


def launch(
    page: Annotated[str | None, typer.Argument(metavar="[PAGE]", help=_PAGE_HELP)] = None,
    model: Annotated[
        list[str] | None,
        typer.Option("--model", metavar="MODEL", help=f"{MODEL_HELP} Give it twice to compare two."),
    ] = None,
    data: Annotated[str | None, typer.Option("--data", metavar="DATA", help=DATA_HELP)] = None,
    port: Annotated[
        int | None, typer.Option(min=1, max=65535, help="By default, the first free from 7860.")
    ] = None,
    no_browser: Annotated[bool, typer.Option("--no-browser", help="Only print the address.")] = False,
    device: Device = None,
) -> None:
    """Open the studio in a browser."""
    gc.disable()  # While the libraries are imported, collections would take time and free nothing.
    try:
        from studio.faces import landmark_model
        from studio_apps.config import configure
        from studio_apps.type_stubs import import_gradio

        landmark_model.choose()  # A wrong setting or model is refused here, and not later in the page.
        with progress_bar() as progress:
            config = configure(page, model or [], data, device, progress)

        import_gradio()
        from studio_apps import server, shell

        server.serve(partial(shell.Shell, config), port, not no_browser, config.on_started)
    finally:
        gc.enable()
