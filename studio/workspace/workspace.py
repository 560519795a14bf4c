"""The models, the collection and the photos that pages, widgets and figures share."""

import threading
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cached_property
from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd

from studio.data.collection import Collection
from studio.data.opening import CollectionSource, open_collection
from studio.data.prepared import read_manifest
from studio.errors import StudioError
from studio.explore.encoded import EncodedCollection, Probe
from studio.models.catalogue import Description, describe, is_foreign, read_config, shipped_models
from studio.models.encoder import Encoder
from studio.progress import Progress, silent
from studio.workspace.jobs import Jobs
from studio.workspace.photo import Photo, PhotoStore
from studio.workspace.samples import is_gallery
from studio.workspace.saved_view import SavedView
from studio.workspace.sources import (
    Source,
    changes,
    closest_models,
    collection_source,
    collection_to_open,
    model_source,
    models_to_open,
)

Subject = int | Photo  # an image of the collection by its index, or a new photo
# These are released, and in this order. A model that ships later is used only where it is named.
DEFAULT_MODELS = ("dag-faces", "flf-digits", "flf-faces", "flf-lighting")
APP_MODELS = ("dag-portraits", *DEFAULT_MODELS)  # The app's pages start with the newer one.


class Workspace:
    """Models are loaded when first used, so a page that needs none can start without torch."""

    def __init__(
        self,
        models: Any = None,
        data: CollectionSource = None,
        device: Any = None,
        shipped: tuple[str, ...] = DEFAULT_MODELS,
    ) -> None:
        """`models` are as for `evaluate`, or explorers. By default, those of `shipped` that suit the data."""
        listed = list(models) if isinstance(models, list | tuple) else [models]
        ready: dict[int, EncodedCollection] = {}
        for number, each in enumerate(listed):
            if isinstance(encoded := getattr(each, "encoded", None), EncodedCollection):
                ready[number], listed[number] = encoded, encoded.encoder
                data = encoded.whole if data is None else data
        self.collection, self.device, self.chosen = open_collection(data), device, bool(models)
        self.photos, self.jobs, self.shipped = PhotoStore(), Jobs(), shipped
        self._models = models if isinstance(models, Mapping) else listed
        self._encoded = {number: each for number, each in ready.items() if each.whole is self.collection}
        self._locks: dict[int, threading.Lock] = defaultdict(threading.Lock)

    @classmethod
    def of_view(
        cls, view: SavedView, models: Any = None, data: CollectionSource = None, device: Any = None
    ) -> "Workspace":
        """With the view's own models and collection, unless others are given."""
        collection = collection_to_open(view.collection, data)
        if models:
            return cls(models, collection, device)
        try:
            return cls(
                _open(models_to_open(view.models), device) if view.models else None, collection, device
            )
        except StudioError as error:
            raise StudioError(
                f"The view's model cannot be opened, so name it with --model. {error}"
            ) from None

    def with_models(self, models: list[Any]) -> "Workspace":
        """The same collection and photos under other models. Those of its own need no second encoding."""
        encoded = {
            self.encoders[number]: SimpleNamespace(encoded=each) for number, each in self._encoded.items()
        }
        other = Workspace([encoded.get(each, each) for each in models], self.collection, self.device)
        other.photos = self.photos
        return other

    @cached_property
    def encoders(self) -> list[Encoder]:
        if not (models := self._models if self.chosen else models_taking(self.collection, self.shipped)):
            raise StudioError(
                f"No shipped model takes {self.collection.name} as it was prepared: name one with --model."
            )
        return [each.matched_to(self.collection) for each in _open(models, self.device)]

    @property
    def is_default(self) -> bool:
        """Whether it is the gallery under the default models, which is quick to encode."""
        return not self.chosen and is_gallery(self.collection)

    @property
    def names(self) -> list[str]:
        return [encoder.name for encoder in self.encoders]

    def descriptions(self) -> list[tuple[str, Description | None]]:
        """The name of each chosen model, and what it can do. Our checkpoints are not loaded for this."""
        if isinstance(self._models, list) and all(
            isinstance(each, str) and not is_foreign(each) for each in self._models
        ):
            return [(each, describe(each)) for each in self._models]
        return [
            (
                each.name,
                Description(each.code_names(), each.decodes, "", each.foreign) if each.takes_images else None,
            )
            for each in self.encoders
        ]

    def encoder(self, model: int | str) -> Encoder:
        """One of `encoders` by its number, or a shipped model by its name."""
        if isinstance(model, str) and not self.chosen and "encoders" in vars(self) and model in self.names:
            model = self.names.index(model)  # It is loaded already.
        return self.encoders[model] if isinstance(model, int) else _open(model, self.device)[0]

    def encoded(self, model: int = 0, progress: Progress = silent) -> EncodedCollection:
        with self._locks[model]:
            if model not in self._encoded:
                self._encoded[model] = EncodedCollection(self.encoders[model], self.collection, progress)
            return self._encoded[model]

    def probe(self, subject: Subject, model: int) -> Probe:
        """What one model's `search` takes for this image."""
        encoded = self.encoded(model)
        if not isinstance(subject, Photo):
            return encoded.row_at(subject)
        align = encoded.aligned.preprocessing
        return subject.derived(align, lambda: align(Photo.of(subject, align.finds_faces).content))

    def thumbnail(self, subject: Subject, model: int) -> np.ndarray:
        probe = self.probe(subject, model)
        return self.encoded(model).thumbnails([probe])[0] if isinstance(probe, int) else probe.thumbnail

    def name_of(self, subject: Subject) -> str:
        return subject.name if isinstance(subject, Photo) else self.ids[subject]

    @cached_property
    def ids(self) -> pd.Index:
        return pd.Index(self.collection.table["id"])

    def indices(self, ids: Iterable[str]) -> np.ndarray:
        """The index of each id. An id that the collection lacks is left out."""
        indices = self.ids.get_indexer(list(ids))
        return indices[indices >= 0]

    @cached_property
    def source(self) -> Source:
        return collection_source(self.collection)

    def sources(self, models: Iterable[int]) -> tuple[Source, ...]:
        return tuple(model_source(self.encoders[model]) for model in models)

    def match(self, view: SavedView, among: list[Encoder] | None = None) -> tuple[list[int], list[str]]:
        """The model that stands for each of the view's, and a warning for all that has changed since."""
        here = [model_source(each) for each in among or self.encoders]
        models = closest_models(view.models, here)
        warnings = changes(view.models, [here[model] for model in models])
        if not (stored := view.collection):
            return models, warnings
        if stored.checksum:
            return models, warnings + changes([stored], [self.source])
        other = stored.source != self.collection.origin.source
        return models, warnings + [
            f"The view had samples of {stored.name}; these are of {self.collection.name}."
        ] * other


def models_taking(collection: Collection, shipped: Iterable[str]) -> list[str]:
    """Those of the shipped models that take this kind of image, and its size if it is prepared."""
    origin = collection.origin
    size = read_manifest(origin.prepared)["size"] if origin.prepared else None
    inputs = {name: read_config(shipped_models()[name])["preprocessing"] for name in shipped}
    # Whole photos of faces show the head, which a public set's crops may not.
    cropped = origin.prepared or (origin.framing and not origin.framing.detect)
    aligns = [origin.align, *["head"] * (origin.align == "face" and not cropped)]
    return [name for name, each in inputs.items() if each["align"] in aligns and size in (None, each["size"])]


def _open(models: Any, device: Any) -> list[Encoder]:
    from studio.models.opening import open_encoders  # late: it imports torch

    return open_encoders(models, device)
