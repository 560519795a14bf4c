"""Warped faces: every appearance with every geometry, and the swap page's two results."""

from studio.explore.portrait import Portrait
from studio.explore.swap_view import SwapView
from studio.faces.shape import REGIONS
from studio.figures.brief import Brief
from studio.figures.picture_grid import GIVEN, OTHER, Cell, picture_grid
from studio.figures.printed import Printed


def swap_matrix(brief: Brief) -> Printed:
    faces = [photo.portrait for _, photo in brief.photos()]
    amount = brief.options["amount"]
    previews = [[SwapView(own, donor, amount).preview() for donor in faces] for own in faces]
    rows: list[list[Cell | None]] = [[None, *(_given(face, OTHER) for face in faces)]]
    rows += [
        [_given(own, GIVEN), *(Cell(each.picture) for each in row)]
        for own, row in zip(faces, previews, strict=True)
    ]
    figure = picture_grid(
        brief.width, rows, [(1, len(faces), "Geometry from")], gaps={0}, row_gaps={0}, down="Appearance from"
    )
    return figure.described(
        f"Each row's photo, warped to the landmarks of each column's face (amount {amount:g}).",
        images=[face.whole.name for face in faces],
        phi=[[each.phi_before for each in row] for row in previews],
    )


def swap_page(view: SwapView, width: float) -> Printed:
    previews = {"A": view.preview(), "B": view.reversed().preview()}
    made = [
        Cell(each.picture, f"\u03c6 {each.phi_before:.3f} \u2192 {each.phi_after:.3f}")
        for each in previews.values()
    ]
    taken = "geometry" if len(view.regions) == len(REGIONS) else ", ".join(view.regions) or "nothing"
    share = f"{view.amount:.0%} of " * (view.amount != 1)
    titles = ["A", f"A's appearance,\n{share}B's {taken}", f"B's appearance,\n{share}A's {taken}", "B"]
    row = [_given(view.appearance, GIVEN), *made, _given(view.geometry, OTHER)]
    return picture_grid(
        width, [row], [(at, at, title) for at, title in enumerate(titles)], gaps={0, 2}
    ).described(
        f"Each face warped to the other's {', '.join(view.regions) or 'nothing'} (amount {view.amount:g}). "
        "\u03c6 is the distance in shape to the other face, before and after.",
        **{
            name: {"phi": [each.phi_before, each.phi_after], **each.similarity}
            for name, each in previews.items()
        },
    )


def _given(face: Portrait, frame: str) -> Cell:
    return Cell(face.small.image[face.window], frame=frame)
