"""Telling what kind of collection a path holds."""

import os
from dataclasses import replace
from pathlib import Path

from studio.data import gallery
from studio.data.arrays import ARRAY_SUFFIXES, read_arrays
from studio.data.celeba import read_celeba
from studio.data.collection import Collection, Origin
from studio.data.digits import read_digits
from studio.data.folders import read_folder
from studio.data.lfw import read_lfw
from studio.data.prepared import read_prepared
from studio.data.sprites import sprites
from studio.data.tables import read_table
from studio.data.yaleb import read_yaleb
from studio.errors import StudioError

CollectionSource = Collection | str | os.PathLike[str] | None


def open_collection(source: CollectionSource = None) -> Collection:
    """A folder of photos, a CSV of paths and labels, a public data set or a prepared folder.

    The public sets are CelebA, LFW, Yale B, MNIST, SVHN, dSprites and 3D Shapes. "sprites" is built in, and
    so is the gallery, which is the default.
    """
    if isinstance(source, Collection):
        return source
    if source is None or (source == "gallery" and not Path("gallery").exists()):
        return Collection(
            "gallery", read_table(gallery.GALLERY_TABLE).table, Origin(terms=gallery.TERMS, source="gallery")
        )
    if source == "sprites" and not Path("sprites").exists():
        return sprites()
    collection = _read(path := Path(source).expanduser())
    return replace(collection, origin=replace(collection.origin, source=str(path.resolve())))


def _read(path: Path) -> Collection:
    if not path.exists():
        raise StudioError(f"{path} does not exist: give a folder of photos or a CSV file.")
    if not path.is_dir():
        if path.suffix.lower() in ARRAY_SUFFIXES:
            return read_arrays(path)
        if path.suffix.lower() not in (".csv", ".tsv", ".txt"):
            raise StudioError(f"{path} is not a folder or a CSV file: unpack it, or save it as 'CSV UTF-8'.")
        return read_table(path)
    root = path.resolve()
    for reader in (read_prepared, read_celeba, read_lfw, read_yaleb, read_digits):
        if (collection := reader(root)) is not None:
            return collection
    return read_folder(root)
