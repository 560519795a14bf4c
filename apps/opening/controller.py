"""The requests of the open page. Each that reads the disk, or names a path on it, needs the token."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from studio.data.arrays import ARRAY_SUFFIXES
from studio.data.collection import default_target
from studio.data.delimited import TABLE_SUFFIXES
from studio.data.spreadsheet import csv_text
from studio.errors import StudioError
from studio.faces.photo import SUFFIXES
from studio.models.catalogue import CODE_SUFFIXES, runs_in, shipped_models
from studio.pages.collection_controller import CollectionController
from studio.pages.controller import OUT_OF_DATE, Json, download, request
from studio.pages.controls import Control
from studio.progress import Progress
from studio.workspace.workspace import APP_MODELS, Workspace

from .. import access
from .recent import recent, remember

_MAX_ENTRIES, _MAX_SKIPPED = 500, 200  # that the page lists
_OPENABLE = {*TABLE_SUFFIXES, *ARRAY_SUFFIXES, *CODE_SUFFIXES, ".py"}


@dataclass(frozen=True)
class OpenView:
    """The page has no settings."""


class OpenController(CollectionController[OpenView]):
    name, view_type = "open", OpenView
    summary = "Open a folder or a table of images, and add models."

    def __init__(self, workspace: Workspace, serve: Callable[[Workspace, bool], str]) -> None:
        """`serve(workspace, same_numbers)` gives the address of its pages; see `AppConfig.followed_by`."""
        super().__init__(workspace)
        self._serve = serve

    def controls(self, view: OpenView) -> dict[str, Control]:
        return {}

    def show(self, view: OpenView) -> Json:
        table, target = self.workspace.collection.table, default_target(self.workspace.collection)
        origin = self.workspace.collection.origin
        splits = table["split"].fillna("none").value_counts(sort=False).to_dict() if "split" in table else {}
        return {
            "collection": self.workspace.collection.name,
            "layout": origin.layout,
            "images": len(table),
            "people": target and {"column": target, "count": int(table[target].nunique())},
            "labels": [name for name in table if name not in ("id", "path", "split", target)],
            "splits": list(splits.items()),
            "models": self.slow((self.name, "models"), lambda _: self.workspace.names),
        }

    @request
    def skipped(self) -> Json:
        skipped = self._skipped_table()
        first = skipped.head(_MAX_SKIPPED).to_numpy().tolist()
        return {"count": len(skipped), "usable": len(self.encoded(0).collection), "first": first}

    @request
    def skipped_list(self) -> Json:
        return download("skipped.csv", csv_text(self._skipped_table()).encode())

    def _skipped_table(self) -> pd.DataFrame:
        """The images that the first model cannot use, and then what the reader left out."""
        left_out = pd.DataFrame(self.workspace.collection.origin.left_out, columns=["id", "reason"])
        return pd.concat([self.encoded(0).skipped, left_out]).map(_printable)

    @request
    def browse(self, token: str, path: str = "") -> Json:
        """What can be opened in a folder; and the sources that need no browsing."""
        access.require(token)
        folder = _typed(path).absolute()
        try:
            folder = folder.resolve() if folder.is_dir() else folder.parent
            with os.scandir(folder) as found:
                entries = sorted(
                    (not e.is_dir(), e.name.casefold(), e.name) for e in found if e.name[0] != "."
                )
        except (OSError, ValueError) as error:
            raise StudioError(f"{folder} cannot be listed: check the path and its permissions.") from error
        shown = [
            (name, is_file)
            for is_file, _, name in entries
            if not is_file or Path(name).suffix.lower() in _OPENABLE
        ]
        return {
            "folder": _printable(folder),
            "parent": _printable(folder.parent),
            "entries": [
                [_printable(name), _printable(folder / name), is_file]
                for name, is_file in shown[:_MAX_ENTRIES]
            ],
            "photos": sum(is_file and Path(name).suffix.lower() in SUFFIXES for is_file, _, name in entries),
            "more": max(0, len(shown) - _MAX_ENTRIES),
            "data": list(dict.fromkeys([*recent("data"), "gallery"])),
            "models": list(dict.fromkeys([*recent("models"), *shipped_models()])),
        }

    @request
    def change(self, token: str, attempt: str, what: str, source: str | int) -> Json:
        """Gives the address of the pages after a change. The polls of one `attempt` share its work."""
        access.require(token)
        changes = {"open": self._open, "add": self._add, "remove": self._remove}
        if what not in changes:
            raise StudioError(OUT_OF_DATE)
        if not (text := _unquoted(str(source))):
            raise StudioError("Nothing is chosen: type a path, or pick one from the list.")
        return {"address": self.slow((self.name, attempt), lambda progress: changes[what](text, progress))}

    def _open(self, source: str, progress: Progress) -> str:
        """The first model that can use the images moves to the front, as the pages start with it."""
        old, refusals = self.workspace, []
        progress(f"Reading {source}", 0, 1)
        # The models are opened anew, because a file of codes is matched to its collection as it opens.
        models = {each.name: each.source for each in old.encoders} if old.chosen else None
        workspace = Workspace(models, source, old.device, APP_MODELS)
        for number, encoder in enumerate(encoders := workspace.encoders):
            try:
                workspace.encoded(number, progress)
            except StudioError as error:
                refusals.append(error)
                continue
            if number:
                workspace = workspace.with_models([encoder, *encoders[:number], *encoders[number + 1 :]])
            remember("data", workspace.collection.origin.source)
            return self._served(workspace, progress, same_numbers=False)
        raise refusals[0]

    def _add(self, source: str, progress: Progress) -> str:
        """A folder of runs stands for all of them."""
        progress(f"Reading {source}", 0, 1)
        old = self.workspace.encoders
        runs = list(map(str, runs_in(_typed(source))))
        workspace = self.workspace.with_models([*old, *(runs or [source])])
        if (added := workspace.encoders[len(old)]).source in (each.source for each in old):
            raise StudioError(f"{source} is open already.")
        workspace.encoded(len(old), progress)
        remember("models", str(_typed(source).resolve()) if runs else added.source)
        return self._served(workspace, progress, same_numbers=True)

    def _remove(self, number: str, progress: Progress) -> str:
        if not (others := [each for at, each in enumerate(self.workspace.encoders) if str(at) != number]):
            raise StudioError("The pages need a model: add another before you remove this one.")
        return self._served(self.workspace.with_models(others), progress, same_numbers=False)

    def _served(self, workspace: Workspace, progress: Progress, same_numbers: bool) -> str:
        progress("Building the pages", 0, 1)
        return self._serve(workspace, same_numbers)


def _unquoted(text: str) -> str:
    """A path that was copied from a file manager may come in quotes."""
    return text.strip().strip("\"'")


def _typed(path: str) -> Path:
    return Path(os.path.expanduser(_unquoted(path)))  # noqa: PTH111 (`Path` raises for an unknown user)


def _printable(path: Path | str) -> str:
    return str(path).encode(errors="replace").decode()
