"""What each page adds to the header's row."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import gradio as gr

from .downloads import Downloads
from .keeping import write_kept


def blurb(html: str) -> None:
    gr.HTML(f"<p>{html} Nothing leaves this computer.</p>", elem_classes=["blurb", "studio-panels"])


class SaveButtons:
    def __init__(self) -> None:
        with gr.Row(elem_classes="keep"):
            self.buttons = [
                gr.Button(label, size="sm", min_width=0) for label in ("Save view", "Save as figure")
            ]

    def offer(self, downloads: Downloads, view_of: Callable[..., Any], inputs: list[Any], busy: Any) -> None:
        def write(figure: bool, folder: Path, *values: Any) -> Path:
            return write_kept(folder, view_of(*values), figure)

        for figure, button in zip((False, True), self.buttons, strict=True):
            downloads.offer(button, partial(write, figure), inputs, busy)
