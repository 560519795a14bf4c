"""What the map page shows: maps side by side, their colours, a selection and any new photos."""

from dataclasses import asdict, dataclass, field, replace

import numpy as np
import pandas as pd

from studio.data.collection import default_target
from studio.explore.colouring import CATEGORICAL, Colouring
from studio.explore.explorer import Explorer
from studio.explore.photo import Photo
from studio.explore.projection import MapSettings, Projection, is_kept
from studio.explore.saved_view import SavedView
from studio.explore.workspace import Workspace
from studio.progress import Progress, silent

THUMBNAILS = ("zoomed", "always", "never")
MAX_PHOTOS = 8
NO_COLOUR = ""


@dataclass(frozen=True)
class Side:
    model: int = 0
    code: str | None = None
    window: tuple[float, ...] | None = None  # left, right, bottom, top, if it is zoomed


@dataclass(frozen=True)
class MapView:
    workspace: Workspace
    sides: tuple[Side, ...] = ()
    settings: MapSettings = field(default_factory=MapSettings)
    colour: str | None = None
    thumbnails: str = "zoomed"
    selection: tuple[int, ...] = ()  # places
    photos: tuple[Photo, ...] = ()
    probe: int | Photo | None = None  # the place that was last clicked, or what a linked page shows

    @property
    def placed_photos(self) -> tuple[Photo, ...]:
        return (*self.photos, self.probe) if isinstance(self.probe, Photo) else self.photos

    def explorer(self, side: int) -> Explorer:
        return self.workspace.explorer(self.sides[side].model)

    def settled(self) -> "MapView":
        """With a default for each setting that these models or this collection cannot follow."""
        view = replace(self, sides=self.sides or first_sides(self.workspace))
        sides: list[Side] = []
        for place, side in enumerate(view.sides):
            names, (first, second) = view.explorer(place)._names, view.explorer(place)._pair
            wanted = [side.code, first]
            if sides:  # another code of the same model, or the same code of another
                same = sides[0].model == side.model
                wanted.insert(1, sides[0].code if not same else second if sides[0].code != second else first)
            sides.append(replace(side, code=next(code for code in wanted if code in names)))
        known = self.colour == NO_COLOUR or self.colour in view.colour_names()
        colour, mapped = self.colour if known else view._first_colour(), view.mapped()
        selection = tuple(mapped[np.isin(mapped, self.selection)].tolist())
        return replace(view, sides=tuple(sides), colour=colour, selection=selection)

    def mapped(self) -> np.ndarray:
        """The places that either map shows: all but the skipped images."""
        shown = np.zeros(len(self.workspace.collection), bool)
        for side in range(len(self.sides)):
            shown[self.explorer(side)._places] = True
        return np.flatnonzero(shown)

    def projection(self, side: int, progress: Progress = silent) -> Projection:
        return self.explorer(side)._project(str(self.sides[side].code), self.settings, progress)

    def is_ready(self, side: int) -> bool:
        explorer = self.explorer(side)
        return is_kept(explorer._spaces.digest(str(self.sides[side].code)), self.settings, explorer._shelf)

    def placed(self, side: int, made: Projection) -> np.ndarray:
        explorer, code = self.explorer(side), str(self.sides[side].code)
        points = [explorer._placed(explorer._probe(photo), code, made) for photo in self.placed_photos]
        return np.reshape(points, (-1, 2))

    def colour_names(self) -> list[str]:
        return [*self._labels, *self._measures()]

    def colouring(self, name: str | None = None) -> Colouring:
        """By place."""
        name, collection = self.colour if name is None else name, self.workspace.collection
        if not name:
            return Colouring(np.zeros(len(collection), int), ["", ""], [CATEGORICAL[0]] * 2)
        if name in self._labels:  # people may be numbered, and still are no amounts
            column, amounts = collection.table[name], False if name == default_target(collection) else None
        else:
            column, amounts = self._measures()[name], True
        return Colouring.of(column.iloc[places := self.mapped()], amounts).spread(places, len(collection))

    def selected(self) -> pd.DataFrame:
        return self.workspace.collection.table.iloc[list(self.selection)].reset_index(drop=True)

    def table(self) -> pd.DataFrame:
        """By place: the labels and the derived measures."""
        return self.workspace.collection.table.reset_index(drop=True).join(self._measures().round(4))

    @property
    def _labels(self) -> list[str]:
        return [name for name in self.workspace.collection.table if name not in ("id", "path")]

    def _measures(self) -> pd.DataFrame:
        explorer = self.explorer(0)
        measures = explorer._measures.set_axis(explorer._places).reindex(
            range(len(self.workspace.collection))
        )
        return measures.rename(columns={name: f"{name} (measured)" for name in self._labels})

    def _first_colour(self) -> str:
        """The classes if they are few; or else the label that parts the images most evenly."""
        table, target = self.workspace.collection.table, default_target(self.workspace.collection)
        counts = {name: table[name].value_counts() for name in self._labels if not name.endswith("split")}
        few = {name: n.sum() - n.max() for name, n in counts.items() if 1 < len(n) <= len(CATEGORICAL)}
        return str(target) if target in few else max(few, key=few.__getitem__, default=target or NO_COLOUR)

    def saved(self) -> SavedView:
        models = list(dict.fromkeys(side.model for side in self.sides))
        settings = {
            "sides": [asdict(replace(side, model=models.index(side.model))) for side in self.sides],
            **asdict(self.settings),
            "colour": self.colour,
            "thumbnails": self.thumbnails,
            "selection": self.workspace.ids[list(self.selection)].tolist(),
        }
        return SavedView(
            "map", settings, self.workspace.sources(models), self.workspace.source, self.placed_photos
        )

    @classmethod
    def restored(cls, saved: SavedView, workspace: Workspace, models: list[int]) -> "MapView":
        with saved.trusted() as settings:
            return cls(
                workspace,
                tuple(side_of(each | {"model": models[each["model"]]}) for each in settings["sides"][:2]),
                settings_of(settings),
                str(settings["colour"]),
                THUMBNAILS[THUMBNAILS.index(settings["thumbnails"])],
                tuple(workspace.places(settings["selection"]).tolist()),
                saved.photos,
            )


def first_sides(workspace: Workspace) -> tuple[Side, Side]:
    """Two models that the user named are compared."""
    return Side(0), Side(int(workspace.chosen and len(workspace.encoders) > 1))


def side_of(stored: dict) -> Side:
    window = None
    if stored.get("window"):
        left, right, bottom, top = map(float, stored["window"])
        window = (left, right, bottom, top)
    return Side(int(stored["model"]), stored["code"], window)


def settings_of(stored: dict) -> MapSettings:
    return MapSettings(**{name: stored[name] for name in asdict(MapSettings()) if name in stored})
