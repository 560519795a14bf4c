"""Which images of a collection may be scored."""

import unicodedata
from collections.abc import Iterator, Mapping
from pathlib import PurePosixPath

import numpy as np
import pandas as pd

from studio.data.collection import Collection, default_target
from studio.data.labels import joint_labels
from studio.data.opening import CollectionSource, open_as_released, open_collection
from studio.data.splits import FLF_SPLIT, SPLIT_NAMES
from studio.errors import StudioError
from studio.models.catalogue import INHERITED, read_split
from studio.models.encoder import Encoder


def collection_to_score(data: CollectionSource, models: list[Encoder]) -> Collection:
    """A run of the first release is scored on its own data as it was read then, so that its split stays."""
    old = [model for model in models if model.training and model.training.get("reader_version", 1) == 1]
    old = [model for model in old if read_split(model.folder)]
    if not old or (isinstance(data, Collection) and data.origin.reader_version == 1):
        return open_collection(data)
    names = ", ".join(model.name for model in old)
    return open_as_released(data, names, lambda then: recorded_splits(then, old) is not None)


def splits_of(collection: Collection, models: list[Encoder], probing: bool = False) -> pd.Series | None:
    """Each image's split: the collection's own, or else the one that these models' runs drew for it."""
    given = _split_column(collection, models, probing)
    return recorded_splits(collection, models) if given is None else given.fillna("")


def _split_column(collection: Collection, models: list[Encoder], probing: bool = False) -> pd.Series | None:
    by_attribute = (probing or any(model.s.values for model in models)) and FLF_SPLIT in collection.table
    return collection.table.get(FLF_SPLIT if by_attribute else "split")


def recorded_splits(collection: Collection, models: list[Encoder]) -> pd.Series | None:
    """The split in which the runs had each image's person, or "" for a person whom none of them lists.

    A person whom any of them trained on, or any model that they were tuned from, counts as training data.
    For a run that held out images and not people, each image counts by itself.
    """
    records = [(model.training, read_split(model.folder)) for model in models if model.training]
    splits = pd.Series("", collection.table.index)
    for name in ("test", "validation", "train", INHERITED):  # the later overrule the earlier
        for training, record in records:
            if training.get("held_out") == "images":
                used = _the_same_images(collection, training["settings"]["target"], record, name)
            else:
                used = _of_the_same_people(collection, training["target"], record.get(name, {}))
            splits[used] = "train" if name == INHERITED else name
    return splits if (splits != "").any() else None


def _of_the_same_people(collection: Collection, target: str, saved: Mapping[str, str]) -> np.ndarray:
    """A person is matched by their label and one file name, which are the same in a folder and its table."""
    table = collection.table
    label = target if target in table else default_target(collection)
    if label is None or not saved:
        return np.zeros(len(table), bool)
    known = set(map(_key, saved, saved.values()))
    keys = list(map(_key, table["id"], table[label].astype("string").fillna("")))
    people = {person for _, person in known.intersection(keys)}
    return np.array([person in people for _, person in keys], bool)  # later photos of them too


def _the_same_images(
    collection: Collection, targets: list[str], record: Mapping[str, Mapping[str, str]], split: str
) -> np.ndarray:
    """By label and id; or, for the same photos listed from another folder, by label and file name."""
    table = collection.table
    if not set(targets) <= set(table):
        return np.zeros(len(table), bool)
    here, saved = (
        list(zip(table["id"], joint_labels(table, targets), strict=True)),
        record.get(split, {}).items(),
    )
    if any(not part.items().isdisjoint(here) for part in record.values()):
        return np.array([pair in saved for pair in here], bool)
    known = {_key(*pair) for pair in saved}
    return np.array([_key(*pair) in known for pair in here], bool)


def _key(image: str, person: str) -> tuple[str, ...]:
    return tuple(
        unicodedata.normalize("NFC", text).casefold() for text in (PurePosixPath(image).name, person)
    )


def scored_rows(
    collection: Collection, splits: pd.Series | None, wanted: str | None
) -> tuple[str, np.ndarray]:
    """The split's name and its positions: by default the test split, or everything if there are no splits."""
    if (wanted is None and splits is None) or str(wanted).lower() == "all":
        return "all", np.arange(len(collection))
    name = SPLIT_NAMES.get((wanted or "test").lower())
    if name is None:
        raise StudioError(f"There is no split {wanted!r}: choose train, validation, test or all.")
    if splits is None or not (splits == name).any():
        drawn = splits is not None and "split" not in collection.table
        raise StudioError(
            f"{collection.name} has no {name} images"
            + " that every run held out (runs share them only with the same data and split_seed)" * drawn
            + ": give other data, or use --split all to score even images that a model trained on."
        )
    return name, np.flatnonzero(splits == name)


def cautions(
    collection: Collection, scored: Collection, split: str, encoders: list[Encoder]
) -> Iterator[str]:
    """What a reader must know about the images of `collection` that are `scored`."""
    ours, table = [each for each in encoders if each.training], collection.table
    recorded = recorded_splits(collection, ours)
    known = [splits for splits in (recorded, _split_column(collection, encoders)) if splits is not None]
    training = np.any([splits.isin(["train"]) for splits in known], axis=0)
    if seen := (table["id"].isin(scored.table["id"]) & training).sum():
        yield f"{seen:,} of them are training images, which flatter a model that has seen them."
    for model in ours:
        if alike := _named_as_trained(collection, scored, model):
            yield (
                f"{alike:,} of them have the file names of images that {model.name} was trained on, under "
                "other labels. If they are the same photos, they flatter it."
            )
        if (done := model.training["steps_done"]) < (steps := model.training["settings"]["steps"]):
            yield f"{model.name} is unfinished: it has had {done:,} of its {steps:,} steps."
    if recorded is not None and not {"split", FLF_SPLIT} & set(table) and split != "all":
        if unlisted := (recorded == "").sum():
            yield f"Images of people whom no run lists are left out: {unlisted:,} (--split all has them)."
        each = (recorded_splits(collection, [model]) for model in ours)
        if any(((own == split) & (recorded != split)).any() for own in each if own is not None):
            yield "The runs held out different people, so only those whom all held out are scored."
    if not known and len(ours) < len(encoders):
        yield "Nothing says which images the models were trained on: a `split` column would."


def _named_as_trained(collection: Collection, scored: Collection, model: Encoder) -> int:
    """For a run whose labels fit no image here. A name such as 1.jpg counts only with its folder."""
    record = read_split(model.folder)
    if not record or recorded_splits(collection, [model]) is not None:
        return 0
    trained = [*record.get("train", {}), *record.get(INHERITED, {})]
    depth = 1 if len({_ending(name, 1) for name in trained}) == len(set(trained)) else 2
    known = {_ending(name, depth) for name in trained if "." in name}  # An array's rows are only numbered.
    return sum(_ending(name, depth) in known for name in scored.table["id"])


def _ending(image: str, depth: int) -> tuple[str, ...]:
    return PurePosixPath(image.casefold()).parts[-depth:]
