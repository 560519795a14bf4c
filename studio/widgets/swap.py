"""The swap widget."""

from typing import Any

from studio.faces.face import Face
from studio.faces.swap import MAX_AMOUNT, MIN_AMOUNT
from studio.pages.swap.controller import SwapController
from studio.pages.swap.preview import swapped
from studio.pages.swap.view import SETTINGS, SLOTS, SwapView
from studio.widgets.base import Amount, Anything, PageWidget, script_of


class Swap(PageWidget):
    """Two faces, each with the other's geometry. `model`, a DAG model, scores the results.

    `appearance` and `geometry` are faces; set them to a photo, or to an id of the collection.
    """

    _page, _esm = "swap", script_of("swap")
    _controller: SwapController

    appearance = Anything()
    geometry = Anything()
    amount = Amount(1.0, min=MIN_AMOUNT, max=MAX_AMOUNT)
    regions = Anything()
    overlays = Anything()

    @property
    def result(self) -> Face:
        """The whole photo of `appearance`, with the shape of `geometry`."""
        return swapped(self._view, self.appearance, self.geometry)

    def _values(self, view: SwapView) -> dict[str, Any]:
        return {slot: getattr(view, slot).content for slot in SLOTS} | {n: getattr(view, n) for n in SETTINGS}

    def _with_trait(self, view: SwapView, name: str, value: Any) -> Any:
        if name in SLOTS:
            return self._controller.set_photo(view, name, self._controller.photo_named(value))
        return self._controller.set(view, name, value)
