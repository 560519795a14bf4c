"""The swap widget."""

from dataclasses import replace
from typing import Any

from studio.data.opening import CollectionSource, open_collection
from studio.errors import StudioError
from studio.explore.samples import faces_to_swap
from studio.explore.swap_view import OVERLAYS, SwapView
from studio.faces.face import Face
from studio.faces.shape import REGIONS
from studio.faces.swap import MAX_AMOUNT, MIN_AMOUNT, swap_geometry
from studio.models.opening import open_encoder
from studio.web import bundle
from studio.web.swap_page import SLOTS, SwapPage
from studio.widgets.base import PageWidget, keep_beside_notebook, progress_bar
from studio.widgets.subjects import photo_of
from studio.widgets.traits import Amount, Anything, among


class Swap(PageWidget):
    """Two faces, each with the other's geometry. `model`, a DAG model, scores the results.

    `appearance` and `geometry` are faces; set them to a photo, or to an id of the collection.
    """

    _esm = bundle.script("samples", "swap", "notebook")

    appearance = Anything()
    geometry = Anything()
    amount = Amount(1.0, min=MIN_AMOUNT, max=MAX_AMOUNT)
    regions = Anything()
    overlays = Anything()

    def __init__(
        self, model: Any = None, collection: CollectionSource = None, *, device: Any = None, **traits: Any
    ) -> None:
        loaded: Any = open_encoder(model or "dag-faces", device)
        if not (loaded.takes_images and "geometry" in loaded.code_sizes):
            raise StudioError(f"The swap widget cannot use {loaded.name}: give a DAG model, or use Codes.")
        self._collection = open_collection(collection)
        with progress_bar() as progress:
            samples = faces_to_swap(self._collection, progress)
        photos = samples.first_photos()
        view = SwapView(photos[0].portrait, photos[-1].portrait, model=loaded)
        self._begin(SwapPage(loaded, samples, keep_beside_notebook), view, traits)

    @property
    def result(self) -> Face:
        """The whole photo of `appearance`, with the shape of `geometry`."""
        return swap_geometry(self.appearance, self.geometry, self.amount, self.regions)

    def _values(self, view: SwapView) -> dict[str, Any]:
        faces = {slot: getattr(view, slot).whole for slot in SLOTS}
        return faces | {"amount": float(view.amount), "regions": view.regions, "overlays": view.overlays}

    def _with(self, name: str, value: Any) -> SwapView:
        if name in SLOTS:
            value = photo_of(value, self._collection).portrait
        elif name != "amount":
            value = among(name, value, REGIONS if name == "regions" else OVERLAYS)
        return replace(self._view, **{name: value})
