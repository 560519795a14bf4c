"""The swap page in print."""

from textwrap import fill
from typing import Any

from studio.faces.shape import REGIONS
from studio.pages.swap.controller import SwapController
from studio.pages.swap.preview import Preview, both_ways
from studio.pages.swap.view import SwapView
from studio.printing.captions import in_words
from studio.printing.figure import PrintFigure, inches
from studio.printing.picture_grid import INPUT, SECOND_INPUT, Cell, picture_grid

_TITLE_LETTERS = 28  # that fit above a picture


def draw(controller: SwapController, view: SwapView, width: str | float | None) -> PrintFigure:
    view = view.with_editor_closed().live()
    previews = dict(zip("AB", both_ways(view, controller.model), strict=True))
    row = [
        Cell(view.appearance.portrait.picture, frame=INPUT),
        *(Cell(each.picture, _distances(each, bool(view.keep))) for each in previews.values()),
        Cell(view.geometry.portrait.picture, frame=SECOND_INPUT),
    ]
    regions = ", ".join(view.regions) or "nothing"
    taken = view.shape_taken if len(view.regions) == len(REGIONS) else regions
    share = view.share_taken and f"{view.share_taken}of "

    def title(own: str, donor: str) -> str:
        appearance = f"{own}'s appearance,"
        if view.appearance_amount:
            appearance = f"{own} + {view.appearance_amount:.0%} {donor}'s appearance,"
        lines = [appearance, f"{share}{donor}'s {taken}"]
        return "\n".join(fill(line, _TITLE_LETTERS) for line in lines)

    titles = ["A", title("A", "B"), title("B", "A"), "B"]
    kept = f", keeping its {in_words(view.keep)}" * bool(view.keep)
    blended = f", with {view.appearance_amount:.0%} of the other's appearance" * bool(view.appearance_amount)
    measured = "The numbers are distances" if view.keep else "\u03c6 is the distance in shape"
    return picture_grid(inches(width or "double"), [row], titles, gaps={0, 2}).with_caption(
        f"Each face warped to the other's {regions} (amount {view.amount:g}){kept}{blended}. "
        f"{measured} to the other face, before and after.",
        **{name: _numbers(each, bool(view.keep)) for name, each in previews.items()},
    )


def _distances(shown: Preview, in_parts: bool) -> str:
    if not in_parts:
        return f"\u03c6 {shown.phi_before:.3f} \u2192 {shown.phi_after:.3f}"
    before, after = shown.parts
    return (
        f"own shape {before.own_shape:.3f} \u2192 {after.own_shape:.3f}\n"
        f"pose {before.pose:.0f}\u00b0 \u2192 {after.pose:.0f}\u00b0\n"
        f"expression {before.expression:.3f} \u2192 {after.expression:.3f}"
    )


def _numbers(shown: Preview, in_parts: bool) -> dict[str, Any]:
    names = ("own shape", "pose", "expression") * in_parts
    parts = dict(zip(names, zip(*shown.parts, strict=True), strict=False))
    return {"phi": [shown.phi_before, shown.phi_after], **parts, **shown.similarity}
