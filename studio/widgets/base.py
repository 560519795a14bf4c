"""A page as a widget. Its view is the one truth, which its traits and its script both show and change."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import anywidget
import ipywidgets

from studio.errors import StudioError
from studio.progress import Progress
from studio.web import bundle
from studio.web.page import Page, Reply

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class PageWidget(anywidget.AnyWidget):
    _css = bundle.styles()
    _page: Page
    _view: Any

    def _begin(self, page: Page, view: Any, traits: dict[str, Any]) -> None:
        names = list(self._values(view))
        if unknown := traits.keys() - {*names, "layout"}:
            raise StudioError(
                f"{type(self).__name__} has no trait {unknown.pop()!r}: choose from {', '.join(names)}."
            )
        super().__init__(**{name: traits.pop(name) for name in traits.keys() - set(names)})
        self._page, self._view, self._written = page, view, dict[str, Any]()
        self._show()
        for name in names:
            self._register_validator(self._proposed, [name])
        self.observe(self._changed, names)
        self.on_msg(self._heard)
        for name in names:  # in this order, as some refer to those before them
            if name in traits:
                setattr(self, name, traits[name])

    def figure(self, width: str | float | None = None) -> "Figure":
        """What the widget shows, as a Matplotlib figure for print."""
        from studio.figures.making import page_figure

        return page_figure(self._view, width)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a `.view`; or a figure (.pdf, .svg, .png) with its `.view` beside it."""
        from studio import figures

        if (file := Path(path).expanduser()).suffix.lower() == ".view":
            self._view.saved().write(file)
        else:
            figures.save(self.figure(), file)

    def _values(self, view: Any) -> dict[str, Any]:
        """Each trait's value for this view."""
        raise NotImplementedError

    def _with(self, name: str, value: Any) -> Any:
        """The view once a trait has this value."""
        return replace(self._view, **{name: value})

    def _proposed(self, _: Any, proposal: Any) -> Any:
        name, value = proposal.trait.name, proposal.value
        if _same(value, self._written[name]):
            return value
        self._view = self._with(name, value)
        return self._values(self._view)[name]

    def _changed(self, change: Any) -> None:
        if not _same(change.new, self._written[change.name]):
            self._show()

    def _show(self, origin: str | None = None) -> None:
        before, self._written = self._written, self._values(self._view)
        self.send({"state": self._page.state(self._view), "from": origin})
        with self.hold_trait_notifications():
            for name, value in self._written.items():
                if name not in before or not _same(value, getattr(self, name)):
                    setattr(self, name, value)

    def _heard(self, _: Any, message: dict[str, Any], buffers: Any) -> None:
        if "state" in message:
            self._view = self._page.view(message["state"])
            self._show(message["from"])
            return
        reply: Reply = {"error": "Something went wrong: the notebook's log has the details."}
        try:
            request = message["request"]
            reply = self._page.state(self._view) if request["ask"] == "state" else self._page.answer(request)
        finally:
            self.send({"to": message["from"], "number": message["number"], "reply": reply})

    def _repr_keys(self) -> list[str]:
        return []  # photos and tables would fill the notebook's file

    def __repr__(self) -> str:
        return f"studio.widgets.{type(self).__name__}"


def keep_beside_notebook(view: Any, figure: bool) -> Reply:
    from studio.figures.keeping import keep_page

    names = [path.name for path in keep_page(view, Path.cwd(), figure)]
    return {"message": f"Saved {', '.join(names)} in {Path.cwd()}."}


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """A bar that appears only if there is slow work, and goes when that ends."""
    from IPython import get_ipython
    from IPython.display import display

    parts: list[Any] = []

    def report(job: str, done: int, total: int) -> None:
        if not parts and done < total and get_ipython():
            parts.extend([ipywidgets.FloatProgress(max=1), ipywidgets.Label()])
            parts.append(ipywidgets.HBox(list(parts)))
            display(parts[-1])
        if parts:
            parts[0].value, parts[1].value = (
                done / total,
                f"{job}: {done:,} of {total:,}".replace("$", "\uff04"),
            )

    try:
        yield report
    finally:
        for part in parts:
            part.close()


def _same(one: Any, other: Any) -> bool:
    if isinstance(one, tuple) and isinstance(other, tuple):
        return len(one) == len(other) and all(map(_same, one, other))
    plain = (str, int, float, dict)
    return one is other or (isinstance(one, plain) and isinstance(other, plain) and one == other)
