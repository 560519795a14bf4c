"""The codes page: a tab for each FLF model."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING, Any

import gradio as gr

from studio.errors import StudioError
from studio.explore.coded_image import CodedImage
from studio.explore.codes_view import HIGHEST, LOWEST, MAX_IMAGES, CodesView
from studio.explore.photo import Photo
from studio.explore.samples import Samples
from studio.explore.saved_view import SavedView
from studio.explore.sources import matched, model_source
from studio.web import codes_panels as panels

from .codes_layout import Layout, lettered
from .downloads import Downloads
from .heading import SaveButtons, blurb

if TYPE_CHECKING:
    from studio.models.checkpoint import Checkpoint

_BLURB = """Split images into <i class="take-d">d</i> who or what, <i class="take-s">s</i> labelled attributes
and <i class="take-l">l</i> the rest, and mix them."""
_QUIET: dict[str, Any] = {"show_progress": "hidden", "api_visibility": "private", "queue": False}
# Gradio would raise on a half-typed number, which `_view` brings into range.
_AS_TYPED: dict[str, Any] = _QUIET | {"preprocess": False}


@dataclass
class _Tray:
    """One browser tab's images. Changed in place, so that quick clicks do not undo each other."""

    images: tuple[CodedImage, ...]
    donors: tuple[int, ...]


class CodesTabs:
    def __init__(self, offered: Sequence[tuple["Checkpoint", Samples]], downloads: Downloads) -> None:
        blurb(_BLURB)
        self.models: list[_ModelTab] = []
        with gr.Tabs(elem_id="models") as self.tabs:
            for place, (model, samples) in enumerate(offered):
                with gr.Tab(model.name, id=place):
                    self.models.append(_ModelTab(model, samples, downloads))
        self.inputs = [each for tab in self.models for each in (tab.state, tab.ui.towards)]
        self.outputs = [self.tabs, *(each for tab in self.models for each in tab.outputs)]

    def given(
        self, model: str, photo_for: Callable[["Checkpoint"], Photo], values: Sequence[Any]
    ) -> dict[Any, Any]:
        """`values` are those of `inputs`."""
        place = next((at for at, tab in enumerate(self.models) if tab.model.name == model), 0)
        tab, (tray, towards) = self.models[place], values[2 * place : 2 * place + 2]
        updates = tab.added(tray, towards, [partial(photo_for, tab.model)])
        return updates | {self.tabs: gr.update(selected=place), tab.ui.grid: panels.grid(tab.plain(tray))}

    def restored(self, saved: SavedView) -> tuple[dict[Any, Any], list[str]]:
        (place, *_), news = matched(saved.models, [model_source(tab.model) for tab in self.models])
        tab = self.models[place]
        return tab.showing(CodesView.restored(saved, tab.model)) | {
            self.tabs: gr.update(selected=place)
        }, news


class _ModelTab:
    def __init__(self, model: "Checkpoint", samples: Samples, downloads: Downloads) -> None:
        self.model, self.samples = model, samples
        first = CodesView.first(model, samples)
        self.state = gr.State(_Tray(first.images, first.donors))
        self.keep, self.ui = SaveButtons(), Layout(first, samples)
        self.outputs = list(self.showing(first))
        self._connect(downloads)

    def showing(self, view: CodesView) -> dict[Any, Any]:
        ui, choices, (top, side) = self.ui, lettered(view), view.axes
        return {
            self.state: _Tray(view.images, view.donors),
            ui.tray: panels.tray(view),
            ui.results: panels.results(view),
            ui.grid: panels.grid(view),
            ui.problem: "",
            ui.showing: view.showing,
            ui.views: gr.update(selected="grid" if view.showing == "grid" else "mix"),
            ui.blended: view.blended,
            ui.towards: gr.update(choices=choices, value=view.towards),
            ui.amount: view.amount,
            ui.zeroed: list(view.zeroed),
            ui.on_photo: view.with_photo,
            ui.top: gr.update(choices=choices, value=top),
            ui.side: gr.update(choices=choices, value=side),
            **dict(zip(ui.sliders, ui.shown(view.attributes), strict=True)),
        }

    def _connect(self, downloads: Downloads) -> None:
        settings = [
            self.state,
            self.ui.blended,
            self.ui.towards,
            self.ui.amount,
            self.ui.zeroed,
            self.ui.on_photo,
            *self.ui.sliders,
        ]
        redraw = {"fn": self._draw, "inputs": settings, "outputs": self.ui.results, **_AS_TYPED}
        changes = [
            each.change
            for each in (self.ui.blended, self.ui.towards, self.ui.amount, self.ui.zeroed, self.ui.on_photo)
        ]
        gr.on(changes, trigger_mode="always_last", **redraw)
        for place, slider in zip(self.ui.places, self.ui.sliders, strict=True):
            outputs = [self.ui.results, *self.ui.sliders]
            slider.input(
                partial(self._moved, place), settings, outputs, trigger_mode="always_last", **_AS_TYPED
            )
        self.ui.reset.click(self._predicted, self.state, self.ui.sliders, **_QUIET).then(**redraw)

        axes = [self.state, self.ui.top, self.ui.side]
        regrid = {"fn": self._draw_grid, "inputs": axes, "outputs": self.ui.grid, **_QUIET}
        gr.on([self.ui.top.input, self.ui.side.input], trigger_mode="always_last", **regrid)
        shown = [self.ui.tray, self.ui.problem, self.ui.towards, self.ui.top, self.ui.side, *self.ui.sliders]
        events: list[tuple[Callable[..., Any], Callable[..., Any], list[Any]]] = [
            (self.ui.tray.click, self._clicked, []),
            (self.ui.gallery.select, self._picked, []),
            (self.ui.upload.upload, self._uploaded, [self.ui.upload]),
        ]
        for event, handler, inputs in events:
            inputs = [self.state, self.ui.towards, *inputs]
            event(handler, inputs, shown, trigger_mode="multiple", **_QUIET).then(**redraw).then(**regrid)

        whole = [self.ui.showing, *axes[1:], *settings]
        for button, name in zip(
            [*self.ui.saves, self.ui.save_grid], ("mix", "photo", "rebuilt", "grid"), strict=True
        ):
            downloads.offer(
                button, partial(self._write, name), whole, self.ui.grid if name == "grid" else self.ui.results
            )
        self.keep.offer(downloads, self._whole_view, whole, self.ui.results)

    def _whole_view(self, showing: str, top: list[int], side: list[int], *settings: Any) -> CodesView:
        return replace(self._view(*settings), top=tuple(top), side=tuple(side), showing=showing)

    def _view(
        self,
        tray: _Tray,
        blended: str,
        towards: int,
        amount: float | None,
        zeroed: list[str],
        with_photo: bool,
        *values: Any,
    ) -> CodesView:
        view = self.plain(tray)
        s = view.codes()["s"]
        s[self.ui.places] = [min(max(value or 0.0, LOWEST), HIGHEST) for value in values]
        return replace(
            view,
            s=tuple(s),
            blended=blended,
            towards=min(towards or 0, len(tray.images) - 1),
            amount=min(max(amount or 0.0, 0.0), 1.0),
            zeroed=tuple(zeroed),
            with_photo=with_photo,
        )

    def plain(self, tray: _Tray) -> CodesView:
        return CodesView(self.model, tray.images, tray.donors)

    def _draw(self, *settings: Any) -> str:
        return panels.results(self._view(*settings))

    def _moved(self, moved: int, *settings: Any) -> list[Any]:
        view = self._view(*settings)
        s = view.with_attribute_moved(moved)
        kin = self.model.s.rivals(moved)
        sliders = [
            value if place in kin else gr.skip()
            for place, value in zip(self.ui.places, self.ui.shown(s), strict=True)
        ]
        return [panels.results(replace(view, s=tuple(s))), *sliders]

    def _predicted(self, tray: _Tray) -> dict[Any, float]:
        return dict(zip(self.ui.sliders, self.ui.shown(self.plain(tray).codes()["s"]), strict=True))

    def _draw_grid(self, tray: _Tray, top: list[int], side: list[int]) -> str:
        return panels.grid(replace(self.plain(tray), top=tuple(top), side=tuple(side)))

    def _clicked(self, tray: _Tray, towards: int, event: gr.EventData) -> dict[Any, Any]:
        if not 0 <= event.place < len(tray.images):  # clicked twice before the page had followed
            return {self.ui.problem: ""}
        if event.act == "remove":
            return self._updated(tray, self.plain(tray).without(event.place), towards)
        return self._updated(tray, self.plain(tray).taking(event.act, event.place), towards)

    def _picked(self, tray: _Tray, towards: int, event: gr.SelectData) -> dict[Any, Any]:
        return self.added(tray, towards, [self.samples.openers[event.index]])

    def _uploaded(self, tray: _Tray, towards: int, files: list[str]) -> dict[Any, Any]:
        faces = self.model.preprocessing.align == "face"
        return self.added(tray, towards, [partial(Photo.of, Path(f), faces, Path(f).name) for f in files])

    def added(self, tray: _Tray, towards: int, openers: list[Callable[[], Photo]]) -> dict[Any, Any]:
        room = MAX_IMAGES - len(tray.images)
        opened, problems = (
            [],
            [f"There is room for {MAX_IMAGES} images: remove some, with \u00d7."] * (len(openers) > room),
        )
        for opener in openers[:room]:
            try:
                opened.append(CodedImage.of(self.model, opener()))
            except StudioError as error:
                problems.append(str(error))
        notes = "".join(f'<p class="problem" role="alert">{escape(problem)}</p>' for problem in problems[:3])
        return self._updated(tray, self.plain(tray).adding(opened), towards) | {self.ui.problem: notes}

    def _updated(self, tray: _Tray, view: CodesView, towards: int) -> dict[Any, Any]:
        before = self.plain(tray)
        tray.images, tray.donors = view.images, view.donors
        updates: dict[Any, Any] = {self.ui.tray: panels.tray(view), self.ui.problem: ""}
        if view.images != before.images:
            target = before.images[min(towards or 0, len(before.images) - 1)]
            choices, everyone = lettered(view), list(range(len(view.images)))
            kept = view.images.index(target) if target in view.images else everyone[-1]
            updates[self.ui.towards] = gr.update(choices=choices, value=kept)
            updates |= {
                axis: gr.update(choices=choices, value=everyone) for axis in (self.ui.top, self.ui.side)
            }
        return updates | (self._predicted(tray) if view.donor("s") is not before.donor("s") else {})

    def _write(self, name: str, folder: Path, *whole: Any) -> Path:
        return self._whole_view(*whole).export(folder, name)
