"""Figures of decoded images: FLF's Figure 3, and strips along which an attribute or a whole code changes."""

import textwrap
from dataclasses import replace

import numpy as np

from studio.errors import StudioError
from studio.figures.context import FigureContext
from studio.models.scores import WEAK, edit_success
from studio.pages.codes.figure import draw_grid
from studio.pages.codes.mix import Mix
from studio.pages.codes.view import CODES, CodesView
from studio.pages.controls import among
from studio.printing.figure import PrintFigure
from studio.printing.picture_grid import INPUT, SECOND_INPUT, Cell, picture_grid

_MOST_ATTRIBUTES = 8


def swap_grid(context: FigureContext) -> PrintFigure:
    return draw_grid(_mix(context), context.width)


def attribute_strips(context: FigureContext) -> PrintFigure:
    model, options = context.encoders[0], context.options
    names = (
        among("An attribute", options["attributes"], model.attributes) or model.attributes[:_MOST_ATTRIBUTES]
    )
    values = np.linspace(options["low"], options["high"], options["steps"])
    success = edit_success(report := model.report, model.s)
    mix, rows, labels = _mix(context), [], []
    for index, image in enumerate(mix.images):
        alone = Mix(model, replace(mix.view, donors=(index,) * 3))
        for name in names:
            edits = (alone.with_attribute(model.attributes.index(name), value).decoded() for value in values)
            rows.append([Cell(image.seen, frame=INPUT), *map(Cell, edits)])
            labels.append(
                textwrap.fill(name.replace("_", " ").replace("=", ": "), 12)
                + " \u2020" * (success.get(name, 1) < WEAK)
            )
    headings = ["Input", *(f"{value:.2g}" for value in values)]
    between = range(len(names) - 1, len(rows), len(names))
    weak = (
        f" \u2020 At the end of training, on {report.get('on')}, an independent judge read this edit less "
        f"than {WEAK:.0%} of the time."
    )
    return picture_grid(context.width, rows, headings, labels, gaps={0}, row_gaps=between).with_caption(
        f"Decoded by {model.name}, with one attribute of s set to the value above. Labels are 0 and 1."
        + weak * any("\u2020" in label for label in labels),
        values=values.tolist(),
        predicted={image.name: image.codes["s"].tolist() for image in mix.images},
    )


def interpolation(context: FigureContext) -> PrintFigure:
    model, codes = context.encoders[0], among("codes", context.options["codes"] or "", [*CODES, "all"])
    images = _mix(context, times=2).images
    if len(images) < 2 or (context.options["images"] and len(images) % 2):
        raise StudioError("An interpolation goes from one image to another: give them in twos.")
    amounts, rows = np.linspace(0, 1, context.options["steps"]), []
    for start, end in zip(images[::2], images[1::2], strict=False):
        for code in codes:
            shares = {name: amounts[:, None] * (code in (name, "all")) for name in CODES}
            decoded = model.decode(
                {n: (1 - t) * start.codes[n] + t * end.codes[n] for n, t in shares.items()}
            )
            rows.append(
                [Cell(start.seen, frame=INPUT), *map(Cell, decoded), Cell(end.seen, frame=SECOND_INPUT)]
            )
    titles = ["From", *(f"{amount:.0%}" for amount in amounts), "To"]
    between = range(len(codes) - 1, len(rows), len(codes))
    figure = picture_grid(context.width, rows, titles, codes * (len(images) // 2), {0, len(amounts)}, between)
    return figure.with_caption(
        f"Decoded by {model.name}, with the row's code moved from the left image's to the right one's.",
        images=[image.name for image in images],
        amounts=amounts.tolist(),
    )


def _mix(context: FigureContext, times: int = 1) -> Mix:
    model = context.encoders[0]
    return Mix(model, CodesView(tuple(photo for _, photo in context.photos(model, times))))
