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
from studio.explore.samples import Samples, open_photo

from . import codes_panels as panels
from .codes_layout import Layout, lettered
from .downloads import Downloads

if TYPE_CHECKING:
    from studio.models.model import Model

_HEADER = """<header><h1>Disentangle Studio</h1><p>Split images into <i class="take-d">d</i> who or what,
<i class="take-s">s</i> labelled attributes and <i class="take-l">l</i> the rest, and mix them.
Nothing leaves this computer.</p></header>"""
_QUIET: dict[str, Any] = {"show_progress": "hidden", "api_visibility": "private", "queue": False}
# Gradio would raise on a half-typed number, which `_view` brings into range.
_AS_TYPED: dict[str, Any] = _QUIET | {"preprocess": False}


@dataclass
class _Tray:
    """One browser tab's images. Changed in place, so that quick clicks do not undo each other."""

    images: tuple[CodedImage, ...]
    donors: tuple[int, ...]


def build(page: gr.Blocks, offered: Sequence[tuple["Model", Samples]]) -> None:
    gr.HTML(_HEADER)
    downloads = Downloads()
    with gr.Tabs(elem_id="models"):
        for model, samples in offered:
            with gr.Tab(model.name):
                _ModelTab(model, samples, downloads)


class _ModelTab:
    def __init__(self, model: "Model", samples: Samples, downloads: Downloads) -> None:
        self.model, self.samples = model, samples
        images = tuple(samples.openers[place]() for place in samples.first)
        first = CodesView(model, images, samples.donors, towards=min(1, len(images) - 1))
        self.state = gr.State(_Tray(first.images, first.donors))
        self.ui = Layout(first, samples)
        self._connect(downloads)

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

        writers = {
            "mix": CodesView.save_mix,
            "photo": CodesView.save_photo,
            "rebuilt": CodesView.save_reconstructions,
        }
        for button, (name, write) in zip(self.ui.saves, writers.items(), strict=True):
            downloads.offer(button, partial(self._write, name, write), settings, self.ui.results)
        downloads.offer(self.ui.save_grid, self._write_grid, axes, self.ui.grid)

    def _view(
        self,
        tray: _Tray,
        blended: str,
        towards: int,
        amount: float | None,
        zeroed: list[str],
        _: bool,
        *values: Any,
    ) -> CodesView:
        view = self._plain(tray)
        s = view.codes()["s"]
        s[self.ui.places] = [min(max(value or 0.0, LOWEST), HIGHEST) for value in values]
        return replace(
            view,
            s=tuple(s),
            blended=blended,
            towards=min(towards or 0, len(tray.images) - 1),
            amount=min(max(amount or 0.0, 0.0), 1.0),
            zeroed=tuple(zeroed),
        )

    def _plain(self, tray: _Tray) -> CodesView:
        return CodesView(self.model, tray.images, tray.donors)

    def _draw(self, *settings: Any) -> str:
        return panels.results(self._view(*settings), settings[5])

    def _moved(self, moved: int, *settings: Any) -> list[Any]:
        view = self._view(*settings)
        s = view.with_attribute_moved(moved)
        kin = self.model._flf.s.rivals(moved)
        sliders = [
            value if place in kin else gr.skip()
            for place, value in zip(self.ui.places, self.ui.shown(s), strict=True)
        ]
        return [panels.results(replace(view, s=tuple(s)), settings[5]), *sliders]

    def _predicted(self, tray: _Tray) -> dict[Any, float]:
        return dict(zip(self.ui.sliders, self.ui.shown(self._plain(tray).codes()["s"]), strict=True))

    def _draw_grid(self, tray: _Tray, top: list[int], side: list[int]) -> str:
        return panels.grid(self._plain(tray), *_present(tray, top, side))

    def _clicked(self, tray: _Tray, towards: int, event: gr.EventData) -> dict[Any, Any]:
        if not 0 <= event.place < len(tray.images):  # clicked twice before the page had followed
            return {self.ui.problem: ""}
        if event.act == "remove":
            return self._updated(tray, self._plain(tray).without(event.place), towards)
        return self._updated(tray, self._plain(tray).taking(event.act, event.place), towards)

    def _picked(self, tray: _Tray, towards: int, event: gr.SelectData) -> dict[Any, Any]:
        return self._added(tray, towards, [self.samples.openers[event.index]])

    def _uploaded(self, tray: _Tray, towards: int, files: list[str]) -> dict[Any, Any]:
        return self._added(
            tray, towards, [partial(open_photo, self.model, Path(f).name, Path(f)) for f in files]
        )

    def _added(self, tray: _Tray, towards: int, openers: list[Callable[[], CodedImage]]) -> dict[Any, Any]:
        room = MAX_IMAGES - len(tray.images)
        opened, problems = (
            [],
            [f"There is room for {MAX_IMAGES} images: remove some, with \u00d7."] * (len(openers) > room),
        )
        for opener in openers[:room]:
            try:
                opened.append(opener())
            except StudioError as error:
                problems.append(str(error))
        notes = "".join(f'<p class="problem" role="alert">{escape(problem)}</p>' for problem in problems[:3])
        return self._updated(tray, self._plain(tray).adding(opened), towards) | {self.ui.problem: notes}

    def _updated(self, tray: _Tray, view: CodesView, towards: int) -> dict[Any, Any]:
        before = self._plain(tray)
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

    def _write(
        self, name: str, write: Callable[[CodesView, Path], None], folder: Path, *settings: Any
    ) -> Path:
        write(self._view(*settings), path := folder / f"flf-{name}.png")
        return path

    def _write_grid(self, folder: Path, tray: _Tray, top: list[int], side: list[int]) -> Path:
        self._plain(tray).save_grid(path := folder / "flf-grid.png", *_present(tray, top, side))
        return path


def _present(tray: _Tray, top: list[int], side: list[int]) -> tuple[list[int], list[int]]:
    first, second = (sorted(place for place in ticked if place < len(tray.images)) for ticked in (top, side))
    return first, second
