"""Which pages `studio launch` shows, and with which models and images."""

import secrets
from dataclasses import dataclass, field, replace
from pathlib import Path

from studio.errors import StudioError
from studio.explore.layouts import compile_umap
from studio.pages.controller import Controller
from studio.pages.table import PAGES, controllers_for, page_of
from studio.progress import Progress
from studio.workspace.saved_view import SavedView
from studio.workspace.workspace import APP_MODELS, Workspace, models_taking

_APP_PAGES = ("scores", "open")  # which the shell adds, unless a page stands alone


@dataclass
class AppConfig:
    """`pages` has a controller for each page, or for each of its tabs of models."""

    first: str
    workspace: Workspace
    pages: list[Controller]
    saved: SavedView | None = None
    alone: bool = False
    # The name under which a browser's tab keeps the pages' states, to show them again after a reload.
    memory: str = field(default_factory=lambda: secrets.token_hex(8))
    reports: dict = field(default_factory=dict)  # what the scores page has finished

    def on_started(self) -> None:
        """Runs while the browser starts. A user's collection is encoded only if the first page shows it."""
        shows_collection = not any(page.shipped_models for page in self.pages if page.name == self.first)
        for page in sorted(self.pages, key=lambda page: page.name != self.first):
            if page.shipped_models or shows_collection or self.workspace.is_default:
                page.warm_up()
        if not self.alone:
            compile_umap()

    def followed_by(self, workspace: Workspace, same_numbers: bool) -> "AppConfig":
        """For what the user opens next. States are kept if the images and models keep their numbers."""
        config = AppConfig("open", workspace, _controllers(list(PAGES), workspace, alone=False))
        return replace(config, memory=self.memory, reports=self.reports) if same_numbers else config


def configure(
    page: str | None, models: list[str], data: str | None, device: str | None, progress: Progress
) -> AppConfig:
    """A page that works with one model stands alone if it is named, so that it starts sooner."""
    saved, alone = None, False
    if page and page.lower().endswith(".view"):
        saved = SavedView.read(Path(page).expanduser())
        first, workspace = (
            page_of(saved, "`studio figure`").name,
            Workspace.of_view(saved, models, data, device),
        )
    else:
        first = (page or ("neighbours" if data else "swap")).lower().replace("neighbors", "neighbours")
        if first not in (names := [*PAGES, *_APP_PAGES]):
            raise StudioError(f"There is no page {page!r}: choose {', '.join(names)}, or give a .view file.")
        workspace = Workspace(models, data, device, APP_MODELS)
        alone = bool(page and first in PAGES and PAGES[first].shipped_models)
    if not alone and (workspace.chosen or device or not models_taking(workspace.collection, APP_MODELS)):
        workspace.encoders  # noqa: B018 (a model that cannot be opened is refused before the page is served)
    pages = _controllers([first] if alone else list(PAGES), workspace, alone)
    # Only the page that shows first is prepared now. Any other is when its tab is first opened.
    for shown in [page for page in pages if page.name == first and page.shipped_models][:1]:
        with shown.waiting(progress):
            shown.prepare()
    return AppConfig(first, workspace, pages, saved, alone)


def _controllers(names: list[str], workspace: Workspace, alone: bool) -> list[Controller]:
    return [each for name in names for each in controllers_for(name, workspace, strict=alone, newer=True)]
