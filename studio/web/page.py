"""Answering a page's script. Its state stays in the browser, so tabs cannot disturb each other."""

import base64
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, ClassVar

from studio.errors import StudioError
from studio.explore.photo import Photo
from studio.web.jobs import PendingError
from studio.web.uploads import Uploads, file_bytes

Reply = dict[str, Any]
State = dict[str, Any]
Keeper = Callable[[Any, bool], Reply]
"""Saves a page's view, with its figure or without. Its reply is a download, or a message."""


def download(name: str, data: bytes) -> Reply:
    return {"file": name, "data": base64.b64encode(data).decode()}


def written(write: Callable[[Path], Path]) -> Reply:
    """The download of the file that `write` makes in the folder that it is given."""
    with TemporaryDirectory(prefix="studio-") as folder:
        path = write(Path(folder))
        return download(path.name, path.read_bytes())


class Page:
    """`REQUESTS` names the methods that the script may call."""

    REQUESTS: ClassVar[tuple[str, ...]] = ("upload", "save")

    def __init__(self, keep: Keeper, uploads: Uploads | None = None) -> None:
        self.keep, self.uploads = keep, uploads or Uploads()

    def answer(self, request: dict[str, Any]) -> Reply:
        try:
            if request.get("ask") not in self.REQUESTS:
                raise StudioError("The page is out of date: load it again.")
            return getattr(self, request["ask"])(**request.get("with", {}))
        except PendingError as pending:
            return {"pending": pending.args}
        except StudioError as error:
            return {"error": str(error)}

    def view(self, state: State) -> Any:
        raise NotImplementedError

    def state(self, view: Any) -> State:
        raise NotImplementedError

    def takes_faces(self, model: int) -> bool:
        return True

    def upload(self, name: str, data: str, model: int = 0) -> Reply:
        photo = Photo.of(file_bytes(name, data), self.takes_faces(model), name)
        return {"photo": self.uploads.token(photo)}

    def save(self, state: State, figure: bool) -> Reply:
        return self.keep(self.view(state), figure)
