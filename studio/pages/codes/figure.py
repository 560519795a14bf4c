"""The codes page in print."""

from studio.pages.codes.controller import CodesController
from studio.pages.codes.mix import Mix
from studio.pages.codes.view import CODES, CodesView, letter
from studio.printing.figure import PrintFigure, inches
from studio.printing.picture_grid import INPUT, SECOND_INPUT, Cell, picture_grid

_LINES = 3  # of a caption under a picture


def draw(controller: CodesController, view: CodesView, width: str | float | None) -> PrintFigure:
    mix = Mix(controller.model, view)
    if view.showing == "grid":
        return draw_grid(mix, inches(width or "single"))
    decoded, recipe = mix.decoded(), mix.recipe()
    inputs, changes = dict.fromkeys([*view.donors, *[view.towards] * bool(view.amount)]), mix.changes()
    images = [mix.images[index] for index in inputs]
    row = [Cell(image.preview() if view.with_photo else image.seen, frame=INPUT) for image in images]
    row.append(Cell(decoded, "\n".join(f"{code}: {recipe[code]}" for code in CODES)))
    titles = [*map(letter, inputs), "Decoded mix"]
    listed = "\n".join(changes if len(changes) <= _LINES else [*changes[: _LINES - 1], "and more"])
    if view.with_photo:
        row.append(Cell(mix.on_photo(), listed))
        titles.append(f"Change on photo {letter(view.donors[2])}")
    elif changes:
        row[-1] = Cell(decoded, ", ".join(f"{code}: {recipe[code]}" for code in "dl") + f"\n{listed}")
    sources = "; ".join(f"{code} from {words}" for code, words in recipe.items())
    caption = f"A mix decoded by {mix.model.name} at {len(decoded)} pixels: {sources}."
    caption += f" {'; '.join(changes)}." * bool(changes)
    caption += " On the photo, the fine detail is the photo's own." * view.with_photo
    return picture_grid(inches(width or "double"), [row], titles, gaps={len(inputs) - 1}).with_caption(
        caption, s=dict(zip(mix.model.attributes, mix.codes()["s"].tolist(), strict=True))
    )


def draw_grid(mix: Mix, width: float, on_photo: bool = False) -> PrintFigure:
    top, side = ([mix.images[index] for index in axis] for axis in mix.view.axes)
    donors = [Cell(image.preview() if on_photo else image.seen, frame=SECOND_INPUT) for image in top]
    rows: list[list[Cell | None]] = [[None, *donors]]
    rows += [[Cell(seen, frame=INPUT), *map(Cell, decoded)] for seen, *decoded in mix.grid(on_photo)]
    figure = picture_grid(
        width, rows, [(1, len(top), "d from")], gaps={0}, row_gaps={0}, side_label="s and l from"
    )
    return figure.with_caption(
        f"{made_by(mix, on_photo)}, with d from the image above and s and l from the image at the left.",
        top=[image.name for image in top],
        side=[image.name for image in side],
    )


def made_by(mix: Mix, on_photo: bool) -> str:
    return f"{'Photos edited' if on_photo else 'Decoded'} by {mix.model.name}"
