"""The swap widget."""

from dataclasses import replace
from typing import Any

from studio.faces.face import Face
from studio.faces.swap import MAX_AMOUNT, MIN_AMOUNT, checked_keep, checked_regions
from studio.pages.swap.controller import SwapController
from studio.pages.swap.preview import swapped
from studio.pages.swap.view import SETTINGS, SLOTS, SwapView
from studio.widgets.base import Amount, Anything, PageWidget, script_of


class Swap(PageWidget):
    """Two faces, each with the other's geometry. `model`, a DAG model, scores the results.

    `appearance` and `geometry` are faces; set them to a photo, or to an id of the collection. They have
    the landmarks as the editor leaves them. `amount`, `regions` and `keep` are as for `swap_geometry`:
    for everyday photos, give `keep=("pose", "expression")`. `appearance_amount` moves colour and texture.
    """

    _page, _esm = "swap", script_of("swap")
    _controller: SwapController

    appearance = Anything()
    geometry = Anything()
    amount = Amount(1.0, min=MIN_AMOUNT, max=MAX_AMOUNT)
    regions = Anything()
    overlays = Anything()
    keep = Anything()
    appearance_amount = Amount(0.0, min=MIN_AMOUNT, max=MAX_AMOUNT)

    @property
    def result(self) -> Face:
        """The whole photo of `appearance`, with the shape of `geometry`."""
        return swapped(self._view.live(), self.appearance, self.geometry)

    def _first_view(self) -> SwapView:
        return replace(self._controller.first_view(), keep=())  # A widget's defaults are `swap_geometry`'s.

    def _values(self, view: SwapView) -> dict[str, Any]:
        return {slot: view.photo(slot).content for slot in SLOTS} | {n: getattr(view, n) for n in SETTINGS}

    def _with_trait(self, view: SwapView, name: str, value: Any) -> Any:
        if name in SLOTS:
            return self._controller.set_photo(view, name, self._controller.photo_named(value))
        if name == "keep" or (name == "regions" and (value is None or isinstance(value, str))):
            value = checked_keep(value) if name == "keep" else checked_regions(value)
        return self._controller.set(view, name, value)
