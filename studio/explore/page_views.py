"""From a saved view to the view of its page."""

from typing import Any

from studio.errors import StudioError
from studio.explore.codes_view import CodesView
from studio.explore.map_view import MapView
from studio.explore.neighbours_view import NeighboursView
from studio.explore.saved_view import SavedView
from studio.explore.swap_view import SwapView
from studio.explore.workspace import Workspace
from studio.models.opening import flf_model, own_model
from studio.progress import Progress


def page_view(saved: SavedView, workspace: Workspace, places: list[int], progress: Progress) -> Any:
    if saved.page == "swap":
        return SwapView.restored(saved, own_model(workspace.encoders[places[0]]))
    if saved.page == "codes":
        if not (model := flf_model(workspace.encoders[places[0]])):
            raise StudioError(f"{saved.name} needs an FLF model with a decoder: give that with --model.")
        return CodesView.restored(saved, model)
    for place in places:
        workspace.explorer(place, progress)
    kind = MapView if saved.page == "map" else NeighboursView
    return kind.restored(saved, workspace, places).settled()
