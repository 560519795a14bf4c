"""Telling what kind of collection a path holds."""

import os
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import pandas as pd

from studio.data import gallery
from studio.data.account import announce, left_out_text, unused_files, with_unused_files
from studio.data.arrays import ARRAY_SUFFIXES, read_arrays
from studio.data.celeba import read_celeba
from studio.data.collection import Collection, Origin
from studio.data.delimited import TABLE_SUFFIXES
from studio.data.digits import read_digits
from studio.data.folders import read_folder
from studio.data.lfw import read_lfw
from studio.data.metadata import read_image_folder
from studio.data.prepared import read_prepared
from studio.data.shards import read_shards, shards_of
from studio.data.sprites import sprites
from studio.data.tables import read_table
from studio.data.tree import read_tree
from studio.data.yaleb import read_yaleb
from studio.errors import StudioError
from studio.faces.photo import FORMAT_NAMES

CollectionSource = Collection | str | os.PathLike[str] | None
_READERS = (read_celeba, read_lfw, read_yaleb, read_digits, read_shards, read_image_folder, read_folder)


def open_collection(source: CollectionSource = None) -> Collection:
    """A folder of photos, a table of paths and labels, a public data set or a prepared folder.

    The public sets are CelebA, LFW, Yale B, MNIST, SVHN, dSprites and 3D Shapes. "sprites" is built in, and
    so is the gallery, which is the default. The logger "studio" is told how the data was read.
    """
    if isinstance(source, Collection):
        return source
    if source is None or _is_built_in(source, "gallery"):
        origin = Origin(terms=gallery.TERMS, source="gallery", layout="the built-in composites")
        collection = Collection("gallery", read_table(gallery.GALLERY_TABLE).table, origin)
    elif _is_built_in(source, "sprites"):
        collection = sprites()
    else:
        collection = _open(source, as_released=False)
    if source is not None:
        announce(collection)
    return collection


def open_as_released(
    source: CollectionSource, work: str, made_with: Callable[[Collection], bool] = lambda collection: True
) -> Collection:
    """The data of a run, prepared set or view that the first release made, read as that release read it.

    `work` names it in the message. Data for which `made_with` is false is other data, and is read as usual.
    """
    given = source if isinstance(source, Collection) else None
    path = source.origin.source if isinstance(source, Collection) else source
    if not path or _is_built_in(path, "gallery"):
        return open_collection(source)
    if (then := _readable(path, as_released=True)) is None or not made_with(then):
        return open_collection(source)
    if (now := _readable(path, as_released=False)) is not None and _read_alike(then, now):
        return open_collection(source)
    note = f"That is how the first release read it, so {work} keeps its images, labels and split."
    then = replace(then, origin=replace(then.origin, reader_version=1, kept_note=note))
    if given is not None and given.origin.selected:
        rows = pd.Index(then.table["id"]).get_indexer(given.table["id"])
        then = then.select(rows[rows >= 0])
    announce(then)
    return then


def _is_built_in(source: str | os.PathLike[str], name: str) -> bool:
    return source == name and not Path(name).exists()


def _readable(source: str | os.PathLike[str], as_released: bool) -> Collection | None:
    try:
        return _open(source, as_released)
    except StudioError:
        return None


def _read_alike(first: Collection, second: Collection) -> bool:
    origins = {(each.origin.framing, each.origin.pairs) for each in (first, second)}
    return len(origins) == 1 and first.table.equals(second.table)


def _open(source: str | os.PathLike[str], as_released: bool) -> Collection:
    path = Path(source).expanduser()
    if not path.exists():
        raise StudioError(f"{path} does not exist: give a folder of photos or a CSV file.")
    collection = _read_folder(path.resolve(), as_released) if path.is_dir() else _read_file(path, as_released)
    return replace(collection, origin=replace(collection.origin, source=str(path.resolve())))


def _read_file(path: Path, as_released: bool) -> Collection:
    if (suffix := path.suffix.lower()) in ARRAY_SUFFIXES and not as_released:
        return read_arrays(path)
    if suffix not in TABLE_SUFFIXES:
        raise StudioError(
            f"{path} is not a folder or a table: unpack it, or save it as 'CSV UTF-8', .xlsx or Parquet."
        )
    if suffix == ".parquet" and (
        images := shards_of(path.resolve().parent, [path.resolve().name], path.name)
    ):
        return images
    return read_table(path, as_released)


def _read_folder(root: Path, as_released: bool) -> Collection:
    if (prepared := read_prepared(root)) is not None:
        return prepared
    tree = read_tree(root, as_released)
    for reader in _READERS:
        if (collection := reader(tree)) is not None:
            return with_unused_files(collection, tree)
    seen = left_out_text([*unused_files(tree), *tree.passed_over])
    raise StudioError(f"{root} holds no photos: give a folder with {FORMAT_NAMES} files. {seen}".strip())
