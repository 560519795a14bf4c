"""The models and the collection that pages, widgets and figures share."""

import threading
from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import torch

from studio.data.collection import Collection
from studio.data.opening import CollectionSource, open_collection
from studio.errors import StudioError
from studio.explore.explorer import Explorer
from studio.explore.saved_view import SavedView
from studio.explore.sources import (
    Source,
    changes,
    collection_source,
    collection_to_open,
    matched,
    model_source,
    models_to_open,
)
from studio.models.catalogue import models_suiting
from studio.models.opening import open_encoders
from studio.progress import Progress, silent


class Workspace:
    """A place counts the rows of the whole collection, so it means one image under every model."""

    def __init__(
        self, models: Any = None, data: CollectionSource = None, device: str | torch.device | None = None
    ) -> None:
        """`models` are as for `evaluate`, or explorers. By default, the shipped ones that suit the data."""
        listed = models if isinstance(models, list | tuple) else [models]
        ready = {place: each for place, each in enumerate(listed) if isinstance(each, Explorer)}
        if ready and data is None:
            data = next(iter(ready.values()))._whole
        self.collection: Collection = open_collection(data)
        self.chosen = bool(models)
        if ready:
            models = [each._encoder if isinstance(each, Explorer) else each for each in listed]
        self.encoders = open_encoders(models or models_suiting(self.collection), device)
        self.device = device
        self._explorers = {place: each for place, each in ready.items() if each._whole is self.collection}
        self._locks = [threading.Lock() for _ in self.encoders]

    @classmethod
    def of_view(
        cls, view: SavedView, models: Any = None, data: CollectionSource = None, device: Any = None
    ) -> "Workspace":
        collection = collection_to_open(view.collection, data)
        try:
            return cls(models_to_open(view.models, models), collection, device)
        except StudioError as error:
            if models:
                raise
            raise StudioError(
                f"The view's model cannot be opened, so name it with --model. {error}"
            ) from None

    @property
    def names(self) -> list[str]:
        return [encoder.name for encoder in self.encoders]

    def explorer(self, model: int = 0, progress: Progress = silent) -> Explorer:
        with self._locks[model]:
            if model not in self._explorers:
                self._explorers[model] = Explorer(self.encoders[model], self.collection, progress=progress)
            return self._explorers[model]

    def opened(self, model: int) -> Explorer | None:
        return self._explorers.get(model)

    @cached_property
    def ids(self) -> pd.Index:
        return pd.Index(self.collection.table["id"])

    def places(self, ids: Iterable[str]) -> np.ndarray:
        """Of those of `ids` that the collection has."""
        places = self.ids.get_indexer(list(ids))
        return places[places >= 0]

    @cached_property
    def source(self) -> Source:
        return collection_source(self.collection)

    def sources(self, models: Iterable[int]) -> tuple[Source, ...]:
        return tuple(model_source(self.encoders[model]) for model in models)

    def matched(self, view: SavedView) -> tuple[list[int], list[str]]:
        """Which of these models stands for each of the view's, and what has changed since it was saved."""
        models, news = matched(view.models, self.sources(range(len(self.encoders))))
        return models, news + changes([view.collection], [view.collection and self.source])
