"""The swap page in print."""

from studio.faces.shape import REGIONS
from studio.pages.swap.controller import SwapController
from studio.pages.swap.preview import preview
from studio.pages.swap.view import SwapView
from studio.printing.figure import PrintFigure, inches
from studio.printing.picture_grid import INPUT, SECOND_INPUT, Cell, picture_grid


def draw(controller: SwapController, view: SwapView, width: str | float | None) -> PrintFigure:
    previews = {"A": preview(view, controller.model), "B": preview(view.reversed(), controller.model)}
    row = [
        Cell(view.appearance.portrait.picture, frame=INPUT),
        *(Cell(p.picture, f"\u03c6 {p.phi_before:.3f} \u2192 {p.phi_after:.3f}") for p in previews.values()),
        Cell(view.geometry.portrait.picture, frame=SECOND_INPUT),
    ]
    regions = ", ".join(view.regions) or "nothing"
    taken = "geometry" if len(view.regions) == len(REGIONS) else regions
    share = f"{view.amount:.0%} of " * (view.amount != 1)
    titles = ["A", f"A's appearance,\n{share}B's {taken}", f"B's appearance,\n{share}A's {taken}", "B"]
    return picture_grid(inches(width or "double"), [row], titles, gaps={0, 2}).with_caption(
        f"Each face warped to the other's {regions} (amount {view.amount:g}). "
        "\u03c6 is the distance in shape to the other face, before and after.",
        **{name: {"phi": [p.phi_before, p.phi_after], **p.similarity} for name, p in previews.items()},
    )
