"""Maps with thumbnails, and FLF's Figure 5."""

from dataclasses import replace

import numpy as np

from studio.errors import StudioError
from studio.evaluation.held_out import scored_rows, splits_of
from studio.explore.projection import MapSettings
from studio.explore.references import PIXELS
from studio.figures.context import FigureContext
from studio.figures.scoring import label_options
from studio.pages.map.figure import draw_maps
from studio.pages.map.maps import Maps
from studio.pages.map.view import NO_COLOUR, MapView, Side, Thumbnails
from studio.printing.figure import PrintFigure
from studio.workspace.workspace import Workspace


def map_figure(context: FigureContext) -> PrintFigure:
    options, workspace = context.options, context.workspace
    encoded = {model: workspace.encoded(model, context.progress) for model in context.models}
    if len(encoded) > 1:
        sides = [Side(model, code) for model in encoded for code in options["codes"][:1] or [None]]
    else:
        sides = [Side(context.models[0], code) for code in options["codes"] or [None, None]]
    sides = [replace(side, code=side.code and encoded[side.model].code_named(side.code)) for side in sides]
    view = MapView(
        tuple(sides), MapSettings.among(options | {"seed": context.seed}), None, options["thumbnails"]
    )
    maps = Maps(workspace, Maps(workspace, view).settled())
    if (colour := options["colour"].lower()) and colour not in (names := ["none", *maps.colour_names]):
        raise StudioError(f"There is nothing called {colour!r} to colour by: choose from {', '.join(names)}.")
    colour = NO_COLOUR if colour == "none" else colour or str(maps.view.colour)
    return draw_maps(maps, [colour], context.width, context.progress)


def tsne(context: FigureContext) -> PrintFigure:
    collection, options = context.collection, context.options
    split, rows = scored_rows(
        collection, splits_of(collection, context.encoders, probing=True), options["split"] or None
    )
    rows = np.sort(np.random.default_rng(context.seed).permutation(rows)[: options["sample"]])
    workspace = Workspace(context.encoders, collection.select(rows))
    code = workspace.encoded(0, context.progress).code_named(options["code"] or None)
    settings = MapSettings("tsne", context.seed, perplexity=options["perplexity"])
    labels = label_options(context)
    colours = [*labels["target"][:1], *labels["attributes"][:1]] or [NO_COLOUR]
    # Points of one colour would say nothing.
    thumbnails: Thumbnails = "always" if colours == [NO_COLOUR] else "never"
    maps = Maps(workspace, MapView((Side(0, PIXELS), Side(0, code)), settings, thumbnails=thumbnails))
    figure = draw_maps(maps, colours, context.width, context.progress)
    return figure.with_caption(f"{figure.caption} Split: {split}.", **figure.numbers)
