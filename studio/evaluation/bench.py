"""The images under test, prepared once for each preprocessing and encoded once by each model."""

import copy
from collections.abc import Callable

import numpy as np
import pandas as pd

from studio.data.collection import Collection
from studio.data.prepared import Prepared, read_manifest
from studio.data.preparing import prepare
from studio.data.preprocessing import Preprocessing
from studio.errors import StudioError
from studio.evaluation.encoders import Encoder, StoredCodes, own_model
from studio.models.model import Codes
from studio.models.similarity import unit
from studio.progress import Progress

FOREIGN_SIZE = 112  # what most published face models take


def preprocessing_for(encoder: Encoder, collection: Collection) -> Preprocessing:
    if model := own_model(encoder):
        return model._preprocessing
    size = read_manifest(collection._prepared)["size"] if collection._prepared else FOREIGN_SIZE
    return Preprocessing(collection._align, size)


class Bench:
    """`collection` keeps the images that every model can use, so that all are scored on the same."""

    def __init__(
        self,
        collection: Collection,
        encoders: list[Encoder],
        progress: Progress,
        notify: Callable[[str], None],
    ) -> None:
        self.encoders, self.progress = encoders, progress
        self._whole, self._prepared = collection, dict[Preprocessing, Prepared]()
        self._codes: dict[tuple[str, bool], Codes] = {}
        usable = np.ones(len(collection), bool)
        lacking = 0
        for encoder in encoders:
            if not isinstance(encoder, StoredCodes):
                usable &= collection.table["id"].isin(self._all(encoder).collection.table["id"]).to_numpy()
            elif collection._benchmark or (held := encoder.rows(collection.table) >= 0).sum() == 0:
                encoder.codes(collection.table)  # refuses, naming an image that the file lacks
            else:
                usable &= held
                lacking = max(lacking, (~held).sum())
        for prepared in self._prepared.values():
            notify(prepared.summary())
        if not usable.any():
            raise StudioError(f"No image of {collection.name} suits every model: evaluate them one by one.")
        if lacking:
            notify(f"Images that some model has no code for are left out for all: {(~usable).sum():,}.")
        self.collection = collection.select(usable)

    def part(self, rows: np.ndarray) -> "Bench":
        """A bench for some of these images, which need no preparing again."""
        if len(rows) == len(self.collection):
            return self
        part = copy.copy(self)
        part.collection, part._codes = self.collection.select(rows), {}
        return part

    def images(self, encoder: Encoder) -> Prepared:
        prepared = self._all(encoder)
        rows = pd.Index(prepared.collection.table["id"]).get_indexer(self.collection.table["id"])
        if (rows < 0).any():
            raise StudioError(prepared.skipped["reason"].iloc[0])
        return prepared.select(rows)

    def codes(self, encoder: Encoder, flip: bool = False) -> Codes:
        """With `flip`, the mirror image's code is added to each. A file's codes stay as they are."""
        if isinstance(encoder, StoredCodes):
            return encoder.codes(self.collection.table)
        for mirror in {False, flip}:
            if (encoder.name, mirror) not in self._codes:
                self._codes[encoder.name, mirror] = encoder.codes(self.images(encoder), mirror, self.progress)
        plain = self._codes[encoder.name, False]
        if not flip:
            return plain
        return {
            name: unit(code) + unit(self._codes[encoder.name, True][name]) for name, code in plain.items()
        }

    def _all(self, encoder: Encoder) -> Prepared:
        wanted = preprocessing_for(encoder, self._whole)
        if wanted not in self._prepared:
            self._prepared[wanted] = prepare(self._whole, wanted, progress=self.progress)
        return self._prepared[wanted]
