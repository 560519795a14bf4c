"""The answers to the swap widget."""

from typing import TYPE_CHECKING

from studio.explore.photo import Photo
from studio.explore.swap_view import OVERLAYS, SwapView
from studio.faces.shape import REGIONS
from studio.faces.swap import MAX_AMOUNT, MIN_AMOUNT
from studio.markup import source_of
from studio.web import swap_panels
from studio.web.page import Reply, State, written
from studio.web.sample_page import SamplePage

if TYPE_CHECKING:
    pass

SLOTS = ("appearance", "geometry")


class SwapPage(SamplePage):
    REQUESTS = (*SamplePage.REQUESTS, "show", "picture")

    def view(self, state: State) -> SwapView:
        a, b = (self.uploads[state[slot]].portrait for slot in SLOTS)
        return SwapView(a, b, state["amount"], tuple(state["regions"]), tuple(state["overlays"]), self.model)

    def state(self, view: SwapView) -> State:
        photos = {slot: self.uploads.token(Photo.showing(getattr(view, slot))) for slot in SLOTS}
        return photos | {"amount": view.amount, "regions": view.regions, "overlays": view.overlays}

    def show(self, state: State) -> Reply:
        view = self.view(state)
        faces = [view.appearance, view.geometry]
        return {
            "html": swap_panels.results(view),
            "faces": [
                {"name": face.whole.name, "image": source_of(face.small.image[face.window])} for face in faces
            ],
            "choices": {
                "regions": list(REGIONS),
                "overlays": OVERLAYS,
                "amount": [MIN_AMOUNT, MAX_AMOUNT, 0.05],
            },
        }

    def picture(self, state: State, backward: bool, suffix: str) -> Reply:
        view = self.view(state).reversed() if backward else self.view(state)
        return written(lambda folder: view.export(folder, animated=suffix == ".gif"))
