"""The codes page in print."""

from collections.abc import Sequence

from studio.errors import StudioError
from studio.pages.codes.controller import CodesController
from studio.pages.codes.dimensions import SAMPLE, Component, Dimension, traversal
from studio.pages.codes.framing import explained
from studio.pages.codes.leaks_figure import draw_leaks
from studio.pages.codes.mix import Mix
from studio.pages.codes.panels import STEPS
from studio.pages.codes.view import CodesView, letter
from studio.printing.figure import PrintFigure, inches
from studio.printing.picture_grid import INPUT, SECOND_INPUT, Cell, picture_grid

_LINES = 8  # under a picture. The figure's caption names every change.


def draw(controller: CodesController, view: CodesView, width: str | float | None) -> PrintFigure:
    mix = Mix(controller.model, view)
    if view.showing == "grid":
        return draw_grid(mix, inches(width or "single"))
    # Without probes, that tab's view gives the mix, so that a stored one still opens.
    if view.showing == "leaks" and (leaks := draw_leaks(mix.model, inches(width or "single"))):
        return leaks
    if view.showing == "traversals":
        among = f"up to {SAMPLE} images of {controller.workspace.collection.name}"
        return draw_traversals([mix], controller.dimensions, among, STEPS, inches(width or "single"))
    decoded, recipe = mix.decoded(), mix.recipe()
    inputs, changes = dict.fromkeys([*view.donors, *[view.towards] * bool(view.amount)]), mix.changes()
    images = [mix.images[index] for index in inputs]
    row = [Cell(image.preview() if view.with_photo else image.seen, frame=INPUT) for image in images]
    row.append(Cell(decoded, "\n".join(f"{code}: {recipe[code]}" for code in mix.names)))
    titles = [*map(letter, inputs), "Decoded mix"]
    named = mix.taken_from_others() * view.with_photo + changes
    listed = "\n".join(
        named if len(named) <= _LINES else [*named[: _LINES - 1], f"and {len(named) - _LINES + 1} more"]
    )
    remarks: list[str] = []
    if view.with_photo:
        _, edited, remarks = mix.decoded_and_on_photo()
        row.append(Cell(edited, (listed + "\n(not all carried over)" * bool(remarks)).strip()))
        titles.append(f"Change on photo {letter(view.donors[2])}")
    elif changes and mix.has_dsl:
        row[-1] = Cell(decoded, ", ".join(f"{code}: {recipe[code]}" for code in "dl") + f"\n{listed}")
    sources = "; ".join(f"{code} from {words}" for code, words in recipe.items())
    caption = f"A mix decoded by {mix.model.name} at {len(decoded)} pixels: {sources}."
    caption += f" {'; '.join(changes)}." * bool(changes)
    caption += explained(each.blank for each in images)
    caption += " On the photo, the fine detail is the photo's own." * view.with_photo
    caption += "".join(f" {each}" for each in remarks)
    return picture_grid(inches(width or "double"), [row], titles, gaps={len(inputs) - 1}).with_caption(
        caption, **_numbers(mix)
    )


def _numbers(mix: Mix) -> dict[str, dict]:
    if mix.has_dsl:
        return {"s": dict(zip(mix.model.attributes, mix.codes()["s"].tolist(), strict=True))}
    return {"codes": {name: code.tolist() for name, code in mix.codes().items()}}


def draw_traversals(
    mixes: list[Mix], dimensions: Sequence[Dimension | Component], among: str, steps: int, width: float
) -> PrintFigure:
    """A row for each dimension of each mix. They were found `among` these images."""
    model, count = mixes[0].model, len(dimensions)
    if not dimensions:
        raise StudioError(f"No dimension of {model.name} varies in these images: give more, with --data.")
    rows = [
        [Cell(mix.decoded(), frame=INPUT), *map(Cell, mix.framed(traversal(model, mix.codes(), each, steps)))]
        for mix in mixes
        for each in dimensions
    ]
    headings = [(0, 0, "Start"), (1, steps, "low \u2192 high")]
    labels, between = [each.name for each in dimensions] * len(mixes), range(count - 1, len(rows), count)
    moved, order = "one dimension", "The dimension that varies most comes first."
    if isinstance(dimensions[0], Component):
        moved, order = "one principal component of a code", "Beside it is its share of that code's variance."
    return picture_grid(width, rows, headings, labels, {0}, between).with_caption(
        f"Decoded by {model.name}, with {moved} moved from its 1st to its 99th percentile among "
        f"{among}. {order}" + explained(mix.donor(mix.names[-1]).blank for mix in mixes),
        dimensions=[each.facts for each in dimensions],
    )


def draw_grid(mix: Mix, width: float, on_photo: bool = False) -> PrintFigure:
    top, side = ([mix.images[index] for index in axis] for axis in mix.view.axes)
    donors = [Cell(image.preview() if on_photo else image.seen, frame=INPUT) for image in top]
    rows: list[list[Cell | None]] = [[None, *donors]]
    rows += [[Cell(seen, frame=SECOND_INPUT), *map(Cell, decoded)] for seen, *decoded in mix.grid(on_photo)]
    first, rest = mix.grid_words
    figure = picture_grid(
        width, rows, [(1, len(top), f"{first} from")], gaps={0}, row_gaps={0}, side_label=f"{rest} from"
    )
    return figure.with_caption(
        f"{made_by(mix, on_photo)}, with {first} from the image above and {rest} from the image at the left."
        + mix.about_blanks * (not on_photo),
        top=[image.name for image in top],
        side=[image.name for image in side],
    )


def made_by(mix: Mix, on_photo: bool) -> str:
    return f"{'Photos edited' if on_photo else 'Decoded'} by {mix.model.name}"
