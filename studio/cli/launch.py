"""`studio launch`."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

import typer

from studio.cli.options import MODEL_HELP, Device
from studio.errors import StudioError

if TYPE_CHECKING:
    from studio.models.model import Model


def launch(
    page: Annotated[str, typer.Argument(metavar="[PAGE]", help="swap (DAG) or codes (FLF).")] = "swap",
    model: Annotated[str | None, typer.Option("--model", metavar="MODEL", help=MODEL_HELP)] = None,
    data: Annotated[
        str | None, typer.Option("--data", metavar="DATA", help="For codes: images to offer as the samples.")
    ] = None,
    port: Annotated[
        int | None, typer.Option(min=1, max=65535, help="By default, the first free from 7860.")
    ] = None,
    no_browser: Annotated[bool, typer.Option("--no-browser", help="Only print the address.")] = False,
    device: Device = None,
) -> None:
    """Open the studio in a browser."""
    pages = {"swap": _swap_page, "codes": _codes_page}
    if (page := page.lower()) not in pages:
        raise StudioError(f"There is no page {page!r}: choose {' or '.join(pages)}.")
    from studio.faces import landmark_model
    from studio.models.catalogue import models_for

    landmark_model.choose()  # a wrong setting or model is refused here, not later in the page
    build = pages[page](models_for(page, model), data, device)

    from studio_apps import server

    server.serve(build, port, open_browser=not no_browser)


def _swap_page(models: list[str], data: str | None, device: str | None) -> Callable[[Any], None]:
    if data:
        raise StudioError("The swap page takes its photos in the browser: leave --data out.")
    from concurrent.futures import ThreadPoolExecutor

    from studio_apps import swap

    return partial(swap.build, loading=ThreadPoolExecutor(max_workers=1).submit(_load, models[0], device))


def _codes_page(models: list[str], data: str | None, device: str | None) -> Callable[[Any], None]:
    from studio.data.opening import open_collection
    from studio.explore.samples import samples_for
    from studio_apps import codes

    collection = open_collection(data) if data else None
    loaded = [_load(name, device) for name in models[: 1 if data else None]]
    return partial(codes.build, offered=[(each, samples_for(each, collection)) for each in loaded])


def _load(model: str, device: str | None) -> "Model":
    from studio.models.checkpoint import load_model

    return load_model(model, device)
