"""A page of `studio.web` inside Gradio."""

import json
from pathlib import Path
from typing import Any

import gradio as gr

from studio.web import bundle
from studio.web.page import Page
from studio.web.uploads import MAX_FILE_BYTES

_HOST = Path(__file__).with_name("host.js")
DELIVER = """(letter) => {
  if (!letter?.page) return;
  const box = ((window.studioPages ??= {})[letter.page] ??= {});
  box.page ? box.page.show(letter.state, letter.news) : (box.waiting = letter);
}"""
"""Runs in the browser, and hands a new state to a page, which may not have been drawn yet."""


def mount(name: str, page: Page, targets: list[dict[str, str]]) -> gr.HTML:
    """Its `click` event says that an image was sent to one of `targets`."""

    def answer(request: dict[str, Any]) -> dict[str, Any]:
        return page.answer(request)

    settings = json.dumps({"name": name, "targets": targets, "maxUpload": MAX_FILE_BYTES})
    script = f"{bundle.script(name)}\nconst settings = {settings};\n{_HOST.read_text(encoding='utf-8')}"
    return gr.HTML(js_on_load=script, server_functions=[answer], apply_default_css=False, elem_id=name)
