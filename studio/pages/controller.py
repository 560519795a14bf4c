"""What every page's controller shares.

A view is a frozen dataclass of plain values and photos. The browser keeps it as JSON, which is called the
state, and sends it with each request. So a controller keeps nothing for a tab, and tabs cannot disturb
each other. `static/session.js` is the browser's half.
"""

import base64
import json
import zlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cache
from importlib import import_module
from itertools import count
from pathlib import Path
from shutil import make_archive
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, ClassVar, Generic, NamedTuple, TypeVar

from pydantic import TypeAdapter

from studio.errors import StudioError
from studio.models.catalogue import Description
from studio.pages.controls import Control
from studio.progress import Progress
from studio.workspace.jobs import PendingError
from studio.workspace.photo import Photo
from studio.workspace.saved_view import SavedView
from studio.workspace.workspace import Workspace

if TYPE_CHECKING:
    from studio.printing.figure import PrintFigure

View = TypeVar("View")
Method = TypeVar("Method", bound=Callable[..., Any])
Json = dict[str, Any]
OUT_OF_DATE = "The page is out of date: reload it."
_validator: Callable[[Any], TypeAdapter] = cache(TypeAdapter)


class Upload(NamedTuple):
    """A file from the browser, which the app or the widget has stored at `path`."""

    name: str
    path: Path


@dataclass(frozen=True)
class Notice(Generic[View]):
    """What an action returns if it changes the view and also has something to tell the user."""

    view: View
    text: str


def action(method: Method) -> Method:
    """Lets the browser run this method, which takes a view and returns the next one."""
    vars(method)["role"] = "action"
    return method


def request(method: Method) -> Method:
    """Lets the browser ask for this method's result."""
    vars(method)["role"] = "request"
    return method


class Controller(ABC, Generic[View]):
    name: ClassVar[str]  # of the page and of its folder
    summary: ClassVar[str]  # HTML, for the app's header
    view_type: ClassVar[type]
    scripts: ClassVar[tuple[str, ...]] = ("script.js",)
    receives: ClassVar[Mapping[str, tuple[str, ...]]] = {}  # other pages' menu items, with their actions
    # A page that works with one model says which it can use. See `table.controllers_for`.
    shipped_models: ClassVar[tuple[str, ...]] = ()
    newer_models: ClassVar[tuple[str, ...]] = ()  # The app starts with these. A widget takes them if named.
    needs: ClassVar[str] = ""  # in words
    tab_per_model: ClassVar[bool] = False

    def __init__(self, workspace: Workspace, model: int | str = 0, strict: bool = True) -> None:
        """Unless it is `strict`, a page uses built-in images if it cannot use the collection."""
        self.workspace, self.model_key, self.strict = workspace, model, strict
        self.progress: Progress | None = None
        self.in_notebook = False
        self.first_reply: Json = {}

    @staticmethod
    def suits(model: Description) -> bool:
        return True

    @abstractmethod
    def first_view(self) -> View:
        """What the page opens with."""

    @abstractmethod
    def controls(self, view: View) -> dict[str, Control]:
        """Each slider or list by name, with the value that it has in this view."""

    @abstractmethod
    def show(self, view: View) -> Json:
        """What the page draws. The key `panels` holds named pieces of HTML; any other is for its script."""

    def saved(self, view: View) -> SavedView:
        """The view as a `.view` file stores it."""
        raise StudioError(f"The {self.name} page has no view to save.")

    def restored(self, saved: SavedView, models: list[int]) -> View:
        """`models` says which of the workspace's models stands for each of the saved view's."""
        raise StudioError(f"The {self.name} page has no view to open.")

    def settled(self, view: View) -> View:
        """The view with a default in place of each setting that these models or images cannot follow."""
        return view

    @request
    def finish_loading(self) -> Json:
        """A page whose `show` says `loading` asks for this, and is then drawn again."""
        return {}

    @request
    def prepare(self) -> Json:
        """The reply that draws the first view. It is made once, so that all who ask get the same photos."""

        def first_reply(progress: Progress) -> Json:
            with self.waiting(progress):
                return self.act(None)

        self.first_reply = self.first_reply or self.slow(self, first_reply)
        return self.first_reply

    @request
    def give_up(self, asker: str, at_once: bool = False) -> Json:
        """The browser no longer wants the slow work for which this `asker` polled."""
        self.workspace.jobs.give_up(asker, at_once)
        return {}

    def warm_up(self) -> None:
        """Does the slow work that the first requests will need. They report any error."""
        with suppress(StudioError):
            self.finish_loading()

    @action
    def set(self, view: View, name: str, value: Any) -> View:
        value = self.controls(view)[name].checked(name, value)
        return self.settled(replace(view, **{name: value}))  # type: ignore[type-var]

    @request
    def act(
        self,
        state: Json | None,
        action: Sequence[Any] = (),
        shown: Json | None = None,
        held: Sequence[str] = (),
    ) -> Json:
        """Runs an action, if one is given, and describes the view that follows. A refused action is undone.

        The reply has only the panels and controls whose checksum is not the one in `shown`. It leaves out
        the controls that the user has just `held`, or a slider would jump back while it is dragged.
        """
        before = self.settled(self.view_of(state)) if state else self.first_view()
        try:
            after = self._exposed(action[0], "action")(before, *action[1:]) if action else before
            view, message = (after.view, after.text) if isinstance(after, Notice) else (after, "")
            reply = self.show(view)
        except StudioError as error:
            view, message, held = before, str(error), ()
            reply = self.show(view)
        controls = {name: control.json(name) for name, control in self.controls(view).items()}
        reply |= {"state": view, "message": message, "shown": {}}
        for kind, parts in (("panels", reply.get("panels", {})), ("controls", controls)):
            reply[kind] = {}
            for name in (name for name in parts if name not in held):
                if (checksum := zlib.crc32(str(parts[name]).encode(errors="replace"))) != (shown or {}).get(
                    name
                ):
                    reply[kind][name], reply["shown"][name] = parts[name], checksum
        return reply

    @request
    def save(self, state: Json, with_figure: bool) -> Json:
        view = self.view_of(state)
        if self.in_notebook:
            names = ", ".join(path.name for path in self.write(view, Path.cwd(), with_figure))
            return {"message": f"Saved {names} in {Path.cwd()}."}

        def write(folder: Path) -> Path:
            first, *more = self.write(view, folder / "files", with_figure)
            # Browsers block several downloads from one click, so a figure comes in a zip with its view.
            return (
                Path(make_archive(str(folder / f"{self.name}-figure"), "zip", first.parent))
                if more
                else first
            )

        return download_of(write)

    def answer(self, request: Json, receive_file: Callable[[Json], Upload] | None = None) -> Json:
        """Handles a request from the browser. `receive_file` stores a file that came with it."""
        try:
            arguments = self.from_json(request.get("with", {}), receive_file)
            return self.json_of(self._exposed(request.get("ask", ""), "request")(**arguments))
        except PendingError as pending:
            pending.askers.add(str(request.get("asker")))
            return {"pending": pending.args}
        except StudioError as error:
            return {"error": str(error)}

    def view_of(self, state: Json) -> View:
        return _validator(self.view_type).validate_python(state)

    def json_of(self, value: Any) -> Any:
        """Views become plain objects, and each photo is stored and becomes `{"photo": token}`."""

        def encoded(each: Any) -> Json:
            return {"photo": self.workspace.photos.add(each).token} if isinstance(each, Photo) else vars(each)

        return json.loads(json.dumps(value, default=encoded))

    def from_json(self, value: Json, receive_file: Callable[[Json], Upload] | None = None) -> Json:
        """Each `{"photo": token}` becomes its photo, and each `{"upload": name, ...}` an `Upload`."""

        def decoded(each: Json) -> Any:
            if "upload" in each and receive_file:
                return receive_file(each)
            return self.workspace.photos[each["photo"]] if each.keys() == {"photo"} else each

        return json.loads(json.dumps(value), object_hook=decoded)

    def figure(self, view: View, width: str | float | None = None) -> "PrintFigure":
        """The view as the `draw` in the page's `figure.py` prints it."""
        from studio.printing.figure import print_style  # late: Matplotlib would slow the start
        from studio.printing.inputs import Inputs
        from studio.printing.saving import attach_view

        view = self.settled(view)
        draw, saved = import_module(f"studio.pages.{self.name}.figure").draw, self.saved(view)
        with print_style():
            figure = draw(self, view, width)
        figure.inputs = Inputs(self.workspace.collection)
        attach_view(
            figure, saved, name=self.name, width=figure.get_figwidth(), seed=saved.settings.get("seed", 0)
        )
        return figure

    def write(self, view: View, folder: Path, with_figure: bool) -> list[Path]:
        """Writes the view, and perhaps its figure, under a name that no file in the folder has yet."""
        from studio.printing.saving import save

        suffixes = [".pdf", ".png"] * with_figure + [".view"]
        stems = (self.name + f"-{number}" * (number > 1) for number in count(1))
        options = ([folder / f"{stem}{suffix}" for suffix in suffixes] for stem in stems)
        paths = next(paths for paths in options if not any(map(Path.exists, paths)))
        if with_figure:
            save(figure := self.figure(view), paths[0])
            save(figure, paths[1], with_view=False)
        else:
            self.saved(view).write(paths[0])
        return paths

    @contextmanager
    def waiting(self, progress: Progress) -> Iterator[None]:
        """Within this block, slow work is done at once and reports to `progress`."""
        before, self.progress = self.progress, progress
        try:
            yield
        finally:
            self.progress = before

    def slow(self, key: Hashable, work: Callable[[Progress], Any]) -> Any:
        """The result of slow work. Outside `waiting`, it raises `PendingError` until the work is done."""
        return work(self.progress) if self.progress else self.workspace.jobs.result(key, work)

    def _exposed(self, name: str, role: str) -> Callable[..., Any]:
        if getattr(getattr(type(self), name, None), "role", None) != role:
            raise StudioError(OUT_OF_DATE)
        return getattr(self, name)


def download(name: str, data: bytes) -> Json:
    return {"file": name, "data": base64.b64encode(data).decode()}


def download_of(write: Callable[[Path], Path]) -> Json:
    """The download of the file that `write` makes in the folder that it is given."""
    with TemporaryDirectory(prefix="studio-") as folder:
        path = write(Path(folder))
        return download(path.name, path.read_bytes())
