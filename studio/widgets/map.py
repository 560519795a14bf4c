"""The map widget."""

import os
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import traitlets

from studio.atomic import write_text
from studio.data.opening import CollectionSource
from studio.errors import StudioError
from studio.explore.map_view import MAX_PHOTOS, NO_COLOUR, THUMBNAILS, MapView, first_sides
from studio.explore.photo import Photo
from studio.explore.workspace import Workspace
from studio.models.model import as_many
from studio.web import bundle
from studio.web.map_page import MapPage
from studio.widgets.base import PageWidget, keep_beside_notebook, progress_bar
from studio.widgets.subjects import subject_of, value_of
from studio.widgets.traits import Amount, Anything, among, listed


class Map(PageWidget):
    """Two linked maps. `model` is as for `Explorer`, an explorer, or a list of two to compare.

    `codes` and `model_names` say what is at the left and at the right. `selection` is a DataFrame; set it to
    one with an `id` column, to ids or to a mask. `selected_ids` is the same as a tuple, which can be linked.
    `probe` is the image that was last clicked, to link with that of `Neighbours`.
    `photos` are new ones, which are placed in the maps.
    """

    _esm = bundle.script("map", "notebook")
    _page: MapPage

    model_names = Anything()
    codes = Anything()
    method = traitlets.Unicode()
    seed = traitlets.Int()
    n_neighbors = traitlets.Int()
    min_dist = Amount()
    perplexity = Amount()
    colour = Anything()
    thumbnails = traitlets.CaselessStrEnum(THUMBNAILS, THUMBNAILS[0])
    selection = Anything()
    selected_ids = Anything()
    photos = Anything()
    probe = Anything()

    def __init__(
        self, model: Any = None, collection: CollectionSource = None, *, device: Any = None, **traits: Any
    ) -> None:
        workspace = Workspace(model, collection, device)
        self._selected: tuple[Any, pd.DataFrame] | None = None
        self._begin(
            MapPage(workspace, keep_beside_notebook),
            _opened(MapView(workspace, first_sides(workspace))),
            traits,
        )

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a `.view`, an `.html` that works offline, or a figure (.pdf, .svg, .png) with its `.view`."""
        if (file := Path(path).expanduser()).suffix.lower() == ".html":
            write_text(file, self._page.html(self._view, [self._view.projection(side) for side in (0, 1)]))
        else:
            super().save(file)

    def _values(self, view: MapView) -> dict[str, Any]:
        workspace = view.workspace
        if (
            self._selected is None or self._selected[0] != view.selection
        ):  # a new table would look like a change
            self._selected = view.selection, view.selected()
        return {
            "model_names": tuple(workspace.names[side.model] for side in view.sides),
            "codes": tuple(side.code for side in view.sides),
            **asdict(view.settings),
            "colour": view.colour,
            "thumbnails": view.thumbnails,
            "selection": self._selected[1],
            "selected_ids": tuple(self._selected[1]["id"]),
            "photos": tuple(photo.content for photo in view.photos),
            "probe": value_of(view.probe, workspace),
        }

    def _with(self, name: str, value: Any) -> MapView:
        view: MapView = self._view
        unzoomed = tuple(replace(side, window=None) for side in view.sides)
        if name in ("model_names", "codes"):
            if len(value := [value] * 2 if isinstance(value, str) else listed(value)) != 2:
                raise StudioError(f"{name} takes one for the left map and one for the right: give two.")
            if name == "codes":
                changes: list[dict[str, Any]] = [
                    {"code": view.explorer(at)._named(code)} for at, code in enumerate(value)
                ]
            else:
                changes = [
                    {"model": view.workspace.names.index(n)} for n in among(name, value, view.workspace.names)
                ]
            return _opened(
                replace(view, sides=tuple(replace(s, **c) for s, c in zip(unzoomed, changes, strict=True)))
            )
        if name in asdict(view.settings):
            return replace(view, settings=replace(view.settings, **{name: value}), sides=unzoomed)
        if name in ("selection", "selected_ids"):
            return replace(view, selection=self._places(value)).settled()
        if name == "colour":
            (value,) = among(name, value or NO_COLOUR, [NO_COLOUR, *view.colour_names()])
        elif name == "probe" and value is not None:
            value = subject_of(value, view.workspace, view.sides[0].model)
        elif name == "photos":
            faces, known = (
                self._page.takes_faces(view.sides[0].model),
                {id(each.content): each for each in view.photos},
            )
            value = tuple(
                known.get(id(each)) or Photo.of(each, faces)
                for each in as_many(() if value is None else value)
            )
            if len(value) > MAX_PHOTOS:
                raise StudioError(f"A map has room for {MAX_PHOTOS} new photos: use Explorer.place for more.")
        return replace(view, **{name: value})

    def _places(self, chosen: Any) -> tuple[int, ...]:
        workspace: Workspace = self._view.workspace
        chosen = getattr(chosen, "table", chosen)
        if isinstance(chosen, pd.DataFrame):
            if "id" not in chosen:
                raise StudioError("That table does not say which images it means: keep its id column.")
            chosen = chosen["id"]
        if str(getattr(chosen, "dtype", "")) == "boolean":  # from a column with empty cells
            chosen = chosen.fillna(False)
        values = np.array(listed(chosen))
        if values.dtype == bool:
            if len(values) != len(workspace.ids):
                raise StudioError(
                    f"A mask needs an entry for each of the {len(workspace.ids):,} images: give ids instead."
                )
            return tuple(np.flatnonzero(values).tolist())
        if (unknown := (places := workspace.ids.get_indexer(values.tolist())) < 0).any():
            raise StudioError(
                f"{workspace.collection.name} has no image {values[unknown].tolist()[0]!r}: give "
                f"ids such as {workspace.ids[0]!r}."
            )
        return tuple(np.unique(places).tolist())


def _opened(view: MapView) -> MapView:
    with progress_bar() as progress:
        for side in view.sides:
            view.workspace.explorer(side.model, progress)
    return view.settled()
