"""What the swap and codes pages share: one model, and sample images to pick from."""

from functools import cached_property
from pathlib import Path
from typing import Any

from studio.errors import StudioError
from studio.faces.photo import load_photo
from studio.faces.resample import rescale
from studio.markup import source_of
from studio.models.encoder import Encoder
from studio.pages.controller import OUT_OF_DATE, Controller, Json, Upload, View, request
from studio.progress import silent
from studio.workspace.photo import Photo
from studio.workspace.samples import Samples, member_photo, preprocessing_of, samples_for
from studio.workspace.saved_view import SavedView
from studio.workspace.sources import model_source, samples_source

_THUMBNAIL = 96


class SampleController(Controller[View]):
    @cached_property
    def model(self) -> Encoder:
        return self.workspace.encoder(self.model_key)

    @property
    def decoder(self) -> Encoder | None:
        """The model whose input the page's photos must suit, or None if they are faces to warp."""
        return None

    @property
    def finds_faces(self) -> bool:
        return preprocessing_of(self.decoder, self.workspace.collection).finds_faces

    @property
    def fast_landmarks(self) -> bool:
        """Whether uploads get the fast landmark model. A widget's get what `load_face` would give them."""
        return not self.in_notebook

    @cached_property
    def samples(self) -> Samples:
        collection = self.workspace.collection
        try:
            if self.strict or self.decoder or collection.origin.align != "resize":
                return samples_for(self.decoder, collection, self.progress or silent)
        except StudioError:
            if self.strict:
                raise
        return samples_for(self.decoder)

    def saved_with(self, settings: Json, photos: tuple[Photo, ...]) -> SavedView:
        """It names the collection too, so that it reopens with the same samples to pick from."""
        collection = self.workspace.collection
        source = None if self.samples.built_in else samples_source(collection)
        return SavedView(self.name, settings, (model_source(self.model),), source, photos)

    @request
    def sample_thumbnails(self) -> Json:
        pictures = map(load_photo, self.samples.thumbnails)
        images = [source_of(rescale(each, _THUMBNAIL / max(each.shape))[0]) for each in pictures]
        return {"images": images, "credit": self.samples.credit}

    def photo_from(self, source: Photo | Upload | Json) -> Photo:
        """From an upload, `{"sample": number}`, or another page's `{"subject": ..., "model": number}`."""
        match source:
            case Upload(name, path):
                return Photo.of(path, self.finds_faces, name, self.fast_landmarks)
            case {"sample": int(number)}:
                return self.samples.openers[number]()
            case {"subject": int(index), "model": int(model)}:
                self.workspace.encoded(model).check_unchanged(index)
                return member_photo(self.workspace.collection, index, self.decoder)
            case (Photo() as photo) | {"subject": Photo() as photo}:
                return Photo.of(photo, self.finds_faces)
        raise StudioError(OUT_OF_DATE)

    def photo_named(self, value: Any) -> Photo:
        """From a value in Python: an id of the collection, or anything that `load_face` takes."""
        if isinstance(value, str) and value in self.workspace.ids and not Path(value).expanduser().is_file():
            return member_photo(self.workspace.collection, self.workspace.indices([value])[0], self.decoder)
        return Photo.of(value, self.finds_faces)
