"""A saved view, opened as the widget of its page."""

import os
import warnings
from pathlib import Path
from typing import Any

from studio.data.opening import CollectionSource
from studio.pages.table import page_of, reopen
from studio.widgets.base import progress_bar
from studio.widgets.codes import Codes
from studio.widgets.map import Map
from studio.widgets.neighbours import Neighbours
from studio.widgets.swap import Swap
from studio.workspace.saved_view import SavedView
from studio.workspace.workspace import Workspace

_WIDGETS: dict[str, Any] = {"swap": Swap, "codes": Codes, "neighbours": Neighbours, "map": Map}


def open_view(
    path: str | os.PathLike[str],
    model: Any = None,
    collection: CollectionSource = None,
    *,
    device: Any = None,
) -> Swap | Codes | Neighbours | Map:
    """By default with the view's own model and collection. It warns if they have changed since."""
    saved = SavedView.read(Path(path).expanduser())
    widget = _WIDGETS[page_of(saved, "studio.figures.draw").name]
    workspace = Workspace.of_view(saved, model, collection, device)
    models, changes = workspace.match(saved)
    for sentence in changes:
        warnings.warn(sentence, stacklevel=2)
    with progress_bar() as progress:
        return widget(reopen(saved, workspace, models, progress))
