"""A saved view, opened as the widget of its page."""

import os
import warnings
from pathlib import Path
from typing import Any

from studio.data.opening import CollectionSource
from studio.errors import StudioError
from studio.explore.page_views import page_view
from studio.explore.saved_view import SavedView
from studio.explore.workspace import Workspace
from studio.models.opening import own_model
from studio.widgets.base import progress_bar
from studio.widgets.codes import Codes
from studio.widgets.map import Map
from studio.widgets.neighbours import Neighbours
from studio.widgets.swap import Swap


def open_view(
    path: str | os.PathLike[str],
    model: Any = None,
    collection: CollectionSource = None,
    *,
    device: Any = None,
) -> Swap | Codes | Neighbours | Map:
    """By default with the view's own model and collection. It warns if they have changed since."""
    saved = SavedView.read(Path(path).expanduser())
    if not saved.page:
        raise StudioError(
            f"{saved.name} is of a figure that no page shows: rebuild it with studio.figures.draw."
        )
    workspace = Workspace.of_view(saved, model, collection, device)
    places, news = workspace.matched(saved)
    for sentence in news:
        warnings.warn(sentence, stacklevel=2)
    with progress_bar() as progress:
        view = page_view(saved, workspace, places, progress)
    widget: Swap | Codes | Neighbours | Map
    if saved.page in ("swap", "codes"):
        widget = (Swap if saved.page == "swap" else Codes)(
            own_model(workspace.encoders[places[0]]), collection
        )
    else:
        models = [workspace.opened(place) or encoder for place, encoder in enumerate(workspace.encoders)]
        widget = (Map if saved.page == "map" else Neighbours)(models, workspace.collection)
    widget._view = view
    widget._show()
    return widget
