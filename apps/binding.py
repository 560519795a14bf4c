"""Connects a page's controller to Gradio.

A Gradio control only adds an action to the page's queue in the browser, which is the same queue as a
widget's (see `session.js`). So replies cannot overtake each other, and no component is both the source of a
photo and the place where one is shown. A Gradio event runs only if a reply changes some control.
"""

import json
import os
import secrets
from collections.abc import Callable
from copy import copy
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import gradio as gr

from studio.errors import StudioError
from studio.pages import bundle
from studio.pages.controller import OUT_OF_DATE, Controller, Json, Upload
from studio.pages.table import PAGES
from studio.workspace.samples import Samples

from .server import MAX_UPLOAD

# Events keep off Gradio's queue: one that joins it as another's stream closes never gets its answer.
QUIET: dict[str, Any] = {"show_progress": "hidden", "api_visibility": "private", "queue": False}
_RESTARTED = (
    "The studio has restarted since this page was loaded: reload the page, and add your photos again."
)
_COMPONENTS: dict[str, Callable[..., Any]] = {
    "slider": partial(gr.Slider, buttons=[]),
    "number": gr.Number,
    "select": partial(gr.Dropdown, filterable=False),
    "radio": gr.Radio,
    "checkboxes": gr.CheckboxGroup,
    "checkbox": gr.Checkbox,
}
_TARGETS = [
    {"text": text, "page": name, "action": action}
    for name, page in PAGES.items()
    for text, action in page.receives.items()
]


class Binding:
    """A layout calls the methods that make components. If there is no layout, the page's script draws it."""

    def __init__(self, controller: Controller, memory: str = "") -> None:
        self.controller: Any = controller
        self.key = secrets.token_hex(8)  # A tab from before a restart has another key.
        model = controller.model_key if controller.tab_per_model else ""
        self.model_name = model if isinstance(model, str) else controller.workspace.names[model]
        self._memory = f"{memory} {controller.name} {self.model_name}"
        self._controls: dict[str, Any] = {}
        self._drops: list[tuple[str, tuple]] = []

    @cached_property
    def first(self) -> Json:
        return self.controller.json_of(self.controller.first_reply)

    def panel(self, name: str) -> None:
        # A frame after Gradio mounts a tab, it puts the first value back, even over a reply.
        keep = "let latest = props.value; watch('value', () => (props.value = latest));"
        show = f"page.onPanel({json.dumps(name)}, (html) => (props.value = latest = html))"
        gr.HTML(self.first["panels"].get(name, ""), js_on_load=f"{keep} {self._with_page(show)}")

    def scripted(self, function: str, **style: Any) -> None:
        """What Gradio has no component for: the element that a function of the page's scripts makes."""
        show = self._with_page(f'fill(element, el(".st", {{}}, {function}(page)))')
        gr.HTML(
            js_on_load=f"{bundle.script(type(self.controller))}\n{show}", apply_default_css=False, **style
        )

    def control(self, name: str, **style: Any) -> None:
        control = self.first["controls"][name]
        style = {"min_width": 0, "elem_classes": ["weak"] * control["warns"]} | style
        component = self._controls[name] = _COMPONENTS[control["kind"]](**_properties(control), **style)
        self.on(component.input, f"page.set({json.dumps(name)}, value)", component)

    def group(self, group: str) -> None:
        for name, control in self.first["controls"].items():
            if control["group"] == group:
                self.control(name, elem_id=name if name.isidentifier() else None)

    def tabs(self, name: str, **style: Any) -> dict[str, gr.Tab]:
        """A control with choices, shown as tabs. It gives the tab for each value, to be filled."""
        control = self.first["controls"][name]
        with gr.Tabs(selected=control["value"], **style) as self._controls[name]:
            tabs = {value: gr.Tab(text, id=value) for text, value in control["choices"]}
        # A tab's `select` event also echoes a reply's choice. Two such echoes would undo each other for ever.
        choose = self._with_page(f"page.set({json.dumps(name)}, value)")
        listen = (
            f"onTabClick(element.closest('.page'), {json.dumps(control['choices'])}, (value) => {choose})"
        )
        gr.HTML(js_on_load=listen, elem_classes="marker")
        return tabs

    def button(self, label: str, *action: Any, **style: Any) -> None:
        self.on(gr.Button(label, size="sm", **style).click, f"page.act(...{json.dumps(action)})")

    def download_button(
        self, label: str, ask: str = "download", variant: Any = "secondary", **details: Any
    ) -> None:
        button = gr.Button(label, size="sm", min_width=0, variant=variant)
        self.on(button.click, f"page.download({json.dumps(ask)}, {json.dumps(details)})")

    def uploads(self, component: gr.UploadButton | gr.Image, *action: Any) -> None:
        """Runs the action on each file that Gradio has uploaded."""
        self.on(component.upload, f"page.addFiles([value].flat(), {json.dumps(action)})", component)

    def paste_button(self, *action: Any) -> None:
        self.on(gr.Button("Paste", size="sm", min_width=0).click, f"page.paste({json.dumps(action)})")

    def accept_drops(self, selector: str, *action: Any) -> None:
        """Runs the action on files that are dropped or pasted there. The first call also covers the rest."""
        self._drops.append((selector, action))

    def gallery(self, samples: Samples, *action: Any) -> None:
        # Gradio must be told that it may serve the built-in photos to a layout that is built late.
        gr.set_static_paths(list({each.parent for each in samples.thumbnails if isinstance(each, Path)}))
        gallery = gr.Gallery(
            samples.thumbnails,
            label="Samples",
            show_label=False,
            columns=4,
            allow_preview=False,
            buttons=[],
            interactive=False,
            object_fit="cover",
            format="jpeg",
            elem_classes="composites",
        )

        def index_of(event: gr.SelectData) -> int:  # Only Python is told which image was clicked.
            return event.index

        index = gr.Number(visible=False, precision=0)
        picked = gallery.select(index_of, None, index, trigger_mode="multiple", **QUIET)
        self.on(picked.success, f"page.act(...{json.dumps(action)}, {{sample: value}})", index)

    def on(self, event: Callable[..., Any], code: str, value: Any = None) -> None:
        """Runs JavaScript in which `page` is the page's session, and `value` is this component's value."""
        event(None, value, js=f"(value) => {self._with_page(code)}", **QUIET)

    def mount(self, layout: Callable[["Binding"], None] | None = None) -> gr.HTML:
        """The component that runs the page's script. Its `click` event sends an image to another page.

        The `layout` of a page that is not yet prepared is built when the page is first shown.
        """

        def answer(request: Json) -> Json:
            if request.get("key") != self.key:
                return {"error": _RESTARTED}
            return self.controller.answer(request, _uploaded_file)

        prepared = bool(self.controller.first_reply)
        settings = {"key": self.key, "memory": self._memory, "native": bool(layout), "targets": _TARGETS}
        # A prepared page's first panels are in their components already.
        settings |= {"maxUpload": MAX_UPLOAD, "first": self.first | {"panels": {}} if prepared else None}
        script = bundle.script(None if layout else type(self.controller), Path(__file__).with_name("host.js"))
        host = gr.HTML(
            js_on_load=f"const settings = {json.dumps(settings)};\n{script}",
            server_functions=[answer],
            apply_default_css=False,
            elem_classes="host",
        )
        if layout and prepared:
            self.lay_out(layout, host)
        elif layout:  # Each browser's tab gets components of its own.
            gr.render(triggers=[host.select], show_progress="hidden", queue=False)(
                lambda: copy(self).lay_out(layout, host)
            )
        return host

    def lay_out(self, layout: Callable[["Binding"], None], host: gr.HTML) -> None:
        self._controls, self._drops = {}, []
        layout(self)
        updated = host.submit(
            self._updates, None, [*self._controls.values()], trigger_mode="multiple", **QUIET
        )
        self.on(updated.success, "page.controlsUpdated()")
        self.on(updated.failure, "page.controlsUpdated()")
        gr.HTML(
            js_on_load=f"pageSlot('{self.key}').laidOut({json.dumps(self._drops)})", elem_classes="marker"
        )

    def _updates(self, event: gr.EventData) -> dict[Any, Any]:
        """Shows the controls that a reply has changed."""
        updates = {}
        for name, control in event.controls.items():
            is_tabs = isinstance(component := self._controls[name], gr.Tabs)
            updates[component] = gr.update(
                **({"selected": control["value"]} if is_tabs else _properties(control))
            )
        return updates

    def _with_page(self, code: str) -> str:
        return f"withPage('{self.key}', (page) => {code})"


def _properties(control: Json) -> Json:
    properties = {name: control[name] for name in ("label", "value", "visible")}
    properties |= {"info": control["info"] or None, "interactive": control["enabled"]}
    if control["limits"]:
        return properties | dict(zip(("minimum", "maximum", "step"), control["limits"], strict=True))
    return properties if control["kind"] == "checkbox" else properties | {"choices": control["choices"]}


def _uploaded_file(file: Json) -> Upload:
    """The path comes from the browser, so it must lie in the folder to which Gradio uploads."""
    path = Path(file["path"]).resolve()
    if not path.is_relative_to(Path(os.environ["GRADIO_TEMP_DIR"]).resolve()):
        raise StudioError(OUT_OF_DATE)
    return Upload(file["upload"], path)
