"""The codes widget."""

from typing import Any

import numpy as np
import traitlets

from studio.errors import StudioError
from studio.pages.codes.controller import CodesController
from studio.pages.codes.mix import Mix
from studio.pages.codes.view import CODES, CodesView, code_order
from studio.widgets.base import Amount, Anything, PageWidget, photos_of, script_of

_DONORS = [f"{code}_from" for code in CODES]
_SETTINGS = ("blended", "towards", "zeroed", "with_photo", "showing", "amount")


class Codes(PageWidget):
    """A mix of FLF's d, s and l from some images.

    Set `images` to photos, or to ids of the collection; `d_from`, `s_from`, `l_from` and `towards` count them
    from 0. `attributes` holds s by name, and setting it changes only those that are named. The code
    `blended` moves `amount` of the way to that of the image `towards`.

    For another model with a decoder, `d_from`, `s_from` and `l_from` give its first three codes, and
    `attributes` moves its most active dimensions by standard deviations, as in `{"z 3": 1.5}`.
    """

    _page, _esm = "codes", script_of("codes")
    _controller: CodesController

    images = Anything()
    d_from = traitlets.Int(min=0)
    s_from = traitlets.Int(min=0)
    l_from = traitlets.Int(min=0)
    attributes = traitlets.Dict()
    blended = traitlets.Unicode("d")
    towards = traitlets.Int(min=0)
    amount = Amount(min=0, max=1)
    zeroed = Anything()
    with_photo = traitlets.Bool()
    showing = traitlets.CaselessStrEnum(["mix", "grid", "leaks", "traversals"], "mix")

    @property
    def result(self) -> np.ndarray:
        """The decoded mix: `(H, W, 3)` `uint8`."""
        return Mix(self._controller.model, self._view).decoded()

    @property
    def edited(self) -> np.ndarray:
        """The photo that gives l, at its full size and with the mix's change: `(H, W, 3)` `uint8`."""
        return Mix(self._controller.model, self._view).on_photo()

    def reset_attributes(self) -> None:
        """Put every slider back where the model has it."""
        self._view = self._controller.reset_attributes(self._view)
        self._show_view()

    def _values(self, view: CodesView) -> dict[str, Any]:
        return {
            "images": tuple(photo.content for photo in view.images),
            **dict(zip(_DONORS, view.donors, strict=False)),
            "attributes": self._controller.sliders(view),
            **{name: getattr(view, name) for name in _SETTINGS},
        }

    def _with_trait(self, view: CodesView, name: str, value: Any) -> CodesView:
        controller = self._controller
        if name == "images":
            return controller.set_images(view, photos_of(value, view.images, controller.photo_named))
        if name == "attributes":
            return controller.set_attributes(view, value)
        if name in (*_DONORS, "towards") and value >= len(view.images):
            raise StudioError(f"{name} = {value} names no image: give 0 to {len(view.images) - 1}.")
        codes = code_order(controller.model)
        if name == "blended" and value.lower() not in map(str.lower, codes):
            raise traitlets.TraitError(f"blended cannot be {value!r}: choose from {', '.join(codes)}.")
        if name in _DONORS:
            return controller.with_donor(view, codes[_DONORS.index(name)], value)
        return controller.set(view, name, value)
