"""Which pages `studio launch` shows, and with which models and images."""

from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from studio.data.collection import Collection
from studio.data.opening import open_collection
from studio.errors import StudioError
from studio.explore.samples import Samples, faces_to_swap, is_gallery, samples_for
from studio.explore.saved_view import PAGES, SavedView
from studio.models.catalogue import models_for, models_suiting
from studio.progress import Progress

if TYPE_CHECKING:
    import torch

    from studio.explore.workspace import Workspace
    from studio.models.checkpoint import Checkpoint


@dataclass
class Lineup:
    first: str
    swap: "tuple[Future[Checkpoint], Samples] | None" = None
    codes: "list[tuple[Checkpoint, Samples]]" = field(default_factory=list)
    workspace: "Workspace | None" = None
    view: SavedView | None = None
    meanwhile: Callable[[], None] = lambda: None  # runs once the page is served, while the browser starts


def line_up(
    page: str | None, models: list[str], data: str | None, device: str | None, progress: Progress
) -> Lineup:
    """The swap and codes pages stand alone if they are named, which starts sooner."""
    if page and page.lower().endswith(".view"):
        return _for_view(SavedView.read(Path(page).expanduser()), models, data, device, progress)
    name = page and page.lower().replace("neighbors", "neighbours")
    if name and name not in PAGES:
        raise StudioError(f"There is no page {page!r}: choose {', '.join(PAGES)}, or give a .view file.")
    if name not in ("swap", "codes"):
        from studio.explore.workspace import Workspace

        return _all_pages(
            name or ("neighbours" if data else "swap"), Workspace(models, data, device), progress
        )
    names = [fitting for asked in models or [None] for fitting in models_for(name, asked)]  # type: ignore[list-item]
    collection = open_collection(data) if data else None
    if name == "swap":
        loading: Future[Checkpoint] = Future()
        load = partial(_load_into, loading, names[-1 if models else 0], device)
        return Lineup(name, swap=(loading, faces_to_swap(collection, progress)), meanwhile=load)
    if collection is not None and not models:
        names = [each for each in names if each in models_suiting(collection)][:1] or names[:1]
    loaded = [_load(each, device) for each in names]
    return Lineup(name, codes=[(model, samples_for(model, collection, progress)) for model in loaded])


def _for_view(
    view: SavedView, models: list[str], data: str | None, device: str | None, progress: Progress
) -> Lineup:
    from studio.explore.workspace import Workspace

    if not view.page:
        raise StudioError(f"{view.name} is of a figure that no page shows: rebuild it with `studio figure`.")
    lineup = _all_pages(view.page, Workspace.of_view(view, models, data, device), progress)
    lineup.view = view
    return lineup


def _all_pages(first: str, workspace: "Workspace", progress: Progress) -> Lineup:
    """A page that the chosen models or images cannot serve falls back on the shipped ones."""
    from studio.models.opening import flf_model, own_model

    collection, device = workspace.collection, workspace.device
    dags = [model for each in workspace.encoders if (model := own_model(each)) and not flf_model(each)]
    decoders = [model for each in workspace.encoders if (model := flf_model(each)) and model.decodes]
    if not decoders or (is_gallery(collection) and not workspace.chosen):
        loaded = {model.name: model for model in decoders}
        decoders = [loaded.get(name) or _load(name, device) for name in models_for("codes", None)]
    if not is_gallery(collection) and not (workspace.chosen and len(decoders) <= len(workspace.encoders)):
        decoders = sorted(decoders, key=lambda model: model.preprocessing.align != collection.origin.align)[
            :1
        ]
    loading: Future[Checkpoint] = Future()
    loading.set_result(dags[0] if dags else _load("dag-faces", device))
    faces = collection if collection.origin.align == "face" else None
    swap = _or_built_in(partial(faces_to_swap, progress=progress), faces)
    codes = [(m, _or_built_in(partial(samples_for, m, progress=progress), collection)) for m in decoders]
    return Lineup(first, (loading, swap), codes, workspace)


def _or_built_in(samples: Callable[[Collection | None], Samples], collection: Collection | None) -> Samples:
    with suppress(StudioError):
        return samples(collection)
    return samples(None)


def _load(model: str, device: "str | torch.device | None") -> "Checkpoint":
    from studio.models.checkpoint import load_checkpoint

    return load_checkpoint(model, device)


def _load_into(loading: "Future[Checkpoint]", model: str, device: str | None) -> None:
    try:
        loading.set_result(_load(model, device))
    except Exception as error:  # the page shows it
        loading.set_exception(error)
