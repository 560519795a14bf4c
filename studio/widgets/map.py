"""The map widget."""

import os
import warnings
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
import traitlets

from studio.atomic import check_no_input, write_text
from studio.data.collection import input_files
from studio.errors import StudioError
from studio.pages.controls import among, listed
from studio.pages.map.controller import MapController
from studio.pages.map.view import NO_COLOUR, THUMBNAILS, MapView
from studio.widgets.base import Amount, Anything, PageWidget, photos_of, script_of, subject_value
from studio.workspace.photo import Photo


class Map(PageWidget):
    """Two linked maps. `model` is as for `Explorer`, an explorer, or a list of two to compare.

    `codes` and `model_names` say what is at the left and at the right. `selection` is a DataFrame; set it to
    one with an `id` column, to ids or to a mask. `selected_ids` is the same as a tuple, which can be linked.
    `probe` is the image that was last clicked, to link with that of `Neighbours`.
    `photos` are new ones, which are placed in the maps. `named_selections` holds the ids under each name
    that has become a label; set an entry to anything that `selection` takes.
    """

    _page, _esm = "map", script_of("map")
    _controller: MapController
    _selected: tuple[tuple[int, ...], pd.DataFrame] | None = None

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
    named_selections = traitlets.Dict()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a `.view`, or a figure (.pdf, .svg, .png) with its `.view`; an `.html` that works offline;
        or a `.csv` of all labels, with the named selections, which `train` takes.
        """
        suffix = (file := Path(path).expanduser()).suffix.lower()
        if suffix == ".html":
            if names := ", ".join(photo.name for photo in self._view.placed_photos):
                warnings.warn(f"{file} shows your photos, with their names: {names}.", stacklevel=2)
            with self._waiting():
                write_text(file, self._controller.html(self._view))
        elif suffix == ".csv":
            check_no_input([file], input_files(self._controller.workspace.collection))
            write_text(file, self._controller.labels_text(self._view))
        else:
            super().save(file)

    def _values(self, view: MapView) -> dict[str, Any]:
        workspace = self._controller.workspace
        # The table is kept until the selection changes, because an equal new one would look like a change.
        if self._selected is None or self._selected[0] != view.selection:
            self._selected = (
                view.selection,
                workspace.collection.table.iloc[list(view.selection)].reset_index(drop=True),
            )
        return {
            "model_names": tuple(workspace.names[side.model] for side in view.sides),
            "codes": tuple(side.code for side in view.sides),
            **asdict(view.settings),
            "colour": view.colour,
            "thumbnails": view.thumbnails,
            "selection": self._selected[1],
            "selected_ids": tuple(self._selected[1]["id"]),
            "photos": tuple(photo.content for photo in view.photos),
            "probe": subject_value(view.probe, workspace),
            "named_selections": {name: tuple(workspace.ids[list(indices)]) for name, indices in view.named},
        }

    def _with_trait(self, view: MapView, name: str, value: Any) -> MapView:
        controller, model = self._controller, view.sides[0].model
        if name in ("model_names", "codes"):
            return self._with_sides(view, name, [value] * 2 if isinstance(value, str) else listed(value))
        if name in ("selection", "selected_ids"):
            return controller.select(view, value)
        if name == "named_selections":
            named = replace(view, named=())
            for label, chosen in value.items():
                named = controller.name_selection(controller.select(named, chosen), str(label))
            return controller.settled(replace(view, named=named.named))
        if name == "probe":
            return replace(view, probe=None if value is None else controller.subject_named(value, model))
        if name == "photos":
            read = partial(Photo.of, find_face=controller.encoded(model).aligned.preprocessing.finds_faces)
            return controller.set_photos(view, photos_of(value, view.photos, read))
        return controller.set(view, name, (value or NO_COLOUR) if name == "colour" else value)

    def _with_sides(self, view: MapView, name: str, values: list[Any]) -> MapView:
        controller, names = self._controller, self._controller.workspace.names
        if len(values) != 2:
            raise StudioError(f"{name} takes one for the left map and one for the right: give two.")
        for at, value in enumerate(values):
            if name == "codes":
                view = controller.set_code(view, at, value)
            else:
                view = controller.set_model(view, at, names.index(among(name, [value], names)[0]))
        return view
