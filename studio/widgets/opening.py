"""A saved view, opened as the widget of its page."""

import os
import warnings
from pathlib import Path
from typing import Any

import studio
from studio.data.opening import CollectionSource
from studio.pages.table import page_of, reopen
from studio.widgets.base import PageWidget, progress_bar
from studio.workspace.saved_view import SavedView
from studio.workspace.workspace import Workspace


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
