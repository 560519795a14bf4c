"""The swap page."""

import re
from concurrent.futures import Future
from functools import partial
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING, Any

import gradio as gr

from studio.data.gallery import GALLERY_DIR
from studio.explore.swap_view import OVERLAYS, SwapView
from studio.faces.shape import REGIONS
from studio.faces.swap import MAX_AMOUNT, MIN_AMOUNT

from . import swap_panels
from .downloads import Downloads
from .face_picker import Choice, FacePicker, gallery_choice

if TYPE_CHECKING:
    from studio.models.model import Model

_FIRST_FACES = ("11-smiling.jpg", "04-smiling.jpg")
_HEADER = """<header><h1>Disentangle Studio</h1><p>Give each face the other's shape. Drop in two photos,
or pick from the gallery. Nothing leaves this computer.</p></header>"""
_CREDIT = """<p class="credit">Each gallery face averages four people of the Face Research Lab London Set
(DeBruine and Jones, 2017, CC BY 4.0). None is a real person.</p>"""


def _view(a: Choice, b: Choice, amount: float | None, regions: list[str], overlays: list[str]) -> SwapView:
    typed = min(max(amount or 0.0, MIN_AMOUNT), MAX_AMOUNT)  # the slider's box takes any number, or none
    return SwapView(a.portrait, b.portrait, typed, tuple(regions), tuple(overlays))


def build(page: gr.Blocks, loading: "Future[Model]") -> None:
    """Lay the page out. The pictures do not wait for the model, which `loading` will hold."""

    def draw(*settings: Any) -> str:
        view = _view(*settings)
        model = loading.result() if loading.done() and not loading.exception() else None
        previews = view.preview(model), view.reversed().preview(model)
        return swap_panels.results(*previews, view.amount, model.name if model else "")

    def await_model() -> None:
        if error := loading.exception():
            raise gr.Error(escape(str(error)), duration=None, print_exception=False)

    a, b = (gallery_choice(GALLERY_DIR / name) for name in _FIRST_FACES)
    gr.HTML(_HEADER)
    with gr.Row(elem_id="swap"):
        left = FacePicker("A", a)
        with gr.Column(min_width=0, elem_id="stage"):
            results = gr.HTML(draw(a, b, 1.0, REGIONS, []))
            with gr.Row(elem_id="downloads"):
                buttons = {
                    (backward, suffix): gr.Button(
                        label, size="sm", min_width=60, variant="primary" if suffix == ".png" else "secondary"
                    )
                    for backward in (False, True)
                    for suffix, label in ((".png", "Download PNG"), (".gif", "Download animation"))
                }
            with gr.Group(elem_id="controls"):
                label = "Amount (0 is the photo, 1 the other shape; below 0 is a caricature)"
                amount = gr.Slider(MIN_AMOUNT, MAX_AMOUNT, 1.0, step=0.05, label=label, elem_id="amount")
                # Gradio would raise on a half-typed number, which `_view` brings into range.
                amount.preprocess = lambda payload: payload  # type: ignore[method-assign]
                with gr.Row():
                    regions = gr.CheckboxGroup(
                        _titled(REGIONS), value=list(REGIONS), label="Regions", scale=2
                    )
                    overlays = gr.CheckboxGroup(_titled(OVERLAYS), label="Overlays", min_width=220)
        right = FacePicker("B", b)
    gr.HTML(_CREDIT)
    downloads = Downloads()

    settings = [left.choice, right.choice, amount, regions, overlays]
    quiet: dict[str, Any] = {"show_progress": "hidden", "api_visibility": "private"}
    redraw = {"fn": draw, "inputs": settings, "outputs": results, "queue": False, **quiet}
    gr.on([amount.change, regions.change, overlays.change], trigger_mode="always_last", **redraw)
    left.on_change(redraw)
    right.on_change(redraw)
    page.load(await_model, concurrency_limit=None, **quiet).success(**redraw)
    for (backward, suffix), button in buttons.items():
        downloads.offer(button, partial(_export, backward, suffix), settings, results)


def _export(backward: bool, suffix: str, folder: Path, *settings: Any) -> Path:
    view = _view(*settings).reversed() if backward else _view(*settings)
    own, donor = (
        re.sub(r"\W+", "-", Path(face.whole.name).stem)[:30] for face in (view.appearance, view.geometry)
    )
    path = folder / f"{own}-with-geometry-of-{donor}{suffix}"
    (view.save_picture if suffix == ".png" else view.save_animation)(path)
    return path


def _titled(names: Any) -> list[tuple[str, str]]:
    return [(name.capitalize(), name) for name in names]
