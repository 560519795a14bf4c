"""The images under test, aligned once for each preprocessing and encoded once by each model."""

import copy
from collections.abc import Callable

import numpy as np
import pandas as pd

from studio.data.aligned_set import AlignedSet
from studio.data.aligning import Preprocessing
from studio.data.collection import Collection
from studio.data.preprocess import preprocess
from studio.errors import StudioError
from studio.models.encoder import Codes, Encoder, cached_codes
from studio.models.similarity import unit
from studio.progress import Progress


class EvaluationSet:
    """`collection` keeps the images that every model can use, so that all are scored on the same ones."""

    def __init__(
        self,
        collection: Collection,
        encoders: list[Encoder],
        progress: Progress,
        notify: Callable[[str], None],
    ) -> None:
        self.progress, self._whole, self._aligned = progress, collection, dict[Preprocessing, AlignedSet]()
        self._codes: dict[tuple[str, bool], Codes] = {}
        table, usable, lacking = collection.table, np.ones(len(collection), bool), False
        for encoder in encoders:
            if encoder.takes_images:
                usable &= table["id"].isin(self._all_images(encoder).collection.table["id"]).to_numpy()
            elif collection.origin.benchmark or not (held := encoder.covers(table)).any():
                encoder.codes_of(table)  # refuses, and names an image that the file lacks
            else:
                usable, lacking = usable & held, lacking or not held.all()
        for summary in dict.fromkeys(aligned.summary() for aligned in self._aligned.values()):
            notify(summary)
        if not usable.any():
            raise StudioError(f"No image of {collection.name} suits every model: evaluate them one by one.")
        if lacking:
            notify(f"Images that some model has no code for are left out for all: {(~usable).sum():,}.")
        self.collection = collection.select(usable)

    @property
    def table(self) -> pd.DataFrame:
        return self.collection.table

    def select(self, rows: np.ndarray) -> "EvaluationSet":
        if len(rows) == len(self.collection):
            return self
        part = copy.copy(self)
        vars(part).update(collection=self.collection.select(rows), _codes={})
        return part

    def images(self, encoder: Encoder) -> AlignedSet:
        aligned = self._all_images(encoder)
        rows = pd.Index(aligned.collection.table["id"]).get_indexer(self.table["id"])
        if (rows < 0).any():
            raise StudioError(aligned.skipped["reason"].iloc[0])
        return aligned.select(rows)

    def codes(self, encoder: Encoder, flip: bool = False) -> Codes:
        """With `flip`, the mirror image's code is added to each. A file's codes stay as they are."""
        if not encoder.takes_images:
            return encoder.codes_of(self.table)
        for mirror in {False, flip}:
            if (encoder.name, mirror) not in self._codes:
                data = self.images(encoder)
                self._codes[encoder.name, mirror] = (
                    cached_codes(encoder, data, self.progress)
                    if encoder.foreign and not mirror
                    else encoder.encode(data, mirror, self.progress)
                )
        plain, other = (self._codes[encoder.name, mirror] for mirror in (False, flip))
        return {name: unit(code) + unit(other[name]) for name, code in plain.items()} if flip else plain

    def _all_images(self, encoder: Encoder) -> AlignedSet:
        if (wanted := encoder.preprocessing_for(self._whole)) not in self._aligned:
            self._aligned[wanted] = preprocess(
                self._whole, wanted, self.progress, remedy=encoder.for_other_images
            )
        return self._aligned[wanted]
