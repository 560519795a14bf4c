"""The components of one model's tab on the codes page."""

from html import escape
from typing import Any

import gradio as gr

from studio.explore.codes_view import CODES, HIGHEST, LOWEST, CodesView, letter
from studio.explore.samples import Samples
from studio.models.scores import edit_success
from studio.web import codes_panels as panels

from .sample_gallery import sample_gallery


class Layout:
    """`places` are the columns of s that `sliders` show."""

    def __init__(self, first: CodesView, samples: Samples) -> None:
        self.model, self.samples = first.model, samples
        with gr.Row(elem_classes=["bench", "studio-panels"]):
            with gr.Column(min_width=0, elem_classes="picker"):
                self._lay_out_picker()
            with gr.Column(min_width=0):
                self.tray = gr.HTML(panels.tray(first), js_on_load=panels.TRAY_SCRIPT)
                with gr.Tabs(elem_classes="views") as self.views:
                    with gr.Tab("Mix", id="mix") as mix, gr.Row(elem_classes="mixing"):
                        self._lay_out_mix(first)
                    with gr.Tab("Swap grid", id="grid") as grid, gr.Row(elem_classes="mixing"):
                        self._lay_out_grid(first)
                    with gr.Tab("What leaks"):
                        gr.HTML(panels.leaks(self.model))
        self.showing = gr.State("mix")
        for tab in (mix, grid):
            tab.select(lambda name=tab.id: name, None, self.showing, queue=False, api_visibility="private")

    def shown(self, s: Any) -> list[float]:
        return [round(float(s[place]), 2) for place in self.places]

    def _lay_out_picker(self) -> None:
        self.upload = gr.UploadButton(
            "Add my own images", file_count="multiple", size="md", variant="primary"
        )
        self.problem = gr.HTML(elem_classes="problems")
        self.gallery = sample_gallery(self.samples)
        gr.HTML(f'<p class="credit">Click one to add it. {escape(self.samples.credit)}</p>')

    def _lay_out_mix(self, first: CodesView) -> None:
        with gr.Column(min_width=0):
            self.results = gr.HTML(panels.results(first))
            with gr.Row(elem_classes="saves"):
                labels = ("Download mix", "Download photo", "Download reconstructions")
                self.saves = [gr.Button(label, size="sm", min_width=60) for label in labels]
            with gr.Group(elem_classes="controls"), gr.Row(elem_classes="blend"):
                self.blended = gr.Radio(CODES, value="d", label="Interpolate", min_width=0)
                self.towards = gr.Dropdown(
                    lettered(first), value=first.towards, label="towards", filterable=False, min_width=0
                )
                self.amount = _slider(0.0, 1.0, 0.0, "by")
        with gr.Column(min_width=0, elem_classes="controls attributes"):
            success, names = edit_success(self.model.report, self.model.s), self.model.attributes
            self.places = first.slider_places
            with gr.Group(elem_classes="sliders"):
                self.sliders = [
                    _slider(LOWEST, HIGHEST, value, names[place], panels.effect(success.get(names[place])))
                    for place, value in zip(self.places, self.shown(first.codes()["s"]), strict=True)
                ]
            self.reset = gr.Button("Back to the predicted s", size="sm")
            with gr.Group():
                self.zeroed = gr.CheckboxGroup(CODES, label="Zero a code", elem_classes="zeroed")
                self.on_photo = gr.Checkbox(first.with_photo, label="Also apply the change to the photo")

    def _lay_out_grid(self, first: CodesView) -> None:
        everyone = list(range(len(first.images)))
        with gr.Column(min_width=0):
            self.grid = gr.HTML(panels.grid(first))
        with gr.Column(min_width=0, elem_classes="controls"):
            with gr.Group():
                self.top, self.side = (
                    gr.CheckboxGroup(lettered(first), value=list(everyone), label=label)
                    for label in ("d along the top", "s and l down the side")
                )
            self.save_grid = gr.Button("Download grid", size="sm")


def _slider(low: float, high: float, value: float, label: str, info: str | None = None) -> gr.Slider:
    weak = ["weak"] * ("weak" in (info or ""))
    return gr.Slider(
        low, high, value, step=0.01, label=label, info=info, buttons=[], min_width=0, elem_classes=weak
    )


def lettered(view: CodesView) -> list[tuple[str, int]]:
    return [(letter(place), place) for place in range(len(view.images))]
