"""FLF's Figure 3, and the codes page."""

from studio.errors import StudioError
from studio.explore.coded_image import CodedImage
from studio.explore.codes_view import CODES, CodesView, letter
from studio.figures.brief import Brief
from studio.figures.picture_grid import GIVEN, OTHER, Cell, picture_grid
from studio.figures.printed import Printed


def swap_grid(brief: Brief) -> Printed:
    images = tuple(CodedImage.of(brief.decoder, photo) for _, photo in brief.photos(brief.decoder))
    return _grid(CodesView(brief.decoder, images), brief.width)


def codes_page(view: CodesView, width: float) -> Printed:
    if view.showing == "grid":
        return _grid(view, width)
    mix, recipe = view.mix(), view.recipe()
    givers = dict.fromkeys([*view.donors, *[view.towards] * bool(view.amount)])
    row = [Cell(view.images[place].seen, frame=GIVEN) for place in givers]
    row.append(Cell(mix, "\n".join(f"{code}: {recipe[code]}" for code in CODES)))
    titles = [*map(letter, givers), "Decoded mix"]
    if view.with_photo:
        row.append(Cell(view.on_photo(mix), "not the decoder's\nown output"))
        titles.append(f"Change on photo {letter(view.donors[2])}")
    headings = [(at, at, title) for at, title in enumerate(titles)]
    sources = "; ".join(f"{code} from {words}" for code, words in recipe.items())
    return picture_grid(width, [row], headings, gaps={len(givers) - 1}).described(
        f"A mix decoded by {view.model.name} at {len(mix)} pixels: {sources}.",
        s=dict(zip(view.model.attributes, view.codes()["s"].tolist(), strict=True)),
    )


def _grid(view: CodesView, width: float) -> Printed:
    top, side = view.axes
    if not (top and side):
        raise StudioError("The grid is empty: choose images for its top and its side.")
    rows: list[list[Cell | None]] = [[None, *(Cell(view.images[place].seen, frame=OTHER) for place in top)]]
    for place, decoded in zip(side, view.grid(top, side), strict=True):
        rows.append([Cell(view.images[place].seen, frame=GIVEN), *map(Cell, decoded)])
    figure = picture_grid(width, rows, [(1, len(top), "d from")], gaps={0}, row_gaps={0}, down="s and l from")
    return figure.described(
        f"Decoded by {view.model.name}, with d from the image above and s and l from the image at the left.",
        top=[view.images[place].name for place in top],
        side=[view.images[place].name for place in side],
    )
