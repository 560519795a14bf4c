"""A page as a widget. The widget holds the view, which its traits and its script both show and change."""

import base64
import math
import os
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, ClassVar

import anywidget
import ipywidgets
import traitlets

import studio
from studio.data.opening import CollectionSource
from studio.errors import StudioError
from studio.models.model import as_many
from studio.pages import bundle
from studio.pages.controller import Json, Upload
from studio.pages.table import PAGES, OpenPage, controllers_for, page_of, reopen
from studio.progress import Progress
from studio.widgets.live_dict import LiveDict
from studio.workspace.photo import Photo
from studio.workspace.saved_view import SavedView
from studio.workspace.workspace import Subject, Workspace

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def script_of(page: str) -> str:
    return bundle.script(PAGES[page], Path(__file__).with_name("host.js"))


class _Line(ipywidgets.Widget):
    """Carries the messages between a widget and its script.

    anywidget drops all messages to a widget whose script took more than two seconds to load, as it may in a
    busy browser. A plain ipywidgets model has no such limit.
    """


class PageWidget(anywidget.AnyWidget):
    """A subclass names its page, declares its traits, and maps them to and from the view."""

    _css = bundle.styles()
    _line_id = traitlets.Unicode().tag(sync=True)
    _page: ClassVar[str]
    _controller: Any
    _view: Any

    def __init__(
        self, model: Any = None, collection: CollectionSource = None, *, device: Any = None, **traits: Any
    ) -> None:
        if not isinstance(model, OpenPage):  # `open_view` gives a page that is already open.
            model = OpenPage(
                controllers_for(self._page, Workspace(model, collection, device), strict=True)[0], None
            )
        self._controller, self._shown = model.controller, dict[str, Any]()
        self._controller.in_notebook = True
        with self._waiting():
            self._view = model.view or self._first_view()
            self._controller.finish_loading()
        names = list(self._values(self._view))
        if unknown := traits.keys() - {*names, "layout"}:
            raise StudioError(
                f"{type(self).__name__} has no trait {unknown.pop()!r}: choose from {', '.join(names)}."
            )
        self._line = _Line()
        others = {name: traits.pop(name) for name in traits.keys() - set(names)}
        super().__init__(_line_id=self._line.model_id, **others)
        self._show_view()
        for name in names:
            self._register_validator(self._validate_trait, [name])
        self.observe(self._trait_changed, names)
        self._line.on_msg(self._receive)
        for name in names:  # The order matters, because some traits refer to those before them.
            if name in traits:
                setattr(self, name, traits[name])

    def figure(self, width: str | float | None = None) -> "Figure":
        """What the widget shows, as a Matplotlib figure for print."""
        return self._controller.figure(self._view, width)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a `.view`; or a figure (.pdf, .svg, .png) with its `.view` beside it."""
        from studio import figures

        if (file := Path(path).expanduser()).suffix.lower() == ".view":
            self._controller.saved(self._view).write(file)
        else:
            figures.save(self.figure(), file)

    def close(self) -> None:
        if line := vars(self).get("_line"):
            line.close()
        super().close()

    def _first_view(self) -> Any:
        return self._controller.first_view()

    def _values(self, view: Any) -> dict[str, Any]:
        """Each trait's value for this view."""
        raise NotImplementedError

    def _with_trait(self, view: Any, name: str, value: Any) -> Any:
        """The view after a trait is given this value."""
        return self._controller.set(view, name, value)

    def _validate_trait(self, _: Any, proposal: Any) -> Any:
        name, value = proposal.trait.name, proposal.value
        if _same(value, self._shown[name]):
            return self._shown[name] if isinstance(value, dict) else value
        with self._waiting():
            self._view = self._with_trait(self._view, name, value)
        return self._live_values()[name]

    def _live_values(self) -> dict[str, Any]:
        values = self._values(self._view).items()
        return {name: LiveDict(value, self, name) if type(value) is dict else value for name, value in values}

    def _trait_changed(self, change: Any) -> None:
        if not _same(change.new, self._shown[change.name]):
            self._show_view()

    def _show_view(self, origin: str | None = None) -> None:
        """Updates the traits, and each copy of the widget in the browser but the one at `origin`."""
        before, self._shown = self._shown, self._live_values()
        self._line.send({"redraw": True, "from": origin})
        with self.hold_trait_notifications():
            for name, value in self._shown.items():
                if name not in before or not _same(value, getattr(self, name)):
                    setattr(self, name, value)

    def _receive(self, _: Any, message: Json, buffers: Any) -> None:
        """An action starts from the widget's own view, which Python may have changed since it was drawn."""
        reply: Json = {"error": "Something went wrong: the notebook's log has the details."}
        request, controller = message["request"], self._controller
        try:
            if request["ask"] == "act":
                request["with"]["state"] = controller.json_of(self._view) | message.get("patch", {})
            with TemporaryDirectory(prefix="studio-") as folder:
                reply = controller.answer(request, partial(_store_upload, Path(folder)))
            if "state" in reply and (request["with"].get("action") or "patch" in message):
                self._view = controller.view_of(controller.from_json(reply["state"]))
                self._show_view(message["from"])
        finally:
            self._line.send({"to": message["from"], "number": message["number"], "reply": reply})

    @contextmanager
    def _waiting(self) -> Iterator[None]:
        """A call from Python waits for slow work behind a progress bar, where the script would poll."""
        with progress_bar() as progress, self._controller.waiting(progress):
            yield

    def _repr_keys(self) -> list[str]:
        return []  # Photos and tables would fill the notebook's file.

    def __repr__(self) -> str:
        return f"studio.widgets.{type(self).__name__}"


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
        if parts:  # A label would read text between dollar signs as mathematics.
            parts[0].value, parts[1].value = (
                done / total,
                f"{job}: {done:,} of {total:,}".replace("$", "\uff04"),
            )

    try:
        yield report
    finally:
        for part in parts:
            part.close()


def _store_upload(folder: Path, file: Json) -> Upload:
    (path := folder / f"upload{Path(file['upload']).suffix[:8]}").write_bytes(base64.b64decode(file["data"]))
    return Upload(file["upload"], path)


def _same(one: Any, other: Any) -> bool:
    """Arrays, faces and tables count as the same only if they are one object."""
    if isinstance(one, tuple) and isinstance(other, tuple):
        return len(one) == len(other) and all(map(_same, one, other))
    if isinstance(one, dict) and isinstance(other, dict):
        return one.keys() == other.keys() and all(_same(one[key], other[key]) for key in one)
    plain = (str, int, float)
    return one is other or (isinstance(one, plain) and isinstance(other, plain) and one == other)


class Anything(traitlets.Any):
    allow_none = False  # Otherwise traitlets would let None past the widget's validator.


class Amount(traitlets.CFloat):
    def validate(self, obj: Any, value: Any) -> Any:
        if math.isnan(number := super().validate(obj, value)):
            self.error(obj, value)
        return number


def subject_value(subject: Subject | None, workspace: Workspace) -> Any:
    """An image of the collection shows as its id, and a new photo as its face or its pixels."""
    if subject is None:
        return None
    return subject.content if isinstance(subject, Photo) else workspace.ids[subject]


def photos_of(value: Any, current: Iterable[Photo], read: Callable[[Any], Photo]) -> list[Photo]:
    """The photos in a trait's new value. One that the trait already showed is not read again."""
    known = {id(photo.content): photo for photo in current}
    return [
        known.pop(id(each)) if id(each) in known else read(each)
        for each in as_many(() if value is None else value)
    ]


def open_view(
    path: str | os.PathLike[str],
    model: Any = None,
    collection: CollectionSource = None,
    *,
    device: Any = None,
) -> PageWidget:
    """By default with the view's own model and collection. It warns if they have changed since."""
    saved = SavedView.read(Path(path).expanduser())
    # Each widget has the name of its page.
    widget = getattr(studio.widgets, page_of(saved, "studio.figures.draw").name.capitalize())
    workspace = Workspace.of_view(saved, model, collection, device)
    models, changes = workspace.match(saved)
    for sentence in changes:
        warnings.warn(sentence, stacklevel=2)
    with progress_bar() as progress:
        return widget(reopen(saved, workspace, models, progress))
