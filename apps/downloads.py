"""Buttons that make a file and hand it to the browser."""

from collections.abc import Callable
from html import escape
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

import gradio as gr

from studio.errors import StudioError

_SAVE = """(file) =>
Object.assign(document.createElement("a"), {href: file.url, download: file.orig_name}).click()"""


class Downloads:
    def __init__(self) -> None:
        self.file = gr.File(visible="hidden", elem_id="handed")

    def offer(self, button: gr.Button, write: Callable[..., Path], inputs: list[Any], busy: Any) -> None:
        """`write(folder, *values)` makes the file in a new folder. `busy` shows the wait."""

        def make(*values: Any) -> str:
            try:
                return str(write(Path(mkdtemp(dir=self.file.GRADIO_CACHE)), *values))
            except StudioError as error:
                raise gr.Error(escape(str(error)), print_exception=False) from None

        made = button.click(
            make, inputs, self.file, preprocess=False, show_progress_on=busy, api_visibility="private"
        )
        made.success(None, self.file, js=_SAVE)
