"""Which pages `studio launch` shows, and with which models and images."""

from dataclasses import dataclass
from pathlib import Path

from studio.errors import StudioError
from studio.pages.table import PAGES, OpenPage, controllers_for, page_of
from studio.progress import Progress
from studio.workspace.saved_view import SavedView
from studio.workspace.workspace import Workspace


@dataclass
class AppConfig:
    """`pages` has one entry for each page, or for each of its tabs of models.

    A view of None is found in the background, once the page asks for it.
    """

    first: str
    pages: list[OpenPage]
    saved: SavedView | None = None

    def on_started(self) -> None:
        """Runs while the browser starts. A collection is encoded only if the first page shows it."""
        for controller, _ in self.pages:
            if controller.shipped_models or not PAGES[self.first].shipped_models:
                controller.warm_up()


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
        if first not in PAGES:
            raise StudioError(f"There is no page {page!r}: choose {', '.join(PAGES)}, or give a .view file.")
        workspace, alone = Workspace(models, data, device), bool(page and PAGES[first].shipped_models)
    if not alone:
        workspace.encoders  # noqa: B018 (a model that cannot be opened is refused before the page is served)
    pages = []
    for name in [first] if alone else PAGES:
        for controller in controllers_for(name, workspace, strict=alone, newer=True):
            with controller.waiting(progress):
                pages.append(
                    OpenPage(controller, controller.first_view() if controller.shipped_models else None)
                )
    return AppConfig(first, pages, saved)
