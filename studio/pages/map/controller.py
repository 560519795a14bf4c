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

from studio.data.collection import in_order_of
from studio.data.spreadsheet import csv_text
from studio.errors import StudioError
from studio.explore.layouts import METHOD_NAMES, start_tsne
from studio.explore.projection import MapSettings, Projection
from studio.explore.query import matching
from studio.pages import bundle
from studio.pages.collection_controller import CollectionController
from studio.pages.controller import Json, Notice, Upload, action, download, request
from studio.pages.controls import Control, as_choices, listed, with_values
from studio.pages.map.labels import checked_name, column_of
from studio.pages.map.maps import Maps
from studio.pages.map.offline import offline_html
from studio.pages.map.view import MAX_PHOTOS, NO_COLOUR, MapView, Side
from studio.validation import field_types
from studio.workspace.jobs import PendingError
from studio.workspace.photo import Photo
from studio.workspace.saved_view import SavedView

_QUICK_TSNE = 2000  # images; for more, the fit outweighs the start of its worker
_NUMBER_LABELS = {
    "n_neighbors": "Neighbours",
    "min_dist": "Min. distance",
    "perplexity": "Perplexity",
    "seed": "Seed",
}


class MapController(CollectionController[MapView]):
    name, view_type, scripts = "map", MapView, ("callouts.js", "scatter.js", "legend.js", "script.js")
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
                if not maps.is_cached(side) and self.workspace.is_default:
                    maps.projection(side)  # These ship ready fitted.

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
        return self.set_photos(view, [*view.photos, self.photo_from(file, view.sides[0].model)])

    @action
    def set_photos(self, view: MapView, photos: Sequence[Photo]) -> MapView:
        if len(photos) > MAX_PHOTOS:
            raise StudioError(f"A map has room for {MAX_PHOTOS} new photos: use Explorer.place for more.")
        return replace(view, photos=tuple(photos))

    @action
    def select_matching(self, view: MapView, query: str) -> MapView | Notice[MapView]:
        """Selects the images that meet a query on the labels. It may name a measure too, as in `yaw > 20`."""
        maps = Maps(self.workspace, view)
        table = maps.table() if {"<", ">"} & set(query) else maps.labelled
        indices = np.flatnonzero(matching(table, query)) if query.strip() else np.empty(0, int)
        found = self.settled(replace(view, selection=tuple(indices.tolist())))
        return found if found.selection or not query.strip() else Notice(view, f"Nothing matches {query!r}.")

    @action
    def name_selection(self, view: MapView, name: str) -> MapView:
        """The selection becomes a label, by which the maps are then coloured."""
        if not view.selection:
            raise StudioError("Nothing is selected: lasso or find some images first.")
        name = checked_name(name, self.workspace.collection)
        if any(
            old != name and column_of(old) == column_of(name) and column_of(old) in (old, name)
            for old, _ in view.named
        ):
            raise StudioError(
                f"A selection has made the column {column_of(name)!r}: remove that, or choose another name."
            )
        named = dict(view.named)
        named[name] = tuple(
            sorted({*named.pop(name, ()), *view.selection})
        )  # A name used again gains images.
        return replace(view, named=tuple(named.items()), colour=column_of(name), selection=())

    @action
    def forget_name(self, view: MapView, name: str) -> MapView:
        return self.settled(replace(view, named=tuple(each for each in view.named if each[0] != name)))

    def select(self, view: MapView, chosen: Any) -> MapView:
        """From Python: ids, a mask, a collection, or a table with an `id` column."""
        ids, chosen = self.workspace.ids, getattr(chosen, "table", chosen)
        if isinstance(chosen, pd.Series) and pd.api.types.is_bool_dtype(chosen):
            chosen = in_order_of(self.workspace.collection.table, chosen)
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
        if if_cached and not maps.is_cached(side):
            return {}
        projection = self._fitted(maps, side)
        if len(projection.points) <= _QUICK_TSNE:
            start_tsne()
        return maps.points_payload(side, projection)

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
    def labels_csv(self, state: Json) -> Json:
        return download("labels.csv", self.labels_text(self.maps(state).view).encode())

    def labels_text(self, view: MapView) -> str:
        """A table of every image and label. Its paths are absolute, so `train` takes it from any folder."""
        collection = self.workspace.collection
        if collection.origin.pixels is not None:
            raise StudioError(
                f"{collection.name} does not keep its images as files, which a table of labels must name: "
                "use Download CSV for the selection's ids."
            )
        maps = Maps(self.workspace, view)
        table, shown = maps.labelled, np.isin(np.arange(len(collection)), maps.mapped)
        # An image that was skipped could not be selected, so it is neither a yes nor a no.
        marks = {name: table[name].astype("Int64").where(shown) for name, _ in view.named if "=" not in name}
        return csv_text(table.assign(**marks))

    @request
    def export(self, state: Json, with_photos: bool = False) -> Json:
        view = self.maps(state).view
        if not with_photos:
            view = replace(view, photos=(), probe=None if isinstance(view.probe, Photo) else view.probe)
        return download("map.html", self.html(view).encode())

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
            "named": [[name, workspace.ids[list(indices)].tolist()] for name, indices in view.named],
            "probe": self.stored_subject(view.probe, view.placed_photos),
        }
        return SavedView("map", settings, workspace.sources(models), workspace.source, view.placed_photos)

    def restored(self, saved: SavedView, models: list[int]) -> MapView:
        with saved.reading_settings() as settings:
            photos, stored = list(saved.photos), settings.get("probe") or {}
            clicked = self.workspace.indices([stored["id"]] if "id" in stored else []).tolist()
            named = settings.get("named", [])
            fields = {
                "probe": photos.pop(stored["photo"]) if "photo" in stored else next(iter(clicked), None),
                "named": [(name, self.workspace.indices(ids).tolist()) for name, ids in named],
                "sides": [each | {"model": models[each["model"]]} for each in settings["sides"][:2]],
                "settings": MapSettings.among(settings),
                "selection": self.workspace.indices(settings["selection"]).tolist(),
                "photos": photos,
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
