"""The frame around the pages: their tabs, opening a saved view, and sending an image from one to another."""

from collections.abc import Callable
from html import escape
from pathlib import Path
from threading import Thread
from typing import Any

import gradio as gr

from studio.errors import StudioError
from studio.explore.photo import Photo
from studio.explore.samples import member
from studio.explore.saved_view import SavedView
from studio.web.jobs import Jobs
from studio.web.uploads import Uploads

from . import mounted
from .downloads import Downloads
from .heading import blurb
from .keeping import as_download
from .lineup import Lineup
from .swap import SwapTab

Updates = dict[Any, Any]
_TARGETS = [
    {"text": "Find its neighbours", "page": "neighbours"},
    {"text": "Send to Swap, as face A", "page": "swap", "slot": "A"},
    {"text": "Send to Swap, as face B", "page": "swap", "slot": "B"},
    {"text": "Send to Codes", "page": "codes"},
]
_BLURBS = {
    "neighbours": "The images nearest to a probe, by each code. Click one to make it the probe.",
    "map": "Every image as a point, placed by one code on the left and by another on the right.",
}


class Shell:
    def __init__(self, lineup: Lineup, blocks: gr.Blocks) -> None:
        self.lineup, self.uploads, self.downloads = lineup, Uploads(), Downloads()
        self.pages: dict[str, Any] = {}
        self.senders: list[gr.HTML] = []
        gr.HTML("<header><h1>Disentangle Studio</h1></header>")
        opener = gr.UploadButton("Open view", size="sm", elem_id="open-view")
        self.mail = gr.JSON(visible="hidden", elem_id="mail")
        self.tabs: gr.Tabs | None = None
        if lineup.workspace is None:
            self._lay_out(lineup.first, blocks)
        else:
            self.jobs = Jobs()
            with gr.Tabs(selected=lineup.first, elem_id="pages") as self.tabs:
                for name in ("swap", "codes", "neighbours", "map"):
                    with gr.Tab(name.capitalize(), id=name):
                        self._lay_out(name, blocks)
        self._connect(opener.upload, self._opened, [opener])
        for sender in self.senders:
            self._connect(sender.click, self._sent, self.pages["codes"].inputs)
        if view := lineup.view:
            self._restored(view, lambda news: None)  # a view that does not fit is refused before serving
            self._connect(blocks.load, lambda: self._restored(view), [])
        if lineup.first in _BLURBS:  # it can begin while the browser starts
            lineup.meanwhile = Thread(target=self.pages["map"].warm_up, daemon=True).start

    def _lay_out(self, name: str, blocks: gr.Blocks) -> None:
        if name == "swap" and self.lineup.swap:
            self.pages[name] = SwapTab(blocks, *self.lineup.swap, self.downloads)
        elif name == "codes":
            from .codes import CodesTabs

            self.pages[name] = CodesTabs(self.lineup.codes, self.downloads)
        elif workspace := self.lineup.workspace:
            from studio.web.map_page import MapPage  # late: these need torch
            from studio.web.neighbours_page import NeighboursPage

            kind = MapPage if name == "map" else NeighboursPage
            self.pages[name] = kind(workspace, as_download, self.uploads, self.jobs)
            blurb(_BLURBS[name])
            self.senders.append(mounted.mount(name, self.pages[name], _TARGETS))

    def _connect(self, event: Callable[..., Any], handler: Callable[..., Updates], inputs: list[Any]) -> None:
        outputs = [self.mail, *filter(None, [self.tabs])]
        outputs += [each for page in self.pages.values() for each in getattr(page, "outputs", [])]
        done = event(handler, inputs, outputs, show_progress="hidden", api_visibility="private")
        done.success(None, self.mail, js=mounted.DELIVER)
        if swap := self.pages.get("swap"):
            done.success(**swap.redraw)

    def _showing(self, page: str, letter: dict[str, Any] | None = None) -> Updates:
        return {self.mail: letter and {"page": page, **letter}} | (
            {self.tabs: gr.update(selected=page)} if self.tabs else {}
        )

    def _opened(self, file: str) -> Updates:
        try:
            return self._restored(SavedView.read(Path(file), Path(file).name))
        except StudioError as error:
            raise _refusal(error) from None

    def _restored(self, view: SavedView, warn: Callable[[str], Any] | None = None) -> Updates:
        if view.page not in self.pages:
            remedy = "open it with `studio launch`" if view.page else "rebuild it with `studio figure`"
            raise StudioError(f"{view.name} is not a view of this page: {remedy}.")
        if view.page in _BLURBS:
            state, news = self.pages[view.page].restored(view)
            return self._showing(view.page, {"state": state, "news": news})
        updates, news = self.pages[view.page].restored(view)
        for sentence in news:
            (warn or (lambda text: gr.Warning(escape(text), duration=None)))(sentence)
        return self._showing(view.page) | updates

    def _sent(self, event: gr.EventData, *trays: Any) -> Updates:
        sent, workspace = event.sent, self.lineup.workspace
        assert workspace is not None
        subject = sent["subject"]
        if sent["page"] == "neighbours":
            return self._showing("neighbours", {"state": {"probe": subject, "model": sent["model"]}})

        def photo_for(model: Any = None) -> Any:
            if "photo" in subject:
                return Photo.of(
                    self.uploads[subject["photo"]], not model or model.preprocessing.align == "face"
                )
            workspace.explorer(sent["model"])._check_unchanged(subject["place"])
            return member(workspace.collection, subject["place"], model)

        try:
            if sent["page"] == "swap":
                return self._showing("swap") | self.pages["swap"].given(sent["slot"], photo_for())
            name = workspace.names[sent["model"]]
            return self._showing("codes") | self.pages["codes"].given(name, photo_for, trays)
        except StudioError as error:
            raise _refusal(error) from None


def _refusal(error: StudioError) -> gr.Error:
    return gr.Error(escape(str(error)), print_exception=False)
