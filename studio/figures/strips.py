"""Rows of FLF's images along which one thing changes: an attribute, or a whole code."""

import textwrap

import numpy as np

from studio.errors import StudioError
from studio.explore.coded_image import CodedImage
from studio.explore.codes_view import CODES, CodesView
from studio.figures.brief import Brief
from studio.figures.picture_grid import GIVEN, OTHER, Cell, picture_grid
from studio.figures.printed import Printed
from studio.models.scores import WEAK, edit_success

_MOST_ATTRIBUTES = 8


def attribute_strips(brief: Brief) -> Printed:
    model, options = brief.decoder, brief.options
    known = {name.lower(): place for place, name in enumerate(model.attributes)}
    for name in options["attributes"]:
        if name.lower() not in known:
            raise StudioError(
                f"{model.name} has no attribute {name!r}: choose from {', '.join(list(known)[:40])}."
            )
    places = [known[name.lower()] for name in options["attributes"]] or list(known.values())[
        :_MOST_ATTRIBUTES
    ]
    values = np.linspace(options["low"], options["high"], options["steps"])
    success = edit_success(report := model.report, model.s)
    images = [CodedImage.of(model, photo) for _, photo in brief.photos(model)]
    rows, labels = [], []
    for image in images:
        for place in places:
            name, view = model.attributes[place], CodesView(model, (image,))
            rows.append(
                [Cell(image.seen, frame=GIVEN), *(Cell(view.setting(place, value).mix()) for value in values)]
            )
            labels.append(
                textwrap.fill(name.replace("_", " ").replace("=", ": "), 12)
                + " \u2020" * (success.get(name, 1) < WEAK)
            )
    headings = [(0, 0, "Input"), *((at, at, f"{value:.2g}") for at, value in enumerate(values, start=1))]
    between = range(len(places) - 1, len(rows), len(places))
    weak = (
        f" \u2020 At the end of training, on {report.get('on')}, an independent judge read this edit less "
        f"than {WEAK:.0%} of the time."
    )
    return picture_grid(brief.width, rows, headings, labels, gaps={0}, row_gaps=between).described(
        f"Decoded by {model.name}, with one attribute of s set to the value above. Labels are 0 and 1."
        + weak * any("\u2020" in label for label in labels),
        values=values.tolist(),
        predicted={image.name: image.codes["s"].tolist() for image in images},
    )


def interpolation(brief: Brief) -> Printed:
    model, codes = brief.decoder, [code.lower() for code in brief.options["codes"]]
    if not codes or not set(codes) <= {*CODES, "all"}:
        raise StudioError(f"codes = {','.join(codes)} is not allowed: choose from d, s, l and all.")
    images = [CodedImage.of(model, photo) for _, photo in brief.photos(model, times=2)]
    if len(images) < 2 or (brief.options["images"] and len(images) % 2):
        raise StudioError("An interpolation goes from one image to another: give them in twos.")
    amounts, rows = np.linspace(0, 1, brief.options["steps"]), []
    for start, end in zip(images[::2], images[1::2], strict=False):
        for code in codes:
            shares = {name: amounts[:, None] * (code in (name, "all")) for name in CODES}
            decoded = model.decode(
                **{n: (1 - t) * start.codes[n] + t * end.codes[n] for n, t in shares.items()}
            )
            rows.append([Cell(start.seen, frame=GIVEN), *map(Cell, decoded), Cell(end.seen, frame=OTHER)])
    titles = ["From", *(f"{amount:.0%}" for amount in amounts), "To"]
    headings, between = (
        [(at, at, title) for at, title in enumerate(titles)],
        range(len(codes) - 1, len(rows), len(codes)),
    )
    figure = picture_grid(brief.width, rows, headings, codes * (len(images) // 2), {0, len(amounts)}, between)
    return figure.described(
        f"Decoded by {model.name}, with the row's code moved from the left image's to the right one's.",
        images=[image.name for image in images],
        amounts=amounts.tolist(),
    )
