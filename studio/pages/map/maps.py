"""The points, colours and tables that follow from a map view."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from studio.data.collection import default_target
from studio.errors import StudioError
from studio.explore.colouring import CATEGORICAL, Colouring, ramp
from studio.explore.encoded import EncodedCollection
from studio.explore.layouts import METHOD_NAMES
from studio.explore.projection import Projection, is_cached
from studio.explore.references import LANDMARKS, SHAPE_MEASURES
from studio.markup import packed
from studio.pages.map.labels import with_named
from studio.pages.map.view import NO_COLOUR, MapView, Side
from studio.printing.captions import shortened_apart
from studio.progress import Progress, silent
from studio.workspace.workspace import Workspace

MAX_DRAWN = 200_000  # more points would only slow the browser
_KEY_LETTERS = 20


@dataclass(frozen=True)
class Maps:
    workspace: Workspace
    view: MapView

    def encoded(self, side: int) -> EncodedCollection:
        return self.workspace.encoded(self.view.sides[side].model)

    def code(self, side: int) -> str:
        return str(self.view.sides[side].code)

    def settled(self) -> MapView:
        """The view with a default in place of each code, colour or selected image that it cannot have."""
        view, sides = self.view, list[Side]()
        for number, side in enumerate(view.sides):
            names, (first, second) = self.encoded(number).code_names, self.encoded(number).default_pair
            wanted = [side.code, first]
            if sides:  # The right map shows another code of the same model, or the same code of another.
                same = sides[0].model == side.model
                wanted.insert(1, sides[0].code if not same else second if sides[0].code != second else first)
            sides.append(replace(side, code=next(code for code in wanted if code in names)))
        colour = view.colour if view.colour in (NO_COLOUR, *self.colour_names) else self._default_colour()
        selection = tuple(self.mapped[np.isin(self.mapped, view.selection)].tolist())
        return replace(view, sides=tuple(sides), colour=colour, selection=selection)

    @cached_property
    def mapped(self) -> np.ndarray:
        """The indices of the images that either map shows: all but the skipped ones."""
        shown = np.zeros(len(self.workspace.collection), bool)
        for side in range(len(self.view.sides)):
            shown[self.encoded(side).indices] = True
        return np.flatnonzero(shown)

    @cached_property
    def labelled(self) -> pd.DataFrame:
        """The collection's table, with the named selections."""
        return with_named(self.workspace.collection.table, self.view.named)

    def projection(self, side: int, progress: Progress = silent) -> Projection:
        return self.encoded(side).project(self.code(side), self.view.settings, progress)

    def is_cached(self, side: int) -> bool:
        return is_cached(self.encoded(side).spaces.digest(self.code(side)), self.view.settings)

    def photo_points(self, side: int, projection: Projection) -> np.ndarray:
        """The `(x, y)` of each of the view's new photos."""
        probes = (
            self.workspace.probe(photo, self.view.sides[side].model) for photo in self.view.placed_photos
        )
        return np.reshape(
            [self.encoded(side).position_of(p, self.code(side), projection) for p in probes], (-1, 2)
        )

    @property
    def colour_names(self) -> list[str]:
        return [*self._labels, *self._measures]

    def colouring(self, name: str | None) -> Colouring:
        """It has a value for each index of the collection."""
        collection = self.workspace.collection
        if not name:
            return Colouring(np.zeros(len(collection), int), ["", ""], [CATEGORICAL[0]] * 2)
        if name in self._labels:  # People are categories even if they are numbered.
            column, continuous = self.labelled[name], False if name == default_target(collection) else None
        else:
            column, continuous = self._measure(name), True
        return Colouring.of(column.iloc[self.mapped], continuous).expanded(self.mapped, len(collection))

    def table(self) -> pd.DataFrame:
        """The labels and the derived measures, with a row for each index of the collection."""
        measures = pd.DataFrame({name: self._measure(name) for name in self._measures})
        return self.labelled.reset_index(drop=True).join(measures.round(4))

    def points_payload(self, side: int, projection: Projection) -> dict[str, Any]:
        """One map in the form that the script draws."""
        note, placed = projection.note, []
        try:
            placed = self.photo_points(side, projection).tolist()
        except StudioError as error:  # The map is worth showing even if a photo cannot be placed.
            note = f"{note} {error}".strip()
        indices, points = self.encoded(side).indices, projection.points
        if (count := len(self.workspace.collection)) > MAX_DRAWN:  # Both maps draw the same sample.
            drawn = np.random.default_rng(0).permutation(count)[indices] < MAX_DRAWN
            indices, points = indices[drawn], points[drawn]
            note = f"{note} A sample of {len(indices):,} is drawn, and a lasso selects from those.".strip()
        return {
            "x": packed(points[:, 0]),
            "y": packed(points[:, 1]),
            "indices": packed(indices),
            "method": METHOD_NAMES[projection.method],
            "trustworthiness": None if np.isnan(projection.trustworthiness) else projection.trustworthiness,
            "note": note,
            "placed": placed,
        }

    def colours_payload(self, name: str | None) -> dict[str, Any]:
        colouring = self.colouring(name)
        palette, shades = np.unique(colouring.colours, return_inverse=True)
        return {
            "values": packed(colouring.values),
            "texts": colouring.texts,
            "captions": [] if colouring.limits else shortened_apart(colouring.texts, _KEY_LETTERS),
            "shades": packed(shades),
            "palette": palette.tolist(),
            "limits": colouring.limits,
            "ramp": colouring.limits and ramp(),
            "missing": colouring.any_missing,
            "repeats": colouring.repeats,
        }

    @property
    def _labels(self) -> list[str]:
        return [name for name in self.labelled if name not in ("id", "path")]

    @cached_property
    def _measures(self) -> dict[str, str]:
        """Each measure, by the name under which it is shown."""
        encoded = self.encoded(0)
        names = [*encoded.measures, *SHAPE_MEASURES * (LANDMARKS in encoded.code_names)]
        return {f"{name} (measured)" if name in self._labels else name: name for name in names}

    def _measure(self, shown_as: str) -> pd.Series:
        """The shape model is run only if one of its measures is wanted."""
        encoded, name = self.encoded(0), self._measures[shown_as]
        column = (encoded.shape_measures if name in SHAPE_MEASURES else encoded.measures)[name]
        return column.set_axis(encoded.indices).reindex(range(len(self.workspace.collection)))

    def _default_colour(self) -> str:
        """The classes if there are few, or else the label that divides the images most evenly."""
        table, target = self.labelled, default_target(self.workspace.collection)
        counts = {name: table[name].value_counts() for name in self._labels if not name.endswith("split")}
        few = {name: n.sum() - n.max() for name, n in counts.items() if 1 < len(n) <= len(CATEGORICAL)}
        return str(target) if target in few else max(few, key=few.__getitem__, default=target or NO_COLOUR)
