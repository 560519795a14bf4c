"""The files that a figure or table was made from, which saving it must not replace."""

from pathlib import Path
from typing import NamedTuple

from studio.atomic import check_no_input
from studio.data.account import unused_label_files
from studio.data.collection import Collection, input_files
from studio.errors import StudioError
from studio.workspace.saved_view import SavedView


class Inputs(NamedTuple):
    collection: Collection | None = None
    named: tuple[str, ...] = ()  # the photos and pairs files that its options name

    def check_free(self, path: Path) -> None:
        check_no_input([path], self.named)
        if self.collection is not None and path.exists():
            check_no_input([path], self.collection.origin.label_files)
            # A figure that was saved among the photos has become one of them, but may be made again.
            if not (view := view_beside(path)) or not view.figure:
                check_no_input([path], [*input_files(self.collection), *unused_label_files(self.collection)])


def view_beside(path: Path) -> SavedView | None:
    try:
        return SavedView.read(path.with_suffix(".view"))
    except StudioError:
        return None
