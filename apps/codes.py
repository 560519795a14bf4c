"""The layout of the codes page, for one model."""

from html import escape

import gradio as gr

from studio.pages.codes.view import has_dsl

from .binding import Binding


def lay_out(page: Binding) -> None:
    samples = page.controller.samples
    with gr.Row(elem_classes="codes-page"):
        with gr.Column(min_width=0, elem_classes="picker"):
            page.uploads(
                gr.UploadButton("Add my own images", file_count="multiple", size="md", variant="primary"),
                "edit_photo",
            )
            page.gallery(samples, "add_photo")
            gr.HTML(f'<p class="credit">Click one to add it. {escape(samples.credit)}</p>')
        with gr.Column(min_width=0):
            page.panel("tray")
            tabs = page.tabs("showing", elem_classes="views")
    page.accept_drops(".codes-page", "edit_photo")
    with tabs["mix"], gr.Row(elem_classes="mixing"):
        _mix(page)
    if "grid" in tabs:
        with tabs["grid"], gr.Row(elem_classes="mixing"):
            _grid(page)
    for name in tabs.keys() - {"mix", "grid"}:
        with tabs[name]:
            page.panel(name)


def _mix(page: Binding) -> None:
    dsl, photo = has_dsl(page.controller.model), [("photo", "photo")] * page.controller.has_photo
    with gr.Column(min_width=0):
        page.panel("mix")
        with gr.Row(elem_classes="saves"):
            for name, what in [*photo, ("mix", "mix"), ("rebuilt", "reconstructions")]:
                page.download_button(f"Download {what}", name=name)
        with gr.Group(elem_classes="controls"), gr.Row(elem_classes="blend"):
            for name in ("blended", "towards", "amount"):
                page.control(name)
    with gr.Column(min_width=0, elem_classes="controls attributes"):
        with gr.Group(elem_classes="sliders"):
            page.group("attributes")
        page.button("Back to the predicted s" if dsl else "Reset the sliders", "reset_attributes")
        with gr.Group():
            page.control("zeroed", elem_classes="zeroed")
            page.control("with_photo")


def _grid(page: Binding) -> None:
    with gr.Column(min_width=0):
        page.panel("grid")
    with gr.Column(min_width=0, elem_classes="controls"):
        with gr.Group():
            page.control("top")
            page.control("side")
        page.download_button("Download grid", name="grid")
