"""Saying how a collection was read, and what was left out of it."""

import logging
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import pandas as pd

from studio.data.collection import Collection, default_target
from studio.data.delimited import TABLE_SUFFIXES
from studio.data.disk_cache import DiskCache, key_of
from studio.data.spreadsheet import write_csv
from studio.data.tree import Tree, id_of, suffix_of
from studio.errors import StudioError

OUTPUT_TABLES = ("edits.csv", "morphs.csv", "averages.csv")  # each lists the pictures that a command wrote
_UNUSED_LABELS = "a file of labels or pairs that is not used"
_OTHER_LABELS = (".json", ".xls", ".ods", ".mat", ".npz", ".h5", ".hdf5")
_LABEL_WORDS = re.compile("anno|attr|ident|info|label|list|meta|pair|people|split|test|train|ubyte")
_NAMED_FILES, _NAMED_COLUMNS, _NAMED_OTHERS = 12, 6, 2
log = logging.getLogger("studio")


def with_unused_files(collection: Collection, tree: Tree) -> Collection:
    """Adds each file of the tree that the reader did not take to what was left out."""
    left_out = (*collection.origin.left_out, *unused_files(tree, collection), *tree.passed_over)
    return replace(collection, origin=replace(collection.origin, left_out=left_out))


def unused_files(tree: Tree, collection: Collection | None = None) -> Iterator[tuple[str, str]]:
    photos, used, explained, has_landmarks = set[str](), set[str](), set[str](), False
    if collection is not None:
        origin, photos = collection.origin, set(collection.table["path"].tolist())
        used, explained = {*map(str, origin.label_files), str(origin.pairs)}, set(dict(origin.left_out))
        has_landmarks = origin.framing is None
    for name, path in zip(tree.photos, tree.paths(tree.photos), strict=True):
        if path not in photos and name not in explained:
            yield name, "a photo that is no part of the set"
    stems = {path.rpartition(".")[0] for path in photos}
    for name, path in zip(tree.others, tree.paths(tree.others), strict=True):
        suffix = suffix_of(name)
        beside = has_landmarks and path.rpartition(".")[0] in stems
        if path in used or name in explained or (beside and suffix == ".pts"):
            continue
        if beside and suffix == ".tem":
            yield name, "landmarks, which are used only with --tem"
        elif _holds_labels(name):
            yield name, _UNUSED_LABELS
        else:
            yield name, "its name has no photo's ending"


def unused_label_files(collection: Collection) -> list[Path]:
    root = Path(collection.origin.source)
    return [root / name for name, reason in collection.origin.left_out if reason == _UNUSED_LABELS]


def _holds_labels(name: str) -> bool:
    if (suffix := suffix_of(name)) == ".txt" or "ubyte" in name:
        return bool(_LABEL_WORDS.search(name.rpartition("/")[2].lower()))
    return suffix in (*TABLE_SUFFIXES, *_OTHER_LABELS)


def announce(collection: Collection) -> None:
    """Commands show every such line. Python shows those that are warnings."""
    origin = collection.origin
    matters = origin.kept_note or any(reason != "hidden" for _, reason in origin.left_out)
    if log.isEnabledFor(level := logging.WARNING if matters else logging.INFO):
        log.log(level, "%s", account_of(collection))


def account_of(collection: Collection) -> str:
    origin, table, target = collection.origin, collection.table, default_target(collection)
    columns = [
        f"{name} ({table[name].nunique():,} different)"
        if name == target
        else name + " (empty)" * (not table[name].count())
        for name in table.columns.drop(["id", "path"])
    ]
    labels = f"the columns {_some(columns, _NAMED_COLUMNS)}" if columns else "no labels"
    pairs = f", and the pairs in {origin.pairs.name}" if origin.pairs else ""
    images = f"{len(table):,} image{'s' * (len(table) != 1)}"
    head = f"Read {id_of(Path(origin.source).name)} as {origin.layout}: {images}, with {labels}{pairs}."
    notes = [left_out_text(list(origin.left_out)), _own_output(collection), origin.kept_note]
    return " ".join(filter(None, [head, *notes]))


def _own_output(collection: Collection) -> str:
    """Morphs and edits inside a folder of photos would pass for more people, and spoil any score."""
    tables = (name.rpartition("/") for name, _ in collection.origin.left_out)
    folders = sorted({folder for folder, _, name in tables if folder and name in OUTPUT_TABLES})
    read = [each for each in folders if collection.table["id"].str.startswith(f"{id_of(each)}/").any()]
    said = f"The images include some that the studio wrote into {_some(read, _NAMED_OTHERS)}: "
    return (said + "move those out before you train or measure.") * bool(read)


def left_out_text(left_out: list[tuple[str, str]]) -> str:
    left_out = [(id_of(name), id_of(reason)) for name, reason in left_out]
    files = [name for name, reason in left_out if reason == _UNUSED_LABELS]
    others = [f"{name} ({reason})" for name, reason in left_out if reason != _UNUSED_LABELS]
    sentences = [f"Seen but not used: {_some(files, _NAMED_FILES)}."] * bool(files)
    sentences += [f"Left out: {_some(others, _NAMED_OTHERS)}."] * bool(others)
    if len(files) > _NAMED_FILES or len(others) > _NAMED_OTHERS:
        listing = DiskCache().folder / "skipped" / f"{key_of(left_out)[:12]}.csv"
        with suppress(StudioError):  # Opening data must not need a cache that can be written.
            if not listing.is_file():
                write_csv(listing, pd.DataFrame(left_out, columns=["id", "reason"]))
            sentences.append(f"{listing} lists them all.")
    return " ".join(sentences)


def _some(names: list[str], most: int) -> str:
    return ", ".join(names[:most]) + f" and {len(names) - most:,} more" * (len(names) > most)
