"""The actions of the map page.

A lasso, a click and a zoom are not actions here. The script writes them into the state itself, because
they must also work in an exported file, which has no Python behind it.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from studio.data.spreadsheet import csv_text
from studio.errors import StudioError
from studio.explore.layouts import METHOD_NAMES
from studio.explore.projection import MapSettings, Projection
from studio.pages import bundle
from studio.pages.collection_controller import CollectionController
from studio.pages.controller import Json, Upload, action, download, request
from studio.pages.controls import Control, as_choices, listed, with_values
from studio.pages.map.maps import Maps
from studio.pages.map.offline import offline_html
from studio.pages.map.view import MAX_PHOTOS, NO_COLOUR, MapView, Side
from studio.validation import field_types
from studio.workspace.jobs import PendingError
from studio.workspace.photo import Photo
from studio.workspace.saved_view import SavedView

_NUMBER_LABELS = {
    "n_neighbors": "Neighbours",
    "min_dist": "Min. distance",
    "perplexity": "Perplexity",
    "seed": "Seed",
}


class MapController(CollectionController[MapView]):
    name, view_type, scripts = "map", MapView, ("scatter.js", "legend.js", "script.js")
    summary = "Every image as a point, placed by one code on the left and by another on the right."

    def settled(self, view: MapView) -> MapView:
        """By default, the two maps compare the first two models if the user named several."""
        compared = self.workspace.chosen and len(self.workspace.encoders) > 1
        view = replace(view, sides=view.sides or (Side(0), Side(int(compared))))
        for side in view.sides:
            self.encoded(side.model)
        return Maps(self.workspace, view).settled()

    def maps(self, state: Json) -> Maps:
        return Maps(self.workspace, self.settled(self.view_of(state)))

    def warm_up(self) -> None:
        with suppress(StudioError):
            while True:
                with suppress(PendingError):
                    maps = self.maps({})
                    break
            for side in range(len(maps.view.sides)):
                maps.is_cached(side)

    def controls(self, view: MapView) -> dict[str, Control]:
        fitting = {"method": Control("select", "Method", METHOD_NAMES)}
        for name, label in _NUMBER_LABELS.items():
            (allowed,), used = field_types(MapSettings)[name].__metadata__, name in view.settings.used
            limits = (allowed.ge, allowed.le, 0.05 if name == "min_dist" else 1)
            fitting[name] = Control("number", label, limits=limits, visible=used, group="fitting")
        colours = {NO_COLOUR: "none", **as_choices(Maps(self.workspace, view).colour_names)}
        thumbnails = {"zoomed": "when zoomed in", "always": "always", "never": "never"}
        looks = {
            "colour": Control("select", "Colour", colours),
            "thumbnails": Control("select", "Thumbnails", thumbnails),
        }
        controls = with_values(fitting, view.settings) | with_values(looks, view)
        for at, (side, where) in enumerate(zip(view.sides, ("Left", "Right"), strict=False)):
            models, codes = (
                dict(enumerate(self.workspace.names)),
                as_choices(self.encoded(side.model).code_names),
            )
            for field, choices in (("model", models), ("code", codes)):
                controls[f"{field} {at}"] = Control(
                    "select",
                    f"{where} {field}",
                    choices,
                    value=getattr(side, field),
                    action=(f"set_{field}", at),
                )
        return controls

    def show(self, view: MapView) -> Json:
        model = view.sides[0].model
        return {
            "summary": self.summary_of(model),
            "photos": [self.card(each, model) for each in view.placed_photos],
        }

    @action
    def set(self, view: MapView, name: str, value: Any) -> MapView:
        if name not in MapSettings.__annotations__:
            return super().set(view, name, value)
        sides = tuple(replace(side, window=None) for side in view.sides)  # A zoom belongs to the old layout.
        return replace(view, settings=replace(view.settings, **{name: value}), sides=sides)

    @action
    def set_model(self, view: MapView, at: int, model: int) -> MapView:
        return self._with_side(view, at, Side(model, view.sides[at].code))

    @action
    def set_code(self, view: MapView, at: int, code: str | None) -> MapView:
        model = view.sides[at].model
        return self._with_side(view, at, Side(model, self.encoded(model).code_named(code)))

    @action
    def add_photo(self, view: MapView, file: Upload) -> MapView:
        if len(view.photos) == MAX_PHOTOS:
            raise StudioError(f"{file.name} was not placed, as a map has room for {MAX_PHOTOS} new photos.")
        photo = self.subject_from(file, view.sides[0].model)
        assert isinstance(photo, Photo)
        return self.set_photos(view, [*view.photos, photo])

    @action
    def set_photos(self, view: MapView, photos: Sequence[Photo]) -> MapView:
        if len(photos) > MAX_PHOTOS:
            raise StudioError(f"A map has room for {MAX_PHOTOS} new photos: use Explorer.place for more.")
        return replace(view, photos=tuple(photos))

    def select(self, view: MapView, chosen: Any) -> MapView:
        """From Python: ids, a mask, a collection, or a table with an `id` column."""
        ids, chosen = self.workspace.ids, getattr(chosen, "table", chosen)
        if isinstance(chosen, pd.DataFrame):
            if "id" not in chosen:
                raise StudioError("That table does not say which images it means: keep its id column.")
            chosen = chosen["id"]
        if str(getattr(chosen, "dtype", "")) == "boolean":  # A mask from a column with empty cells has gaps.
            chosen = chosen.fillna(False)
        if (values := np.array(listed(chosen))).dtype == bool:
            if len(values) != len(ids):
                raise StudioError(
                    f"A mask needs an entry for each of the {len(ids):,} images: give ids instead."
                )
            indices = np.flatnonzero(values)
        elif (unknown := (indices := ids.get_indexer(values.tolist())) < 0).any():
            name = self.workspace.collection.name
            raise StudioError(
                f"{name} has no image {values[unknown].tolist()[0]!r}: give ids such as {ids[0]!r}."
            )
        return self.settled(replace(view, selection=tuple(indices.tolist())))

    @request
    def plotly(self) -> Json:
        return {"source": bundle.plotly()}

    @request
    def points(self, state: Json, side: int, if_cached: bool = False) -> Json:
        """With `if_cached`, the reply is empty if the map has still to be fitted."""
        maps = self.maps(state)
        return (
            maps.points_payload(side, self._fitted(maps, side))
            if not if_cached or maps.is_cached(side)
            else {}
        )

    @request
    def colouring(self, state: Json) -> Json:
        maps = self.maps(state)
        return maps.colours_payload(maps.view.colour)

    @request
    def selection_csv(self, state: Json) -> Json:
        maps = self.maps(state)
        return download("selection.csv", csv_text(maps.table().iloc[list(maps.view.selection)]).encode())

    @request
    def save(self, state: Json, with_figure: bool) -> Json:
        if with_figure:  # The fits are awaited here, where the page can show their progress.
            self._projections(self.maps(state))
        return super().save(state, with_figure)

    @request
    def export(self, state: Json) -> Json:
        return download("map.html", self.html(self.maps(state).view).encode())

    def html(self, view: MapView) -> str:
        maps = Maps(self.workspace, view)
        return offline_html(type(self), maps, self._projections(maps), self.json_of(self.act(vars(view))))

    def saved(self, view: MapView) -> SavedView:
        workspace, models = self.workspace, list(dict.fromkeys(side.model for side in view.sides))
        settings = {
            "sides": [asdict(replace(side, model=models.index(side.model))) for side in view.sides],
            **asdict(view.settings),
            "colour": view.colour,
            "thumbnails": view.thumbnails,
            "selection": workspace.ids[list(view.selection)].tolist(),
        }
        return SavedView("map", settings, workspace.sources(models), workspace.source, view.placed_photos)

    def restored(self, saved: SavedView, models: list[int]) -> MapView:
        with saved.reading_settings() as settings:
            fields = {
                "sides": [each | {"model": models[each["model"]]} for each in settings["sides"][:2]],
                "settings": MapSettings.among(settings),
                "selection": self.workspace.indices(settings["selection"]).tolist(),
                "photos": saved.photos,
            }
            return self.view_of(settings | fields)

    def _with_side(self, view: MapView, at: int, side: Side) -> MapView:
        return self.settled(replace(view, sides=(*view.sides[:at], side, *view.sides[at + 1 :])))

    def _fitted(self, maps: Maps, side: int) -> Projection:
        settings = maps.view.settings
        key = (maps.view.sides[side].model, maps.code(side), settings.method, *settings.used.values())
        return self.slow(key, partial(maps.projection, side))

    def _projections(self, maps: Maps) -> list[Projection]:
        return [self._fitted(maps, side) for side in range(len(maps.view.sides))]
