"""The layout of the swap page."""

from html import escape
from typing import Any

import gradio as gr

from studio.pages.swap.panels import tag
from studio.pages.swap.view import SLOTS

from .binding import QUIET, Binding


def lay_out(page: Binding) -> None:
    with gr.Row(elem_id="swap"):
        page.scripted("landmarkEditor", elem_id="editor")
        _picker(page, "appearance")
        with gr.Column(min_width=0, elem_id="stage"):
            page.panel("results")
            with gr.Row(elem_id="downloads"):
                for slot in SLOTS:
                    page.download_button("Download PNG", variant="primary", slot=slot, suffix=".png")
                    page.download_button("Download animation", slot=slot, suffix=".gif")
            with gr.Group(elem_id="controls"):
                page.group("amounts")
                page.group("settings")
        _picker(page, "geometry")
    gr.HTML(f'<p class="credit">{escape(page.controller.samples.credit)}</p>')


def _picker(page: Binding, slot: str) -> None:
    """A column in which the user chooses one face."""
    letter = SLOTS[slot]
    with gr.Column(min_width=0, elem_id=f"picker-{letter}", elem_classes="picker"):
        gr.HTML(f"<h2>Face {tag(letter)}</h2>")
        webcam = gr.Image(
            sources=["webcam"], show_label=False, buttons=[], height=250, visible=False, elem_classes="webcam"
        )
        page.panel(f"photo {letter}")
        page.control(f"face {letter}", container=False, elem_classes="which")
        with gr.Row(elem_classes="sources"):
            page.uploads(
                gr.UploadButton("Upload", size="sm", min_width=0, variant="primary"), "set_photo", slot
            )
            page.paste_button("set_photo", slot)
            switch = gr.Button("Webcam", size="sm", min_width=0)
        page.gallery(page.controller.samples, "set_photo", slot)
        with gr.Row(elem_classes="sources"):
            page.button("Edit landmarks", "open_editor", slot, min_width=0)
            page.uploads(gr.UploadButton("Load .pts or .tem", size="sm", min_width=0), "set_landmarks", slot)
    page.accept_drops(f"#picker-{letter}", "set_photo", slot)
    page.uploads(webcam, "set_photo", slot)
    gr.on([switch.click, webcam.upload], _switch_webcam, switch, [webcam, switch], **QUIET)


def _switch_webcam(label: str) -> tuple[Any, str]:
    opening = label == "Webcam"
    return gr.update(visible=opening, value=None), "Cancel" if opening else "Webcam"
