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
from studio.explore.codes_view import CODES, HIGHEST, LOWEST, MAX_IMAGES, CodesView, letter
from studio.explore.samples import Samples, open_photo
from studio.models.report import edit_success

from . import codes_panels as panels
from .downloads import Downloads

if TYPE_CHECKING:
    from studio.models.model import Model

_HEADER = """<header><h1>Disentangle Studio</h1><p>Split images into <i class="take-d">d</i> who or what,
<i class="take-s">s</i> labelled attributes and <i class="take-l">l</i> the rest, and mix them.
Nothing leaves this computer.</p></header>"""
_MAX_SLIDERS = 64  # more come only from a category such as a person, which is taken whole from an image
_QUIET: dict[str, Any] = {"show_progress": "hidden", "api_visibility": "private", "queue": False}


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
                _Bench(model, samples, downloads)


class _Bench:
    def __init__(self, model: "Model", samples: Samples, downloads: Downloads) -> None:
        self.model, self.samples = model, samples
        images = tuple(samples.openers[place]() for place in samples.first)
        first = CodesView(model, images, samples.donors, towards=min(1, len(images) - 1))
        self.state = gr.State(_Tray(first.images, first.donors))
        with gr.Row(elem_classes="bench"):
            with gr.Column(min_width=0, elem_classes="picker"):
                self._lay_out_picker()
            with gr.Column(min_width=0):
                self.tray = gr.HTML(panels.tray(first), js_on_load=panels.TRAY_SCRIPT)
                with gr.Tabs(elem_classes="views"):
                    with gr.Tab("Mix"), gr.Row(elem_classes="mixing"):
                        self._lay_out_mix(first)
                    with gr.Tab("Swap grid"), gr.Row(elem_classes="mixing"):
                        self._lay_out_grid(first)
                    with gr.Tab("What leaks"):
                        gr.HTML(panels.leaks(model))
        self._connect(downloads)

    def _lay_out_picker(self) -> None:
        self.upload = gr.UploadButton(
            "Add my own images", file_count="multiple", size="md", variant="primary"
        )
        self.problem = gr.HTML(elem_classes="problems")
        self.gallery = gr.Gallery(
            self.samples.thumbnails,
            label="Samples",
            show_label=False,
            columns=4,
            allow_preview=False,
            buttons=[],
            interactive=False,
            object_fit="cover",
            format="png",
            elem_classes="composites",
        )
        gr.HTML(f'<p class="credit">Click one to add it. {escape(self.samples.credit)}</p>')

    def _lay_out_mix(self, first: CodesView) -> None:
        with gr.Column(min_width=0):
            self.results = gr.HTML(panels.results(first, True))
            with gr.Row(elem_classes="saves"):
                labels = ("Download mix", "Download photo", "Download reconstructions")
                self.saves = [gr.Button(label, size="sm", min_width=60) for label in labels]
            with gr.Group(elem_classes="controls"), gr.Row(elem_classes="blend"):
                self.blended = gr.Radio(CODES, value="d", label="Interpolate", min_width=0)
                self.towards = gr.Dropdown(
                    _lettered(first), value=first.towards, label="towards", filterable=False, min_width=0
                )
                self.amount = _slider(0.0, 1.0, 0.0, "by")
        with gr.Column(min_width=0, elem_classes="controls attributes"):
            success, names = edit_success(self.model._config.get("report", {})), self.model.attributes
            self.places = [
                place
                for span in self.model._flf.s.spans()
                if span.stop - span.start <= _MAX_SLIDERS
                for place in range(span.start, span.stop)
            ]
            with gr.Group(elem_classes="sliders"):
                self.sliders = [
                    _slider(LOWEST, HIGHEST, value, names[place], panels.effect(success.get(names[place])))
                    for place, value in zip(self.places, self._shown(first.codes()["s"]), strict=True)
                ]
            self.reset = gr.Button("Back to the predicted s", size="sm")
            with gr.Group():
                self.zeroed = gr.CheckboxGroup(CODES, label="Zero a code", elem_classes="zeroed")
                self.on_photo = gr.Checkbox(True, label="Also apply the change to the photo")

    def _lay_out_grid(self, first: CodesView) -> None:
        everyone = list(range(len(first.images)))
        with gr.Column(min_width=0):
            self.grid = gr.HTML(panels.grid(first, everyone, everyone))
        with gr.Column(min_width=0, elem_classes="controls"):
            with gr.Group():
                self.top, self.side = (
                    gr.CheckboxGroup(_lettered(first), value=list(everyone), label=label)
                    for label in ("d along the top", "s and l down the side")
                )
            self.save_grid = gr.Button("Download grid", size="sm")

    def _connect(self, downloads: Downloads) -> None:
        settings = [
            self.state,
            self.blended,
            self.towards,
            self.amount,
            self.zeroed,
            self.on_photo,
            *self.sliders,
        ]
        redraw = {"fn": self._draw, "inputs": settings, "outputs": self.results, **_QUIET}
        changes = [
            each.change for each in (self.blended, self.towards, self.amount, self.zeroed, self.on_photo)
        ]
        gr.on(changes, trigger_mode="always_last", **redraw)
        for place, slider in zip(self.places, self.sliders, strict=True):
            outputs = [self.results, *self.sliders]
            slider.input(partial(self._moved, place), settings, outputs, trigger_mode="always_last", **_QUIET)
        self.reset.click(self._predicted, self.state, self.sliders, **_QUIET).then(**redraw)

        axes = [self.state, self.top, self.side]
        regrid = {"fn": self._draw_grid, "inputs": axes, "outputs": self.grid, **_QUIET}
        gr.on([self.top.input, self.side.input], trigger_mode="always_last", **regrid)
        shown = [self.tray, self.problem, self.towards, self.top, self.side, *self.sliders]
        events: list[tuple[Callable[..., Any], Callable[..., Any], list[Any]]] = [
            (self.tray.click, self._clicked, []),
            (self.gallery.select, self._picked, []),
            (self.upload.upload, self._uploaded, [self.upload]),
        ]
        for event, handler, inputs in events:
            inputs = [self.state, self.towards, *inputs]
            event(handler, inputs, shown, trigger_mode="multiple", **_QUIET).then(**redraw).then(**regrid)

        writers = {
            "mix": CodesView.save_mix,
            "photo": CodesView.save_photo,
            "rebuilt": CodesView.save_reconstructions,
        }
        for button, (name, write) in zip(self.saves, writers.items(), strict=True):
            downloads.offer(button, partial(self._write, name, write), settings, self.results)
        downloads.offer(self.save_grid, self._write_grid, axes, self.grid)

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
        s[self.places] = [min(max(value or 0.0, LOWEST), HIGHEST) for value in values]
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

    def _shown(self, s: Any) -> list[float]:
        return [round(float(s[place]), 2) for place in self.places]

    def _draw(self, *settings: Any) -> str:
        return panels.results(self._view(*settings), settings[5])

    def _moved(self, moved: int, *settings: Any) -> list[Any]:
        view = self._view(*settings)
        s = view.with_attribute_moved(moved)
        kin = self.model._flf.s.rivals(moved)
        sliders = [
            value if place in kin else gr.skip()
            for place, value in zip(self.places, self._shown(s), strict=True)
        ]
        return [panels.results(replace(view, s=tuple(s)), settings[5]), *sliders]

    def _predicted(self, tray: _Tray) -> dict[Any, float]:
        return dict(zip(self.sliders, self._shown(self._plain(tray).codes()["s"]), strict=True))

    def _draw_grid(self, tray: _Tray, top: list[int], side: list[int]) -> str:
        return panels.grid(self._plain(tray), *_present(tray, top, side))

    def _clicked(self, tray: _Tray, towards: int, event: gr.EventData) -> dict[Any, Any]:
        if not 0 <= event.place < len(tray.images):  # clicked twice before the page had followed
            return {self.problem: ""}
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
        return self._updated(tray, self._plain(tray).adding(opened), towards) | {self.problem: notes}

    def _updated(self, tray: _Tray, view: CodesView, towards: int) -> dict[Any, Any]:
        before = self._plain(tray)
        tray.images, tray.donors = view.images, view.donors
        updates: dict[Any, Any] = {self.tray: panels.tray(view), self.problem: ""}
        if view.images != before.images:
            target = before.images[min(towards or 0, len(before.images) - 1)]
            choices, everyone = _lettered(view), list(range(len(view.images)))
            kept = view.images.index(target) if target in view.images else everyone[-1]
            updates[self.towards] = gr.update(choices=choices, value=kept)
            updates |= {axis: gr.update(choices=choices, value=everyone) for axis in (self.top, self.side)}
        return updates | (self._predicted(tray) if view.donor("s") is not before.donor("s") else {})

    def _write(
        self, name: str, write: Callable[[CodesView, Path], None], folder: Path, *settings: Any
    ) -> Path:
        write(self._view(*settings), path := folder / f"flf-{name}.png")
        return path

    def _write_grid(self, folder: Path, tray: _Tray, top: list[int], side: list[int]) -> Path:
        self._plain(tray).save_grid(path := folder / "flf-grid.png", *_present(tray, top, side))
        return path


def _slider(low: float, high: float, value: float, label: str, info: str | None = None) -> gr.Slider:
    weak = ["weak"] * ("weak" in (info or ""))
    slider = gr.Slider(
        low, high, value, step=0.01, label=label, info=info, buttons=[], min_width=0, elem_classes=weak
    )
    # Gradio would raise on a half-typed number, which `_view` brings into range.
    slider.preprocess = lambda payload: payload  # type: ignore[method-assign]
    return slider


def _lettered(view: CodesView) -> list[tuple[str, int]]:
    return [(letter(place), place) for place in range(len(view.images))]


def _present(tray: _Tray, top: list[int], side: list[int]) -> tuple[list[int], list[int]]:
    first, second = (sorted(place for place in ticked if place < len(tray.images)) for ticked in (top, side))
    return first, second
