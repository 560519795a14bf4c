"""The swap page."""

from concurrent.futures import Future
from dataclasses import replace
from functools import partial
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING, Any

import gradio as gr

from studio.explore.photo import Photo
from studio.explore.samples import Samples
from studio.explore.saved_view import SavedView
from studio.explore.sources import changes, model_source
from studio.explore.swap_view import OVERLAYS, SwapView
from studio.faces.shape import REGIONS
from studio.faces.swap import MAX_AMOUNT, MIN_AMOUNT
from studio.web import swap_panels

from .downloads import Downloads
from .face_picker import Choice, FacePicker
from .heading import SaveButtons, blurb

if TYPE_CHECKING:
    from studio.models.checkpoint import Checkpoint

_QUIET: dict[str, Any] = {"show_progress": "hidden", "api_visibility": "private"}


def _view(a: Choice, b: Choice, amount: float | None, regions: list[str], overlays: list[str]) -> SwapView:
    typed = min(max(amount or 0.0, MIN_AMOUNT), MAX_AMOUNT)  # the slider's box takes any number, or none
    return SwapView(a.portrait, b.portrait, typed, tuple(regions), tuple(overlays))


class SwapTab:
    """The pictures do not wait for the model, which `loading` will hold."""

    def __init__(
        self, blocks: gr.Blocks, loading: "Future[Checkpoint]", samples: Samples, downloads: Downloads
    ) -> None:
        self.loading, photos = loading, samples.first_photos()
        a, b = Choice.of(photos[0]), Choice.of(photos[-1])
        blurb("Give each face the other's shape. Drop in two photos, or pick from the gallery.")
        keep = SaveButtons()
        with gr.Row(elem_id="swap", elem_classes="studio-panels"):
            left = FacePicker("A", a, samples)
            with gr.Column(min_width=0, elem_id="stage"):
                results = gr.HTML(self._draw(a, b, 1.0, REGIONS, []))
                with gr.Row(elem_id="downloads"):
                    buttons = {
                        (backward, suffix): gr.Button(
                            label,
                            size="sm",
                            min_width=60,
                            variant="primary" if suffix == ".png" else "secondary",
                        )
                        for backward in (False, True)
                        for suffix, label in ((".png", "Download PNG"), (".gif", "Download animation"))
                    }
                self.controls = _controls()
            right = FacePicker("B", b, samples)
        gr.HTML(f'<p class="credit">{escape(samples.credit)}</p>')

        self.pickers = {"A": left, "B": right}
        self.outputs = [*left.outputs, *right.outputs, *self.controls]
        settings = [left.choice, right.choice, *self.controls]
        self.redraw = {"fn": self._draw, "inputs": settings, "outputs": results, "queue": False, **_QUIET}
        gr.on([control.change for control in self.controls], trigger_mode="always_last", **self.redraw)
        left.on_change(self.redraw)
        right.on_change(self.redraw)
        blocks.load(self._await_model, concurrency_limit=None, **_QUIET).success(**self.redraw)
        for (backward, suffix), button in buttons.items():
            downloads.offer(button, partial(_export, backward, suffix), settings, results)
        keep.offer(
            downloads, lambda *values: replace(_view(*values), model=loading.result()), settings, results
        )

    def given(self, slot: str, photo: Photo) -> dict[Any, Any]:
        return self.pickers[slot].showing(Choice.of(photo))

    def restored(self, saved: SavedView) -> tuple[dict[Any, Any], list[str]]:
        view = SwapView.restored(saved)
        values = view.amount, list(view.regions), list(view.overlays)
        updates = dict(zip(self.controls, values, strict=True))
        for picker, portrait in zip(self.pickers.values(), (view.appearance, view.geometry), strict=True):
            updates |= picker.showing(Choice(portrait))
        return updates, changes(saved.models, [model_source(self.loading.result())])

    def _draw(self, *settings: Any) -> str:
        ready = self.loading.done() and not self.loading.exception()
        return swap_panels.results(replace(_view(*settings), model=self.loading.result() if ready else None))

    def _await_model(self) -> None:
        if error := self.loading.exception():
            raise gr.Error(escape(str(error)), duration=None, print_exception=False)


def _controls() -> list[Any]:
    with gr.Group(elem_id="controls"):
        label = "Amount (0 is the photo, 1 the other shape; below 0 is a caricature)"
        amount = gr.Slider(MIN_AMOUNT, MAX_AMOUNT, 1.0, step=0.05, label=label, elem_id="amount")
        # Gradio would raise on a half-typed number, which `_view` brings into range.
        amount.preprocess = lambda payload: payload  # type: ignore[method-assign]
        with gr.Row():
            regions = gr.CheckboxGroup(_titled(REGIONS), value=list(REGIONS), label="Regions", scale=2)
            overlays = gr.CheckboxGroup(_titled(OVERLAYS), label="Overlays", min_width=220)
    return [amount, regions, overlays]


def _export(backward: bool, suffix: str, folder: Path, *settings: Any) -> Path:
    view = _view(*settings).reversed() if backward else _view(*settings)
    return view.export(folder, animated=suffix == ".gif")


def _titled(names: Any) -> list[tuple[str, str]]:
    return [(name.capitalize(), name) for name in names]
