"""Maps in print: with thumbnails, as the map page has them, and as FLF's Figure 5."""

from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba_array
from matplotlib.patches import Rectangle

from studio.errors import StudioError
from studio.evaluation.held_out import scored_rows, splits_of
from studio.explore.colouring import Colouring
from studio.explore.layouts import NAMES
from studio.explore.map_view import THUMBNAILS, MapView, Side, settings_of
from studio.explore.projection import MapSettings, Projection
from studio.explore.references import PIXELS
from studio.explore.workspace import Workspace
from studio.figures.brief import Brief
from studio.figures.map_key import draw_key, key_height, key_of
from studio.figures.printed import FAINT, Printed, counted, in_words, new_figure, shortened
from studio.figures.scoring import label_options, training_note
from studio.progress import Progress, silent

_ASPECT = 0.8  # of a panel, height to width
_THUMBNAIL, _OWN_PHOTO = 0.25, 0.4  # inches
_MOST_AS_THUMBNAILS, _MOST_AS_VECTORS = 600, 5000
_YOURS = "#e11d48"


def map_figure(brief: Brief) -> Printed:
    options, workspace = brief.options, brief.workspace
    if options["thumbnails"] not in THUMBNAILS[1:]:
        raise StudioError(f"thumbnails = {options['thumbnails']} is not allowed: choose always or never.")
    explorers = {model: workspace.explorer(model, brief.progress) for model in brief.models}
    if len(explorers) > 1:
        sides = [Side(model, code) for model in explorers for code in options["codes"][:1] or [None]]
    else:
        sides = [Side(brief.models[0], code) for code in options["codes"] or [None, None]]
    sides = [replace(side, code=side.code and explorers[side.model]._named(side.code)) for side in sides]
    view = MapView(
        workspace, tuple(sides), settings_of(options | {"seed": brief.seed}), None, options["thumbnails"]
    ).settled()
    if colour := options["colour"].lower():
        if colour not in (names := ["none", *view.colour_names()]):
            raise StudioError(
                f"There is nothing called {colour!r} to colour by: choose from {', '.join(names)}."
            )
        view = replace(view, colour="" if colour == "none" else colour)
    return _maps(view, [str(view.colour)], brief.width, brief.progress)


def tsne(brief: Brief) -> Printed:
    collection, models = brief.collection, brief.encoders
    split, rows = scored_rows(
        collection, splits_of(collection, models, probing=True), brief.options["split"] or None
    )
    rows = np.sort(np.random.default_rng(brief.seed).permutation(rows)[: brief.options["sample"]])
    workspace = Workspace(brief.encoders, collection.select(rows))
    explorer = workspace.explorer(0, brief.progress)
    codes = [PIXELS, explorer._named(brief.options["code"] or None)]
    settings = MapSettings("tsne", brief.seed, perplexity=brief.options["perplexity"])
    view = MapView(workspace, tuple(Side(0, code) for code in codes), settings, thumbnails="never")
    labels = label_options(brief)
    figure = _maps(
        view, [*labels["target"][:1], *labels["attributes"][:1]] or [""], brief.width, brief.progress
    )
    return figure.described(f"{figure.caption} Split: {split}.", **figure._numbers)


def map_page(view: MapView, width: float) -> Printed:
    view = view.settled()
    return _maps(view, [str(view.colour)], width, silent)


def _maps(view: MapView, colours: list[str], width: float, progress: Progress) -> Printed:
    """A column for each side, and a row for each colouring."""
    made = [view.projection(side, progress) for side in range(len(view.sides))]
    panel = width / len(made) - 0.07
    colourings = [view.colouring(name) for name in colours]
    keys = [key_of(each, view.selection) for each in colourings]
    heights = [
        panel * _ASPECT + 0.1 + key_height(n, key, width) for n, key in zip(colours, keys, strict=True)
    ]
    heights[0] += 0.16
    figure, numbers = new_figure(width, sum(heights)), []
    several = len({side.model for side in view.sides}) > 1
    parts = figure.subfigures(len(colours), 1, squeeze=False, height_ratios=heights)[:, 0]
    for row, (part, name, colouring) in enumerate(zip(parts, colours, colourings, strict=True)):
        panels = part.subplots(1, len(made), squeeze=False)[0]
        for side, (axes, projection) in enumerate(zip(panels, made, strict=True)):
            _draw(axes, view, side, projection, colouring, panel)
            if row == 0:
                model, code = view.workspace.names[view.sides[side].model], str(view.sides[side].code)
                axes.set_title(shortened(f"{model}: {code}" if several else code, int(panel * 16)), pad=3)
                numbers.append(_numbers(view, side, projection))
        if name:
            draw_key(part, panels, name, keys[row], width)
    scores = in_words(f"{each.trustworthiness:.3f}" for each in made if not np.isnan(each.trustworthiness))
    settings = ", ".join(f"{name} {value:g}" for name, value in view.settings.used.items())
    models = in_words(dict.fromkeys(view.workspace.names[side.model] for side in view.sides))
    skipped = len(view.explorer(0).skipped)
    caption = [
        f"{NAMES[made[0].method]}{f' ({settings})' * bool(settings)} of "
        f"{counted(len(made[0].points), 'image')} of {view.workspace.collection.name}, by {models}.",
        training_note([view.explorer(side) for side in range(len(made))]),
        f"{skipped:,} more could not be used." * bool(skipped),
        f"Trustworthiness {scores}." * bool(scores),
        *dict.fromkeys(each.note for each in made),
        f"{len(view.selection):,} are selected, and the rest are grey." * bool(view.selection),
        "Photos in red frames were placed in the finished map." * bool(view.placed_photos),
    ]
    return figure.described(" ".join(filter(None, caption)), maps=numbers)


def _numbers(view: MapView, side: int, made: Projection) -> dict[str, Any]:
    x, y = made.points.astype(float).round(5).T.tolist()
    ids = view.explorer(side).collection.table["id"].tolist()
    return {"code": view.sides[side].code, "trustworthiness": made.trustworthiness, "id": ids, "x": x, "y": y}


def _draw(
    axes: Axes, view: MapView, side: int, made: Projection, colouring: Colouring, inches: float
) -> None:
    explorer, points, placed = view.explorer(side), made.points, view.placed(side, made)
    window = view.sides[side].window
    both = np.vstack([points, placed])
    low, high = np.reshape(window, (2, 2)).T if window else (both.min(axis=0), both.max(axis=0))
    largest = _OWN_PHOTO if len(placed) else _THUMBNAIL if view.thumbnails == "always" else 0.115
    room = np.array([1, _ASPECT]) * inches - (0 if window else 1.3 * largest)
    unit = float(((high - low) / room).max()) or 1.0  # of the map, in an inch
    half = np.array([1, _ASPECT]) * inches * unit / 2
    low, high = (low + high) / 2 - half, (low + high) / 2 + half
    chosen = np.isin(explorer._places, view.selection) if view.selection else np.ones(len(points), bool)
    colours = to_rgba_array(colouring.colours)[colouring.values[explorer._places]]
    colours[~chosen] = to_rgba_array(FAINT, 0.6)
    # Shuffled, so that no class hides the others for coming last; the selection lies on top.
    order = np.random.default_rng(0).permutation(len(points))
    order = order[np.argsort(chosen[order], kind="stable")]
    order = order[((points[order] > low) & (points[order] < high)).all(axis=1)]
    size = np.clip(500 * inches / max(1, len(order)), 0.35, 3.5 * inches)
    axes.scatter(
        points[order, 0],
        points[order, 1],
        s=size,
        c=colours[order],
        linewidths=0,
        rasterized=len(order) > _MOST_AS_VECTORS,
    )
    if view.thumbnails == "always" or (
        view.thumbnails == "zoomed" and window and len(order) <= _MOST_AS_THUMBNAILS
    ):
        inside = (
            (points[order] > low + _THUMBNAIL * unit / 2) & (points[order] < high - _THUMBNAIL * unit / 2)
        ).all(axis=1)
        rows = _spaced(points, order[inside][::-1], 1.06 * _THUMBNAIL * unit)
        for row, picture in zip(rows, explorer._pictures(rows), strict=True):
            _thumbnail(axes, picture, points[row], _THUMBNAIL * unit, colours[row], 1 if chosen[row] else 0.3)
    for photo, point in zip(view.placed_photos, placed, strict=True):
        sight: Any = explorer._probe(photo)
        _thumbnail(axes, sight.thumbnail, point, _OWN_PHOTO * unit, _YOURS, 1)
    axes.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]), xticks=[], yticks=[], aspect="equal")
    axes.spines[:].set(visible=True, color=FAINT)


def _spaced(points: np.ndarray, rows: np.ndarray, gap: float) -> list[int]:
    """In turn, each row that is clear of those before it."""
    kept = []
    while len(rows):
        kept.append(int(rows[0]))
        rows = rows[np.abs(points[rows] - points[rows[0]]).max(axis=1) > gap]
    return kept


def _thumbnail(
    axes: Axes, picture: np.ndarray, at: np.ndarray, side: float, frame: Any, alpha: float
) -> None:
    high, wide = np.array(picture.shape[:2]) * side / max(picture.shape[:2])
    x, y, layer = at[0] - wide / 2, at[1] - high / 2, 3 + len(axes.images)
    axes.imshow(picture, extent=(x, x + wide, y, y + high), alpha=alpha, zorder=layer)
    axes.add_patch(
        Rectangle((x, y), wide, high, fill=False, edgecolor=frame, linewidth=0.9, zorder=layer + 0.5)
    )
