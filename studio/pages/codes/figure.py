"""The codes page in print."""

from studio.pages.codes.controller import CodesController
from studio.pages.codes.mix import Mix
from studio.pages.codes.view import CODES, CodesView, letter
from studio.printing.figure import PrintFigure, inches
from studio.printing.picture_grid import INPUT, SECOND_INPUT, Cell, picture_grid


def draw(controller: CodesController, view: CodesView, width: str | float | None) -> PrintFigure:
    mix = Mix(controller.model, view)
    if view.showing == "grid":
        return draw_grid(mix, inches(width or "single"))
    decoded, recipe = mix.decoded(), mix.recipe()
    inputs = dict.fromkeys([*view.donors, *[view.towards] * bool(view.amount)])
    row = [Cell(mix.images[index].seen, frame=INPUT) for index in inputs]
    row.append(Cell(decoded, "\n".join(f"{code}: {recipe[code]}" for code in CODES)))
    titles = [*map(letter, inputs), "Decoded mix"]
    if view.with_photo:
        row.append(Cell(mix.on_photo(decoded), "not the decoder's\nown output"))
        titles.append(f"Change on photo {letter(view.donors[2])}")
    sources = "; ".join(f"{code} from {words}" for code, words in recipe.items())
    return picture_grid(inches(width or "double"), [row], titles, gaps={len(inputs) - 1}).with_caption(
        f"A mix decoded by {mix.model.name} at {len(decoded)} pixels: {sources}.",
        s=dict(zip(mix.model.attributes, mix.codes()["s"].tolist(), strict=True)),
    )


def draw_grid(mix: Mix, width: float) -> PrintFigure:
    top, side = ([mix.images[index] for index in axis] for axis in mix.view.axes)
    rows: list[list[Cell | None]] = [[None, *(Cell(image.seen, frame=SECOND_INPUT) for image in top)]]
    rows += [[Cell(seen, frame=INPUT), *map(Cell, decoded)] for seen, *decoded in mix.grid()]
    figure = picture_grid(
        width, rows, [(1, len(top), "d from")], gaps={0}, row_gaps={0}, side_label="s and l from"
    )
    return figure.with_caption(
        f"Decoded by {mix.model.name}, with d from the image above and s and l from the image at the left.",
        top=[image.name for image in top],
        side=[image.name for image in side],
    )
