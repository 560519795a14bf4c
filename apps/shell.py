"""The frame around the pages: their tabs, opening a saved view, and sending an image from one to another."""

from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from html import escape
from pathlib import Path
from typing import Any

import gradio as gr

from studio.errors import StudioError
from studio.pages.controller import Controller, Json
from studio.pages.table import page_of
from studio.workspace.saved_view import SavedView
from studio.workspace.workspace import Workspace

from . import codes, swap
from .binding import QUIET, Binding
from .config import AppConfig
from .opening.controller import OpenController
from .scores.controller import ScoresController
from .server import serve_another

Updates = dict[Any, Any]
# A page that is not named here is drawn by its own script, as it is in a notebook.
LAYOUTS: dict[str, Callable[[Binding], None]] = {"swap": swap.lay_out, "codes": codes.lay_out}


class Shell:
    def __init__(self, config: AppConfig, blocks: gr.Blocks) -> None:
        self.pages: dict[str, list[Binding]] = {}
        own: list[Controller] = (
            []
            if config.alone
            else [
                ScoresController(config.workspace, config.reports),
                OpenController(config.workspace, partial(_serve_next, config)),
            ]
        )
        for page in [*config.pages, *own]:
            self.pages.setdefault(page.name, []).append(Binding(page, config.memory))
        self.selecting: dict[Binding, Updates] = {}  # the updates of the tabs that bring each into view
        self.hosts: list[gr.HTML] = []
        gr.HTML("<header><h1>Disentangle Studio</h1></header>")
        opener = gr.UploadButton("Open view", size="sm", elem_id="open-view")
        self.message = gr.JSON(visible=False)  # what `deliver` in head.js is to hand to a page
        if len(self.pages) == 1:
            self._lay_out(config.first, {})
        else:
            with gr.Tabs(selected=config.first, elem_id="pages") as tabs:
                for name in self.pages:
                    with gr.Tab(name.capitalize(), id=name):
                        self._lay_out(name, {tabs: name})
        # Gradio shows the text of an error only for an event that went through its queue. No other may.
        self._connect(opener.upload, self._open_view, opener, queue=True)
        self._connect(partial(gr.on, [host.click for host in self.hosts]), self._send_image)
        if config.saved:
            self._restored(config.saved)  # A view that does not fit is refused before the page is served.
        if config.saved or len(self.selecting) > 1:
            shown = gr.Textbox(visible=False)
            self._connect(
                partial(blocks.load, js="() => lastShownPage()"), partial(self._loaded, config.saved), shown
            )

    def _lay_out(self, name: str, selecting: Updates) -> None:
        bindings = self.pages[name]
        controller = bindings[0].controller
        gr.HTML(
            f"<p>{controller.summary} Nothing leaves this computer.</p>",
            elem_classes=["blurb", "studio-panels"],
        )
        with gr.Tabs(elem_classes="models") if controller.tab_per_model else nullcontext() as models:
            for number, page in enumerate(bindings):
                self.selecting[page] = selecting | ({models: number} if models else {})
                tab = gr.Tab(page.model_name, id=number) if models else nullcontext()
                with tab, gr.Column(elem_classes=["page", *["studio-panels"] * (name in LAYOUTS)]):
                    if name in LAYOUTS:
                        with gr.Row(elem_classes="keep"):
                            page.download_button("Save view", "save", with_figure=False)
                            page.download_button("Save as figure", "save", with_figure=True)
                    self.hosts.append(page.mount(LAYOUTS.get(name)))

    def _connect(
        self,
        event: Callable[..., Any],
        handler: Callable[..., Updates],
        inputs: Any = None,
        *,
        queue: bool = False,
    ) -> None:
        tabs = dict.fromkeys(each for selecting in self.selecting.values() for each in selecting)
        keys = [page.key for page in self.selecting]
        handled = event(handler, inputs, [self.message, *tabs], **QUIET | {"queue": queue})
        handled.success(None, self.message, js=f"(message) => message && deliver(message, {keys})", **QUIET)

    def _to_page(self, page: Binding, message: Json) -> Updates:
        tabs = {tabs: gr.update(selected=tab) for tabs, tab in self.selecting[page].items()}
        return tabs | {self.message: page.controller.json_of(message) | {"key": page.key}}

    def _loaded(self, saved: SavedView | None, last_shown: str) -> Updates:
        """After a reload, the page that was showing comes back. A first visit shows the saved view."""
        if page := next((page for page in self.selecting if page.key == last_shown), None):
            return self._to_page(page, {}) | {self.message: None}
        return self._restored(saved) if saved else {self.message: None}

    def _open_view(self, file: str) -> Updates:
        try:
            return self._restored(SavedView.read(Path(file), Path(file).name))
        except StudioError as error:
            raise gr.Error(escape(str(error)), print_exception=False) from None

    def _restored(self, saved: SavedView) -> Updates:
        if not (bindings := self.pages.get(page_of(saved, "`studio figure`").name)):
            raise StudioError(f"{saved.name} is not a view of this page: open it with `studio launch`.")
        controller = bindings[0].controller
        own_models = [page.controller.model for page in bindings] if controller.shipped_models else None
        models, warnings = controller.workspace.match(saved, own_models)
        page = bindings[models[0] if own_models else 0]
        return self._to_page(page, {"state": page.controller.restored(saved, models), "warnings": warnings})

    def _send_image(self, event: gr.EventData) -> Updates:
        """The image goes to the tab of the model that showed it, if the page has such a tab."""
        bindings = self.pages[event.target_page]
        name = bindings[0].controller.workspace.names[event.image["model"]]
        tabs = (page for page in bindings if page.model_name == name)
        return self._to_page(next(tabs, bindings[0]), {"action": [*event.action, event.image]})


def _serve_next(config: AppConfig, workspace: Workspace, same_numbers: bool) -> str:
    return serve_another(partial(Shell, config.followed_by(workspace, same_numbers)))
