"""From a name, a page's view or a saved view to a figure or table that knows how to make itself again."""

import json
import math
import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from studio.data.opening import CollectionSource
from studio.errors import StudioError
from studio.explore.codes_view import CodesView
from studio.explore.map_view import MapView
from studio.explore.neighbours_view import NeighboursView
from studio.explore.page_views import page_view
from studio.explore.photo import Photo
from studio.explore.saved_view import SavedView
from studio.explore.swap_view import SwapView
from studio.explore.workspace import Workspace
from studio.figures import maps, neighbours, swap_grid, swap_matrix
from studio.figures.brief import Brief
from studio.figures.catalogue import ENTRIES, Entry
from studio.figures.options import checked
from studio.figures.printed import Printed, inches, print_style
from studio.figures.tables import Table
from studio.models.catalogue import runs_in
from studio.models.opening import flf_model
from studio.progress import Progress

Made = Printed | Table
_ROUNDING = 2e-4  # another processor may differ by this much
_PAGES: dict[type, Callable[[Any, float], Printed]] = {
    SwapView: swap_matrix.swap_page,
    CodesView: swap_grid.codes_page,
    NeighboursView: neighbours.neighbours_page,
    MapView: maps.map_page,
}


@dataclass
class Maker:
    """Makes any number of figures from one choice of models and data."""

    workspace: Workspace
    progress: Progress
    notify: Callable[[str], None]
    _shared: dict = field(default_factory=dict)

    def make(
        self,
        name: str,
        width: str | float | None,
        seed: int | None,
        given: Mapping[str, Any],
        models: list[int] | None = None,
    ) -> Made:
        name, entry = entry_of(name)
        if not (isinstance(seed := seed or 0, int) and 0 <= seed < 2**32):
            raise StudioError(f"seed = {seed!r} is not allowed: give a whole number from 0.")
        options, size = checked(name, entry.options, given), inches(width or entry.width or "single")
        models = self._models_for(name, entry, models)
        brief = Brief(self.workspace, models, options, size, seed, self.progress, self.notify, self._shared)
        with print_style():
            made = entry.build(brief)
        photos = [each for each in options.get("images", []) if isinstance(each, Photo)]
        if photos:
            options["images"] = [
                {"photo": photos.index(e)} if isinstance(e, Photo) else e for e in options["images"]
            ]
        collection = None if name == "curves" else self.workspace.source
        view = SavedView("", options, self.workspace.sources(models), collection, tuple(photos))
        return _finished(made, view, {"name": name, "width": size, "seed": seed})

    def _models_for(self, name: str, entry: Entry, among: list[int] | None) -> list[int]:
        encoders, takes = self.workspace.encoders, entry.takes
        places = [
            place
            for place in (range(len(encoders)) if among is None else among)
            if takes.fits(encoders[place])
        ]
        if takes.most == 0:
            return []
        if not places:
            raise StudioError(f"The figure {name} needs {takes.wanted}: give that with --model.")
        if among is None and (takes.most == 1 or not self.workspace.chosen):
            used = [max(places, key=lambda place: bool(flf_model(encoders[place])) == takes.flf)]
        else:
            used = places[: takes.most]
        if self.workspace.chosen and among is None and len(used) < len(encoders):
            names = ", ".join(encoders[place].name for place in used)
            self.notify(f"Of the {len(encoders)} models, {name} shows {names}.")
        return used


def entry_of(name: str) -> tuple[str, Entry]:
    key = name.lower().replace("_", "-").replace("neighbors", "neighbours").replace("t-sne", "tsne")
    if key not in ENTRIES:
        raise StudioError(
            f"There is no figure {name!r}: choose from {', '.join(ENTRIES)}, or give a .view file."
        )
    return key, ENTRIES[key]


def with_sweeps(models: Any) -> Any:
    """A folder of runs stands for all of them."""
    if not models or isinstance(models, Mapping):
        return models
    listed = models if isinstance(models, list | tuple) else [models]
    return [
        run
        for each in listed
        for run in (isinstance(each, str | os.PathLike) and runs_in(Path(each))) or [each]
    ]


def page_figure(view: Any, width: str | float | None = None) -> Printed:
    size = inches(width or ("single" if getattr(view, "showing", "") == "grid" else "double"))
    with print_style():
        made = _PAGES[type(view)](view, size)
    saved = view.saved()
    _finished(made, saved, {"name": saved.page, "width": size, "seed": saved.settings.get("seed", 0)})
    return made


def rebuilt(
    saved: SavedView,
    models: Any,
    data: CollectionSource,
    width: str | float | None,
    seed: int | None,
    given: Mapping[str, Any],
    device: Any,
    progress: Progress,
    notify: Callable[[str], None],
) -> Made:
    workspace = Workspace.of_view(saved, models, data, device)
    places, news = workspace.matched(saved)
    if models and not saved.page:
        places = list(range(len(workspace.encoders)))
    for sentence in news:
        notify(sentence)
    made: Made
    if saved.page:
        if given or seed is not None:
            raise StudioError(
                f"{saved.name} is a page's view: change its settings there, with `studio launch`."
            )
        made = page_figure(page_view(saved, workspace, places, progress), width or saved.figure.get("width"))
    else:
        with saved.trusted() as settings:
            images = [
                saved.photos[e["photo"]] if isinstance(e, dict) else e for e in settings.get("images", [])
            ]
            options = settings | ({"images": images} if images else {}) | dict(given)
            name, width = str(saved.figure["name"]), width or saved.figure["width"]
            own_seed = saved.figure["seed"] if seed is None else seed
        made = Maker(workspace, progress, notify).make(name, width, own_seed, options, places)
    assert made._view is not None
    made._view = replace(made._view, figure=saved.figure | made._view.figure)
    gap = _gap(saved.numbers, made._view.numbers)
    if saved.numbers and not given and seed is None and gap > _ROUNDING:
        amount = f", by up to {gap:.2g}" if gap < math.inf else ""
        notify(f"The numbers differ from those that the view holds{amount}.")
    return made


def _finished(made: Made, view: SavedView, figure: dict[str, Any]) -> Made:
    numbers = json.dumps(made._numbers, default=lambda value: value.item())
    plain = json.loads(numbers, parse_constant=lambda _: None)  # JSON has no NaN
    made._view = replace(view, figure=figure | {"caption": made.caption}, numbers=plain)
    return made


def _gap(then: Any, now: Any) -> float:
    """The largest difference between two numbers; infinite if anything else differs."""
    if isinstance(then, dict) and isinstance(now, dict) and then.keys() == now.keys():
        return max((_gap(then[key], now[key]) for key in then), default=0)
    if isinstance(then, list) and isinstance(now, list) and len(then) == len(now):
        return max(map(_gap, then, now), default=0)
    if isinstance(then, float) and isinstance(now, float):
        return abs(then - now)
    return 0 if then == now else math.inf
