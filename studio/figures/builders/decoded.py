"""Figures of decoded images: FLF's Figure 3, and strips along which an attribute or a whole code changes."""

import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import chain

import numpy as np

from studio.editing.attributes import readable, set_already
from studio.editing.edit import as_asked_already
from studio.errors import StudioError
from studio.figures.context import FigureContext
from studio.models.scores import WEAK, edit_success
from studio.pages.codes.dimensions import most_active, principal_components, sampled_codes, share_of_variance
from studio.pages.codes.figure import draw_grid, draw_traversals, made_by
from studio.pages.codes.framing import blank_between, framed
from studio.pages.codes.mix import Mix
from studio.pages.codes.view import CODES, CodesView
from studio.pages.controls import among, listed
from studio.printing.figure import PrintFigure
from studio.printing.picture_grid import INPUT, SECOND_INPUT, Cell, picture_grid

_MOST_ATTRIBUTES = 8
_LABEL = 12  # letters to a line
_LONG = 1000  # dimensions
_LITTLE = 0.2  # of the variance of codes


def swap_grid(context: FigureContext) -> PrintFigure:
    return draw_grid(_mix(context), context.width, context.options["on_photo"])


def attribute_strips(context: FigureContext) -> PrintFigure:
    """A row for each attribute of each image. With `across`, a row for each image, at the value `high`."""
    model, options = context.encoders[0], context.options
    named = [_together(each, model.attributes) for each in listed(options["attributes"])]
    names = named or [(name,) for name in model.attributes[:_MOST_ATTRIBUTES]]
    columns = [list(map(model.attributes.index, group)) for group in names]
    cut_short = not named and len(names) < len(model.attributes)
    on_photo, across = options["on_photo"], options["across"]
    values = (
        np.array([options["high"]])
        if across
        else np.linspace(options["low"], options["high"], options["steps"])
    )
    # The judge saw decoded images, so its verdict says nothing about an edited photo.
    success = {} if on_photo else edit_success(model.report, model.s)
    labels = [_label(group, success) for group in names]
    mix, rows, remarks = _mix(context), [], dict[str, None]()
    for index, image in enumerate(mix.images):
        alone = Mix(model, replace(mix.view, donors=(index,) * 3))
        shown = [
            [
                _picture(alone.with_attributes(dict.fromkeys(group, float(value))), on_photo)
                for value in values
            ]
            for group in columns
        ]
        strips = [[Cell(picture) for picture, _ in strip] for strip in shown]
        remarks |= {remark: None for _, said in chain(*shown) for remark in said}
        asked = dict.fromkeys(chain(*columns), values[0])
        if across and (same := set_already(model.s, image.codes["s"], asked)):
            remarks[as_asked_already(image.name, same)] = None
        given = Cell(image.preview() if on_photo else image.seen, frame=INPUT)
        rows += [[given, *strip] for strip in ([list(chain(*strips))] if across else strips)]
    if across:
        figure = picture_grid(context.width, rows, ["Input", *labels], gaps={0})
    else:
        headings, between = (
            ["Input", *(f"{v:.2g}" for v in values)],
            range(len(names) - 1, len(rows), len(names)),
        )
        figure = picture_grid(context.width, rows, headings, labels * len(mix.images), {0}, between)
    if model.recipe.get("portrait") and not on_photo and any("\u2020" in label for label in labels):
        remarks["Edits are clearer on the photo itself: try --set on_photo=true."] = None
    figure.remarks = tuple(remarks)
    if max(map(len, names)) > 1:
        setting = "the named attributes of s set to " + (f"{values[0]:g}" if across else "the value above")
    elif across:
        setting = f"the attribute above set to {values[0]:g}"
    else:
        setting = "one attribute of s set to the value above"
    weak = (
        f" \u2020 At the end of training, on {model.report.get('on')}, an independent judge read this edit "
        f"less than {WEAK:.0%} of the time."
    )
    return figure.with_caption(
        f"{made_by(mix, on_photo)}, with {setting}. Labels are 0 and 1."
        + f" These are the first {len(names)} of its {len(model.attributes)} attributes." * cut_short
        + mix.about_blanks * (not on_photo)
        + weak * any("\u2020" in label for label in labels),
        values=values.tolist(),
        predicted={image.name: image.codes["s"].tolist() for image in mix.images},
    )


def _picture(mix: Mix, on_photo: bool) -> tuple[np.ndarray, list[str]]:
    """With what the edit could not do."""
    return mix.donor("l").decoded_and_preview(mix.codes())[1:] if on_photo else (mix.decoded(), [])


def interpolation(context: FigureContext) -> PrintFigure:
    mix, wanted = _mix(context, times=2), context.options["codes"]
    if wanted == [*CODES, "all"]:  # The default stands for each code that the model has.
        wanted = [*mix.names, *["all"] * (len(mix.names) > 1)]
    model, images, codes = mix.model, mix.images, among("codes", wanted or "", [*mix.names, "all"])
    if len(images) < 2 or (context.options["images"] and len(images) % 2):
        raise StudioError("An interpolation goes from one image to another: give them in twos.")
    amounts, rows = np.linspace(0, 1, context.options["steps"]), []
    for start, end in zip(images[::2], images[1::2], strict=False):
        for code in codes:
            shares = {name: amounts[:, None] * (code in (name, "all")) for name in mix.names}
            decoded = model.decode(
                {n: (1 - t) * start.codes[n] + t * end.codes[n] for n, t in shares.items()}
            )
            moved = shares[mix.names[-1]][..., None]
            decoded = framed(decoded, blank_between(start.blank, end.blank, moved))
            rows.append(
                [Cell(start.seen, frame=INPUT), *map(Cell, decoded), Cell(end.seen, frame=SECOND_INPUT)]
            )
    titles = ["From", *(f"{amount:.0%}" for amount in amounts), "To"]
    between = range(len(codes) - 1, len(rows), len(codes))
    figure = picture_grid(context.width, rows, titles, codes * (len(images) // 2), {0, len(amounts)}, between)
    return figure.with_caption(
        f"Decoded by {model.name}, with the row's code moved from the left image's to the right one's."
        + mix.about_blanks,
        images=[image.name for image in images],
        amounts=amounts.tolist(),
    )


def traversals(context: FigureContext) -> PrintFigure:
    mix, options = _mix(context), context.options
    codes = among("codes", options["codes"], mix.names)
    sample = sampled_codes(mix.model, context.collection, context.progress, codes)
    sample = {name: sample[name] for name in mix.names if name in sample}
    alone = [Mix(mix.model, CodesView.of(mix.model, (photo,))) for photo in mix.view.images]
    count, steps = options["dimensions"], options["steps"]
    used = f"{len(next(iter(sample.values())))} images of {context.collection.name}"
    # Models without `lasting_d` keep the default with which they were released.
    if options["along"] == "components" or (options["along"] == "auto" and mix.model.recipe.get("lasting_d")):
        return draw_traversals(alone, principal_components(sample, count), used, steps, context.width)
    dimensions = most_active(sample, count)
    figure = draw_traversals(alone, dimensions, used, steps, context.width)
    if (share := share_of_variance(dimensions, sample)) < _LITTLE:
        figure.caption += f" Those shown hold {share:.0%} of the codes' variance."
    if share < _LITTLE or any(sample[each.code].shape[1] > _LONG for each in dimensions):
        figure.remarks = (
            "One dimension of a long code shows little, or distorts: try --set along=components.",
        )
    return figure


def _label(names: Sequence[str], success: Mapping[str, float]) -> str:
    marks = [" \u2020" * (success.get(name, 1) < WEAK) for name in names]
    if len(names) == 1:
        return textwrap.fill(readable(names[0]), _LABEL) + marks[0]
    whole = (readable(name) + mark.strip() for name, mark in zip(names, marks, strict=True))
    return textwrap.fill(" + ".join(whole), _LABEL)


def _together(word: object, attributes: Sequence[str]) -> tuple[str, ...]:
    """The attributes that `smiling+open_mouth` names. A name may have a plus of its own, as `age=60+` has."""
    whole = str(word).lower() in map(str.lower, attributes)
    return among("An attribute", [word] if whole else list(map(str.strip, str(word).split("+"))), attributes)


def _mix(context: FigureContext, times: int = 1) -> Mix:
    model = context.encoders[0]
    if model.name == "flf-faces" and not context.workspace.chosen:
        context.remarks.append("flf-faces decodes small, blurred faces: try --model flf-portraits-3.")
    return Mix(model, CodesView.of(model, tuple(photo for _, photo in context.photos(model, times))))
