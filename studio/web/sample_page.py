"""What the swap and codes widgets share: a model, and some images to pick from."""

from typing import TYPE_CHECKING

from studio.explore.samples import Samples
from studio.faces.photo import load_photo
from studio.faces.resample import rescale
from studio.markup import source_of
from studio.web.page import Keeper, Page, Reply

if TYPE_CHECKING:
    from studio.models.checkpoint import Checkpoint

_SIDE = 96


class SamplePage(Page):
    REQUESTS = (*Page.REQUESTS, "offer", "pick")

    def __init__(self, model: "Checkpoint", samples: Samples, keep: Keeper) -> None:
        super().__init__(keep)
        self.model, self.samples = model, samples

    def takes_faces(self, model: int) -> bool:
        return self.model.preprocessing.align == "face"

    def offer(self) -> Reply:
        pictures = map(load_photo, self.samples.thumbnails)
        images = [source_of(rescale(each, _SIDE / max(each.shape))[0]) for each in pictures]
        return {"images": images, "credit": self.samples.credit}

    def pick(self, place: int) -> Reply:
        return {"photo": self.uploads.token(self.samples.openers[place]())}
