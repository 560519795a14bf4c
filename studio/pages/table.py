"""The table of pages, and the choice of models for each."""

from typing import Any, NamedTuple

from studio.errors import StudioError
from studio.models.catalogue import Description
from studio.pages.codes.controller import CodesController
from studio.pages.controller import Controller
from studio.pages.map.controller import MapController
from studio.pages.neighbours.controller import NeighboursController
from studio.pages.swap.controller import SwapController
from studio.progress import Progress
from studio.workspace.samples import is_gallery
from studio.workspace.saved_view import SavedView
from studio.workspace.workspace import Workspace, models_taking

PAGES: dict[str, type[Controller]] = {
    "swap": SwapController,
    "codes": CodesController,
    "neighbours": NeighboursController,
    "map": MapController,
}


class OpenPage(NamedTuple):
    controller: Controller
    view: Any


def controllers_for(name: str, workspace: Workspace, strict: bool, newer: bool = False) -> list[Controller]:
    """A page's controller, or one for each of its tabs of models.

    If a page cannot use the chosen models, it falls back on its shipped ones. With `strict`, it refuses.
    """
    page = PAGES[name]
    if not page.shipped_models:
        return [page(workspace)]
    models: list[Any] = []
    for number, (model, description) in enumerate(workspace.descriptions() if workspace.chosen else []):
        if description and page.suits(description):
            models.append(number)
        elif strict:
            raise StudioError(f"The {name} page cannot use {model}: {_remedy(page, description)}")
    models = models or _shipped_models([*page.newer_models * newer, *page.shipped_models], workspace)
    if not page.tab_per_model:
        models = models[-1:] if strict and workspace.chosen else models[:1]
    return [page(workspace, model, strict) for model in models]


def page_of(saved: SavedView, how_to_rebuild: str) -> type[Controller]:
    if not saved.page:
        raise StudioError(
            f"{saved.name} is of a figure that no page shows: rebuild it with {how_to_rebuild}."
        )
    if saved.page not in PAGES:
        raise StudioError(
            f"{saved.name} is a view of a page called {saved.page!r}: upgrade disentangle-studio."
        )
    return PAGES[saved.page]


def reopen(saved: SavedView, workspace: Workspace, models: list[int], progress: Progress) -> OpenPage:
    controller = page_of(saved, "studio.figures.draw")(workspace, models[0])
    with controller.waiting(progress):
        return OpenPage(controller, controller.settled(controller.restored(saved, models)))


def _shipped_models(names: list[str], workspace: Workspace) -> list[str]:
    """All of them for the gallery. For a user's collection, the first that takes its kind of image."""
    if is_gallery(workspace.collection):
        return names
    return (models_taking(workspace.collection, names) or names)[:1]


def _remedy(page: type[Controller], model: Description | None) -> str:
    suited = (name for name, other in PAGES.items() if model and other.shipped_models and other.suits(model))
    return f"{page.needs} Or open it with `studio launch {next(suited, 'map')}`."
