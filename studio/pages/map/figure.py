"""The map page in print, with the key to its colours."""

from itertools import compress
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize, to_rgba_array
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle
from scipy.spatial.distance import cdist

from studio.explore.colouring import CATEGORICAL, RAMP, Colouring
from studio.explore.layouts import METHOD_NAMES
from studio.explore.projection import Projection
from studio.pages.map.controller import MapController
from studio.pages.map.maps import Maps
from studio.pages.map.view import MapView
from studio.printing.callouts import free_places
from studio.printing.captions import counted, in_words, shortened, shortened_apart, training_note
from studio.printing.figure import FAINT, GREY, SMALL, PrintFigure, inches, new_figure
from studio.progress import Progress, silent

_ASPECT = 0.8  # of a panel, height to width
_THUMBNAIL, _NEW_PHOTO = 0.25, 0.4  # inches
_MOST_AS_THUMBNAILS, _MOST_AS_VECTORS = 600, 5000
_CROSS = 5  # points
_NEW_PHOTO_FRAME = "#e11d48"


def draw(controller: MapController, view: MapView, width: str | float | None) -> PrintFigure:
    return draw_maps(Maps(controller.workspace, view), [str(view.colour)], inches(width or "double"))


def draw_maps(maps: Maps, colours: list[str], width: float, progress: Progress = silent) -> PrintFigure:
    """A column for each side, and a row for each of the columns `colours`."""
    view = maps.view
    projections = [maps.projection(side, progress) for side in range(len(view.sides))]
    panel = width / len(projections) - 0.07
    colourings = [maps.colouring(name) for name in colours]
    keys = [key_of(each, view.selection) for each in colourings]
    heights = [
        panel * _ASPECT + 0.1 + key_height(n, key, width) for n, key in zip(colours, keys, strict=True)
    ]
    heights[0] += 0.16
    figure, numbers = new_figure(width, sum(heights)), []
    several = len({side.model for side in view.sides}) > 1
    titles = [f"{maps.workspace.names[side.model]}: " * several + str(side.code) for side in view.sides]
    parts = figure.subfigures(len(colours), 1, squeeze=False, height_ratios=heights)[:, 0]
    for row, (part, name, colouring) in enumerate(zip(parts, colours, colourings, strict=True)):
        panels = part.subplots(1, len(projections), squeeze=False)[0]
        for side, (axes, projection) in enumerate(zip(panels, projections, strict=True)):
            _draw_panel(axes, maps, side, projection, colouring, panel)
            if row == 0:
                axes.set_title(shortened_apart(titles, int(panel * 16))[side], pad=3)
                numbers.append(_numbers(maps, side, projection))
        if name:
            draw_key(part, panels, name, keys[row], width)
    return figure.with_caption(_caption(maps, projections), maps=numbers)


def _caption(maps: Maps, projections: list[Projection]) -> str:
    view, first = maps.view, projections[0]
    scores = in_words(f"{p.trustworthiness:.3f}" for p in projections if not np.isnan(p.trustworthiness))
    settings = ", ".join(f"{name} {value:g}" for name, value in view.settings.used.items())
    models = in_words(dict.fromkeys(maps.workspace.names[side.model] for side in view.sides))
    skipped = len(maps.encoded(0).skipped)
    sentences = [
        f"{METHOD_NAMES[first.method]}{f' ({settings})' * bool(settings)} of "
        f"{counted(len(first.points), 'image')} of {maps.workspace.collection.name}, by {models}.",
        training_note([maps.encoded(side) for side in range(len(projections))]),
        f"{skipped:,} more could not be used." * bool(skipped),
        f"Trustworthiness {scores}." * bool(scores),
        *(
            f"The map of {side.code} is zoomed in, and shows only a part."
            for side in view.sides
            if side.window
        ),
        *dict.fromkeys(each.note for each in projections),
        f"{len(view.selection):,} are selected, and the rest are grey." * bool(view.selection),
        "Photos in red frames were placed in the finished map, at the red crosses."
        * bool(view.placed_photos),
    ]
    return " ".join(filter(None, sentences))


def _numbers(maps: Maps, side: int, projection: Projection) -> dict[str, Any]:
    x, y = projection.points.astype(float).round(5).T.tolist()
    ids = maps.encoded(side).collection.table["id"].tolist()
    return {"code": maps.code(side), "trustworthiness": projection.trustworthiness, "id": ids, "x": x, "y": y}


def _draw_panel(
    axes: Axes, maps: Maps, side: int, projection: Projection, colouring: Colouring, width: float
) -> None:
    view, encoded, points = maps.view, maps.encoded(side), projection.points
    placed, window = maps.photo_points(side, projection), view.sides[side].window
    both = np.vstack([points, placed])
    low, high = np.reshape(window, (2, 2)).T if window else (both.min(axis=0), both.max(axis=0))
    largest = _NEW_PHOTO if len(placed) else _THUMBNAIL if view.thumbnails == "always" else 0.115
    room = np.array([1, _ASPECT]) * width - (0 if window else 1.3 * largest)
    unit = float(((high - low) / room).max()) or 1.0  # the map's units per inch
    half = np.array([1, _ASPECT]) * width * unit / 2
    low, high = (low + high) / 2 - half, (low + high) / 2 + half
    chosen = np.isin(encoded.indices, view.selection) if view.selection else np.ones(len(points), bool)
    colours = to_rgba_array(colouring.colours)[colouring.values[encoded.indices]]
    colours[~chosen] = to_rgba_array(FAINT, 0.6)
    # The points are shuffled, so that no class hides the others. The selection is drawn last, on top.
    order = np.random.default_rng(0).permutation(len(points))
    order = order[np.argsort(chosen[order], kind="stable")]
    order = order[((points[order] > low) & (points[order] < high)).all(axis=1)]
    size = np.clip(500 * width / max(1, len(order)), 0.35, 3.5 * width)
    axes.scatter(
        points[order, 0],
        points[order, 1],
        s=size,
        c=colours[order],
        linewidths=0,
        rasterized=len(order) > _MOST_AS_VECTORS,
    )
    inside = ((placed > low) & (placed < high)).all(axis=1)
    beside = free_places(placed[inside], points[order], low, high, _NEW_PHOTO * unit)
    if view.thumbnails == "always" or (
        view.thumbnails == "zoomed" and window and len(order) <= _MOST_AS_THUMBNAILS
    ):
        fits = (
            (points[order] > low + _THUMBNAIL * unit / 2) & (points[order] < high - _THUMBNAIL * unit / 2)
        ).all(axis=1)
        # No face lies under a placed photo, or under its cross.
        for marks, side_of_mark in ((beside, _NEW_PHOTO), (placed, _CROSS / 72)):
            away = cdist(points[order], marks, "chebyshev") > (_THUMBNAIL + side_of_mark) * unit / 2
            fits &= away.all(axis=1)
        rows = _spaced(points, order[fits][::-1], 1.06 * _THUMBNAIL * unit)
        for row, picture in zip(rows, encoded.thumbnails(rows), strict=True):
            # A picture that is paled, and not made clear, still hides its own point.
            shown = picture if chosen[row] else (255 - 0.3 * (255 - picture)).astype(np.uint8)
            _thumbnail(axes, shown, points[row], _THUMBNAIL * unit, colours[row])
    for photo, point, at in zip(compress(view.placed_photos, inside), placed[inside], beside, strict=True):
        pointer: dict[str, Any] = {
            "color": _NEW_PHOTO_FRAME,
            "linewidth": 0.6,
            "zorder": 2.9 + len(axes.images),
        }
        axes.plot(
            *np.transpose([point, at]), marker="X", markevery=[0], ms=_CROSS, mec="white", mew=0.4, **pointer
        )
        picture = maps.workspace.thumbnail(photo, view.sides[side].model)
        _thumbnail(axes, picture, at, _NEW_PHOTO * unit, _NEW_PHOTO_FRAME)
    axes.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]), xticks=[], yticks=[], aspect="equal")
    axes.spines[:].set(visible=True, color=FAINT)


def _spaced(points: np.ndarray, rows: np.ndarray, gap: float) -> list[int]:
    """Keeps each row whose point is more than `gap` from those of the rows kept before it."""
    kept = []
    while len(rows):
        kept.append(int(rows[0]))
        rows = rows[np.abs(points[rows] - points[rows[0]]).max(axis=1) > gap]
    return kept


def _thumbnail(axes: Axes, picture: np.ndarray, at: np.ndarray, side: float, frame: Any) -> None:
    high, wide = np.array(picture.shape[:2]) * side / max(picture.shape[:2])
    x, y, layer = at[0] - wide / 2, at[1] - high / 2, 3 + len(axes.images)
    axes.imshow(picture, extent=(x, x + wide, y, y + high), zorder=layer)
    axes.add_patch(
        Rectangle((x, y), wide, high, fill=False, edgecolor=frame, linewidth=0.9, zorder=layer + 0.5)
    )


def key_of(colouring: Colouring, selection: tuple[int, ...]) -> Colouring:
    """The colours that the key lists. With a selection, those are only the colours of the selected images."""
    shown = np.unique(colouring.values[list(selection)])
    if not 0 < len(shown) < len(CATEGORICAL) or colouring.limits or colouring.repeats:
        return colouring
    texts, colours = ([each[value] for value in shown] for each in (colouring.texts, colouring.colours))
    return Colouring(np.zeros(1, int), [*texts, "not selected", ""], [*colours, FAINT, ""])


def _entries(colouring: Colouring) -> list[tuple[str, str]]:
    count = colouring.classes + colouring.any_missing
    return list(zip(shortened_apart(colouring.texts[:count], 28), colouring.colours, strict=False))


def _columns(colouring: Colouring, width: float, name: str = "") -> int:
    texts = [text for text, _ in _entries(colouring)] + [shortened(name, 22)] * bool(name)
    return max(1, min(len(texts), int(width / (0.25 + 0.055 * max(map(len, texts))))))


def _fits_a_line(name: str, colouring: Colouring, width: float) -> bool:
    """Whether the name and all the values fit on one line. If not, the name goes above them."""
    return _columns(colouring, width, name) > len(_entries(colouring))


def key_height(name: str, colouring: Colouring, width: float) -> float:
    if not name or colouring.limits or colouring.repeats:
        return 0.42 if colouring.limits else 0.17 * bool(name)
    lines = -(-len(_entries(colouring)) // _columns(colouring, width))
    return 0.08 + 0.13 * (1 if _fits_a_line(name, colouring, width) else 1 + lines)


def draw_key(part: Any, panels: np.ndarray, name: str, colouring: Colouring, width: float) -> None:
    if colouring.limits:
        shades = ScalarMappable(Normalize(*colouring.limits), RAMP)
        bar = part.colorbar(
            shades, ax=panels, location="bottom", shrink=0.4, aspect=35, pad=0.02, extend="both"
        )
        bar.set_label(shortened(name, 40), size=SMALL, labelpad=1)
    elif colouring.repeats:
        part.supxlabel(
            f"Colour: {shortened(name, 22)} ({colouring.classes:,} values; colours repeat)",
            size=SMALL,
            color=GREY,
        )
    else:
        one_line = _fits_a_line(name, colouring, width)
        entries = [(f"{shortened(name, 22)}:", "none")] * one_line + _entries(colouring)
        dots = [Line2D([], [], marker="o", markersize=4, linestyle="", color=colour) for _, colour in entries]
        part.legend(
            dots,
            [text for text, _ in entries],
            loc="outside lower center",
            title=None if one_line else shortened(name, 40),
            ncols=len(entries) if one_line else _columns(colouring, width),
            handletextpad=0,
            columnspacing=0.6,
            borderpad=0,
            borderaxespad=0.2,
        )
