"""Which model and collection a view was made from, and whether they have changed since."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import pandas as pd

from studio.data.collection import READER_VERSION, Collection
from studio.data.digests import digests_of
from studio.data.disk_cache import key_of
from studio.data.opening import CollectionSource, open_as_released, open_collection
from studio.errors import StudioError
from studio.models.catalogue import is_foreign
from studio.models.encoder import Encoder


@dataclass(frozen=True)
class Source:
    name: str
    source: str  # a shipped name or a path; empty for what exists only in Python
    checksum: str  # empty for a model whose weights we cannot see, and a collection that only gave samples
    ids: list[str] | None = None  # if it is a selection from a collection
    reader_version: int = READER_VERSION


def model_source(model: Encoder) -> Source:
    return Source(model.name, model.source, model.checksum())


def collection_source(collection: Collection) -> Source:
    """The checksum covers each image's content, id and labels, but not where the files lie."""
    labels = collection.table.drop(columns="path").to_csv(index=False, lineterminator="\n")
    return replace(samples_source(collection), checksum=key_of(digests_of(collection), labels))


def samples_source(collection: Collection) -> Source:
    """For a view that holds its own photos, and needs the collection only to offer others."""
    ids = collection.table["id"].tolist() if collection.origin.selected else None
    return Source(collection.name, collection.origin.source, "", ids, collection.origin.reader_version)


def models_to_open(stored: Sequence[Source]) -> dict[str, str]:
    for model in stored:
        if not model.source:
            raise StudioError(f"The view was made with {model.name}, which has no file: give that model.")
        if is_foreign(model.source):  # Anyone may have written the view.
            raise StudioError(
                f"The view was made with {model.source!r}, and a view never runs code or downloads by itself."
            )
    return {model.name: model.source for model in stored}


def collection_to_open(stored: Source | None, given: CollectionSource = None) -> Collection:
    if stored is None:
        return open_collection(given)
    source = given if given is not None else stored.source or f"<{stored.name}>"
    try:
        collection = _as_released(stored, source) if stored.reader_version == 1 else open_collection(source)
    except StudioError as error:
        if given is not None:
            raise
        if not stored.checksum:
            return open_collection()
        raise StudioError(
            f"The view's collection cannot be opened, so name it with --data. {error}"
        ) from None
    if stored.ids is None:
        return collection
    rows = pd.Index(collection.table["id"]).get_indexer(stored.ids)
    return collection.select(rows[rows >= 0]) if (rows >= 0).any() else collection


def _as_released(stored: Source, source: CollectionSource) -> Collection:
    """The images that the first release saw in the view's collection."""

    def is_its_own(collection: Collection) -> bool:
        return collection.name == stored.name or collection_source(collection).checksum == stored.checksum

    collection = open_as_released(source, "the view", is_its_own)
    origin = collection.origin
    if (
        origin.framing
        or origin.pixels is not None
        or origin.source == "gallery"
        or not is_its_own(collection)
    ):
        return collection
    return replace(collection, origin=replace(origin, reader_version=1, upright_only=True))


def changes(then: Sequence[Source | None], now: Sequence[Source | None]) -> list[str]:
    """A sentence for each model or collection that is not the one that the view was saved with."""
    return [
        f"{new.name} has changed since the view was saved."
        if old.name == new.name
        else f"The view was saved with {old.name}, and {new.name} differs from that."
        for old, new in zip(then, now, strict=False)
        if old and new and old.checksum != new.checksum
    ]


def closest_models(stored: Sequence[Source], here: Sequence[Source]) -> list[int]:
    """For each stored model, the one `here` with its weights, or else its name, or else its position."""

    def closest(position: int, old: Source) -> int:
        same = [bool(old.checksum) and new.checksum == old.checksum for new in here]
        return max(range(len(here)), key=lambda at: (same[at], here[at].name == old.name, at == position))

    return [closest(*each) for each in enumerate(stored)] or [0]
