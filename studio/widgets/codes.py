"""The codes widget."""

from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np
import traitlets

from studio.data.opening import CollectionSource, open_collection
from studio.errors import StudioError
from studio.explore.codes_view import CODES, HIGHEST, LOWEST, MAX_IMAGES, CodesView
from studio.explore.samples import samples_for
from studio.models.model import as_many
from studio.models.opening import open_encoder
from studio.web import bundle
from studio.web.codes_page import CodesPage
from studio.widgets.base import PageWidget, keep_beside_notebook, progress_bar
from studio.widgets.subjects import photo_of
from studio.widgets.traits import Amount, Anything, among

_DONORS = {f"{code}_from": code for code in CODES}


class Codes(PageWidget):
    """A mix of FLF's d, s and l from some images.

    Set `images` to photos, or to ids of the collection; `d_from`, `s_from`, `l_from` and `towards` count them
    from 0. `attributes` holds s by name, and setting it changes only those that are named. The code
    `blended` moves `amount` of the way to that of the image `towards`.
    """

    _esm = bundle.script("samples", "codes", "notebook")
    _page: CodesPage

    images = Anything()
    d_from = traitlets.Int(min=0)
    s_from = traitlets.Int(min=0)
    l_from = traitlets.Int(min=0)
    attributes = traitlets.Dict()
    blended = traitlets.CaselessStrEnum(CODES, "d")
    towards = traitlets.Int(min=0)
    amount = Amount(min=0, max=1)
    zeroed = Anything()
    with_photo = traitlets.Bool()
    showing = traitlets.CaselessStrEnum(["mix", "grid", "leaks"], "mix")

    def __init__(
        self, model: Any = None, collection: CollectionSource = None, *, device: Any = None, **traits: Any
    ) -> None:
        self._collection = open_collection(collection)
        default = "flf-faces" if self._collection.origin.align == "face" else "flf-digits"
        loaded: Any = open_encoder(model or default, device)
        if not loaded.decodes:
            raise StudioError(f"{loaded.name} has no decoder: use an FLF model, such as flf-faces.")
        with progress_bar() as progress:
            samples = samples_for(loaded, self._collection, progress)
        self._begin(
            CodesPage(loaded, samples, keep_beside_notebook), CodesView.first(loaded, samples), traits
        )

    @property
    def result(self) -> np.ndarray:
        """The decoded mix: `(H, W, 3)` `uint8`."""
        return self._view.mix()

    def _values(self, view: CodesView) -> dict[str, Any]:
        return {
            "images": tuple(image.source.content for image in view.images),
            **dict(zip(_DONORS, view.donors, strict=True)),
            "attributes": dict(zip(view.model.attributes, view.attributes.tolist(), strict=True)),
            **{
                name: getattr(view, name)
                for name in ("blended", "towards", "zeroed", "with_photo", "showing")
            },
            "amount": float(view.amount),
        }

    def _with(self, name: str, value: Any) -> CodesView:
        view: CodesView = self._view
        if name == "images":
            return self._with_images([] if value is None else list(as_many(value)))
        if name == "attributes":
            return self._with_attributes(value)
        if name in (*_DONORS, "towards") and value >= len(view.images):
            raise StudioError(f"{name} = {value} names no image: give 0 to {len(view.images) - 1}.")
        if name in _DONORS:
            return replace(view.taking(_DONORS[name], value), s=None if name == "s_from" else view.s)
        return super()._with(name, among(name, value, CODES) if name == "zeroed" else value)

    def _with_images(self, sources: list[Any]) -> CodesView:
        if not 1 <= len(sources) <= MAX_IMAGES:
            raise StudioError(
                f"There is room for 1 to {MAX_IMAGES} images: give that many, not {len(sources)}."
            )
        view, known = self._view, {id(image.source.content): image for image in self._view.images}
        images = [
            known.get(id(each)) or self._page.coded(photo_of(each, self._collection, view.model))
            for each in sources
        ]
        *donors, towards = (min(place, len(images) - 1) for place in (*view.donors, view.towards))
        return replace(
            view, images=tuple(images), donors=tuple(donors), towards=towards, s=None, top=None, side=None
        )

    def _with_attributes(self, values: dict[str, Any]) -> CodesView:
        view: CodesView = self._view
        names, before = view.model.attributes, view.attributes.tolist()
        moved = {}
        for name, value in zip(among("An attribute", values, names), values.values(), strict=True):
            if not (isinstance(value, Real) and LOWEST <= float(value) <= HIGHEST):
                raise StudioError(f"{name} = {value!r} is not allowed: give {LOWEST:g} to {HIGHEST:g}.")
            if value != before[names.index(name)]:
                moved[names.index(name)] = float(value)
        for place, value in moved.items():
            view = view.setting(place, value)
        # A category's other values have made room, but not those that were named too.
        return replace(
            view, s=tuple(moved.get(place, old) for place, old in enumerate(view.attributes.tolist()))
        )
