"""The answers to the map page."""

from contextlib import suppress
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from studio.data.spreadsheet import csv_text
from studio.errors import StudioError
from studio.explore.colouring import Colouring, ramp
from studio.explore.layouts import NAMES
from studio.explore.map_view import MAX_PHOTOS, MapView, first_sides, settings_of, side_of
from studio.explore.projection import Projection
from studio.markup import packed
from studio.web import bundle
from studio.web.collection_page import CollectionPage
from studio.web.jobs import PendingError
from studio.web.offline import offline_map
from studio.web.page import Reply, State, download

MAX_DRAWN = 200_000  # more would only slow the browser


class MapPage(CollectionPage):
    REQUESTS = (*CollectionPage.REQUESTS, "plotly", "describe", "points", "colouring", "csv", "export")
    VIEW = MapView

    def view(self, state: State) -> MapView:
        sides = tuple(map(side_of, state.get("sides", [])[:2])) or first_sides(self.workspace)
        for side in sides:
            self.explorer(side.model)
        return MapView(
            self.workspace,
            sides,
            settings_of(state),
            state.get("colour"),
            state.get("thumbnails", "zoomed"),
            tuple(state.get("selection", ())),
            tuple(self.uploads[token] for token in state.get("photos", [])[-MAX_PHOTOS:]),
            self.subject(state.get("probe")),
        ).settled()

    def state(self, view: MapView) -> State:
        return {
            "sides": list(map(asdict, view.sides)),
            **asdict(view.settings),
            "colour": view.colour,
            "thumbnails": view.thumbnails,
            "selection": list(view.selection),
            "photos": list(map(self.uploads.token, view.photos)),
            "probe": self.named(view.probe),
        }

    def warm_up(self) -> None:
        """Do what the first requests will need. They report any refusal."""
        with suppress(StudioError):
            while True:
                with suppress(PendingError):
                    view = self.view({})
                    break
            for side in range(len(view.sides)):
                view.is_ready(side)

    def plotly(self) -> Reply:
        return {"source": bundle.plotly()}

    def describe(self, state: State) -> Reply:
        view = self.view(state)
        return {
            "state": self.state(view),
            "sides": [self.about(side.model) for side in view.sides],
            "colours": view.colour_names(),
            "photos": [self.photo_card(photo, view.sides[0].model) for photo in view.placed_photos],
        }

    def points(self, state: State, side: int, if_ready: bool = False) -> Reply:
        """With `if_ready`, the reply is empty if the map has still to be fitted."""
        view = self.view(state)
        if if_ready and not view.is_ready(side):
            return {}
        return self._points(view, side, self._projection(view, side))

    def colouring(self, state: State) -> Reply:
        return _colours(self.view(state).colouring())

    def csv(self, state: State) -> Reply:
        view = self.view(state)
        return download("selection.csv", csv_text(view.table().iloc[list(view.selection)]).encode())

    def save(self, state: State, figure: bool) -> Reply:
        view = self.view(state)
        for side in range(len(view.sides)) if figure else ():
            self._projection(view, side)
        return self.keep(view, figure)

    def export(self, state: State) -> Reply:
        view = self.view(state)
        made = [self._projection(view, side) for side in range(len(view.sides))]
        return download("map.html", self.html(view, made).encode())

    def html(self, view: MapView, made: list[Projection]) -> str:
        answers = {
            "points": [self._points(view, side, each) for side, each in enumerate(made)],
            "describe": self.describe(self.state(view)),
            "colouring": {name: _colours(view.colouring(name)) for name in ("", *view.colour_names())},
        }
        return offline_map(view, answers)

    def _projection(self, view: MapView, side: int) -> Projection:
        key = (replace(view.sides[side], window=None), view.settings.method, *view.settings.used.values())
        return self.jobs.result(key, lambda progress: view.projection(side, progress))

    def _points(self, view: MapView, side: int, made: Projection) -> Reply:
        note, placed = made.note, []
        try:
            placed = view.placed(side, made).tolist()
        except StudioError as error:  # the map is still worth showing
            note = f"{note} {error}".strip()
        places, points = view.explorer(side)._places, made.points
        if (count := len(self.workspace.collection)) > MAX_DRAWN:  # the same images in both maps
            drawn = np.random.default_rng(0).permutation(count)[places] < MAX_DRAWN
            places, points = places[drawn], points[drawn]
            note = f"{note} A sample of {len(places):,} is drawn, and a lasso selects from those.".strip()
        return {
            "x": packed(points[:, 0]),
            "y": packed(points[:, 1]),
            "places": packed(places),
            "method": NAMES[made.method],
            "trustworthiness": None if np.isnan(made.trustworthiness) else made.trustworthiness,
            "note": note,
            "placed": placed,
        }


def _colours(colouring: Colouring) -> dict[str, Any]:
    palette, shades = np.unique(colouring.colours, return_inverse=True)
    return {
        "values": packed(colouring.values),
        "texts": colouring.texts,
        "shades": packed(shades),
        "palette": palette.tolist(),
        "limits": colouring.limits,
        "ramp": colouring.limits and ramp(),
        "missing": colouring.any_missing,
        "repeats": colouring.repeats,
    }
