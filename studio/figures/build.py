"""Building a figure or table from its name or its saved view, and all of them with an index page."""

import math
import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from studio.data.opening import CollectionSource
from studio.errors import StudioError
from studio.faces.face import Face
from studio.figures.catalogue import FIGURES, Entry, checked_options, figure_named
from studio.figures.context import FigureContext
from studio.models.catalogue import read_split, with_runs_listed
from studio.models.encoder import Encoder
from studio.pages.table import reopen
from studio.printing.figure import PrintFigure, inches, print_style
from studio.printing.inputs import Inputs
from studio.printing.saving import Printable, attach_view
from studio.progress import Progress
from studio.workspace.photo import Photo
from studio.workspace.samples import is_gallery, reads_digits
from studio.workspace.saved_view import SavedView
from studio.workspace.workspace import Workspace

_ROUNDING = 2e-4  # another processor's numbers may differ by this much


@dataclass
class Builder:
    """Builds any number of figures from one choice of models and data, at one width and seed."""

    models: Any
    data: CollectionSource
    width: str | float | None
    seed: int | None
    device: Any
    progress: Progress
    notify: Callable[[str], None]
    _score_cache: dict = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.models = with_runs_listed(self.models)

    def workspace(self) -> Workspace:
        return Workspace(self.models, self.data, self.device)

    def build(
        self,
        name: str | os.PathLike[str],
        options: Mapping[str, Any],
        check: Callable[[str, type[Printable]], None],
    ) -> Printable:
        """`name` is a figure's, or a `.view` file. `check(name, kind)` may refuse before the slow part."""
        if not os.fspath(name).lower().endswith(".view"):
            check(key := figure_named(os.fspath(name)), FIGURES[key].kind)
            return self.build_named(key, self.workspace(), options)
        saved = SavedView.read(Path(name).expanduser())
        check(
            saved.name,
            PrintFigure if saved.page else FIGURES[figure_named(str(saved.figure.get("name")))].kind,
        )
        result = self._rebuild(saved, options)
        assert result.saved_view is not None
        result.saved_view = replace(result.saved_view, figure=saved.figure | result.saved_view.figure)
        gap = _largest_difference(saved.numbers, result.saved_view.numbers)
        if saved.numbers and not options and self.seed is None and gap > _ROUNDING:
            amount = f", by up to {gap:.2g}" if gap < math.inf else ""
            self.notify(f"The numbers differ from those that the view holds{amount}.")
        return result

    def build_named(
        self, name: str, workspace: Workspace, given: Mapping[str, Any], among: list[int] | None = None
    ) -> Printable:
        """`among` are the workspace's models that a saved view used."""
        entry = FIGURES[name]
        if not (isinstance(seed := self.seed or 0, int) and 0 <= seed < 2**32):
            raise StudioError(f"seed = {seed!r} is not allowed: give a whole number from 0.")
        options, width = (
            checked_options(name, entry.options, given),
            inches(self.width or entry.width or "single"),
        )
        models = self._models_for(name, entry, workspace, among)
        context = FigureContext(
            workspace, models, options, width, seed, self.progress, self.notify, self._score_cache
        )
        named = [options.get("pairs"), *options.get("images", [])]  # Building puts photos in their place.
        paths = [each.name if isinstance(each, Face) else each for each in named]
        if self.data is None and among is None and entry.reads_images and is_gallery(workspace.collection):
            self._name_own_data(context.encoders)
            if not entry.takes_samples and any(map(reads_digits, context.encoders)):
                self.notify(
                    "A model of digits is measured here on the built-in faces: give digits with --data."
                )
        with print_style():
            result = entry.build(context)
        if isinstance(result, PrintFigure):
            result.remarks = (*context.remarks, *result.remarks)
        result.inputs = Inputs(
            workspace.collection, tuple(os.fspath(each) for each in paths if isinstance(each, str | Path))
        )
        if photos := [each for each in options.get("images", []) if isinstance(each, Photo)]:
            options["images"] = [{"photo": photos.index(e)} if e in photos else e for e in options["images"]]
        collection = workspace.source if entry.reads_images else None
        view = SavedView("", options, workspace.sources(models), collection, tuple(photos))
        attach_view(result, view, name=name, width=width, seed=seed)
        return result

    def _name_own_data(self, encoders: list[Encoder]) -> None:
        """Whoever names a run of their own, and no data, may expect the run's."""
        runs = [each for each in encoders if each.training and read_split(each.folder)]
        if own := next((each.training["data"] for each in runs if each.training["data"] != "gallery"), None):
            self.notify(
                f"This is drawn from the built-in gallery, and not from {own}: give that with --data."
            )

    def _rebuild(self, saved: SavedView, given: Mapping[str, Any]) -> Printable:
        workspace = Workspace.of_view(saved, self.models, self.data, self.device)
        models, warnings = workspace.match(saved)
        for sentence in warnings:
            self.notify(sentence)
        if saved.page:
            if given or self.seed is not None:
                raise StudioError(
                    f"{saved.name} is a page's view: change its settings there, with `studio launch`."
                )
            controller, view = reopen(saved, workspace, models, self.progress)
            return controller.figure(view, self.width or saved.figure.get("width"))
        with saved.reading_settings() as settings:
            images = [
                saved.photos[e["photo"]] if isinstance(e, dict) else e for e in settings.get("images", [])
            ]
            stored = settings | ({"images": images} if images else {})
            if "images" not in given:
                _check_own_images(saved, stored, workspace)
            options = stored | dict(given)
            seed = saved.figure["seed"] if self.seed is None else self.seed
            builder = replace(self, width=self.width or saved.figure["width"], seed=seed)
        among = list(range(len(workspace.encoders))) if self.models else models
        return builder.build_named(figure_named(saved.figure["name"]), workspace, options, among)

    def _models_for(
        self, name: str, entry: Entry, workspace: Workspace, among: list[int] | None
    ) -> list[int]:
        encoders, wanted = workspace.encoders, entry.models
        if wanted.most == 0:
            return []
        candidates = range(len(encoders)) if among is None else among
        if not (fitting := [model for model in candidates if wanted.fits(encoders[model])]):
            raise StudioError(f"The figure {name} needs {wanted.in_words}: give that with --model.")
        if among is None and (wanted.most == 1 or not workspace.chosen):
            used = [max(fitting, key=lambda model: bool(encoders[model].s.values) == wanted.prefers_labels)]
        else:
            used = fitting[: wanted.most]
        if workspace.chosen and among is None and len(used) < len(encoders):
            names = ", ".join(encoders[model].name for model in used)
            self.notify(f"Of the {len(encoders)} models, {name} shows {names}.")
        return used


def _check_own_images(saved: SavedView, options: Mapping[str, Any], workspace: Workspace) -> None:
    """A view may come from anybody, so it must not name a file of this computer to draw."""
    name = figure_named(saved.figure["name"])
    for image in checked_options(name, FIGURES[name].options, options).get("images", []):
        if not (isinstance(image, Photo) or (isinstance(image, str) and image in workspace.ids)):
            raise StudioError(
                f"{saved.name} shows {image}, which is neither stored in it nor an image of "
                f"{workspace.collection.name}: give its collection with --data, or set other images."
            )


def _largest_difference(then: Any, now: Any) -> float:
    """Between two numbers at the same position. It is infinite if anything but numbers differs."""
    if isinstance(then, dict) and isinstance(now, dict) and then.keys() == now.keys():
        return max((_largest_difference(then[key], now[key]) for key in then), default=0)
    if isinstance(then, list) and isinstance(now, list) and len(then) == len(now):
        return max(map(_largest_difference, then, now), default=0)
    if isinstance(then, float) and isinstance(now, float):
        return abs(then - now)
    return 0 if then == now else math.inf
