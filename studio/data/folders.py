"""A folder of photos: flat, or with a folder per person."""

import os
import unicodedata
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from studio.data.collection import Collection
from studio.data.splits import SPLIT_NAMES
from studio.errors import StudioError
from studio.faces.photo import FORMAT_NAMES, SUFFIXES


def read_folder(root: Path) -> Collection:
    paths = list(photos_under(root))
    if not paths:
        raise StudioError(f"{root} holds no photos: give a folder with {FORMAT_NAMES} files.")
    ids = [item_id(path, root) for path in paths]
    table = pd.DataFrame({"id": ids, "path": list(map(str, paths))})
    folders = [name.split("/")[:-1] for name in ids]
    # An unpacked archive often adds one folder around everything.
    while len({tuple(parts[:1]) for parts in folders}) == 1 and any(parts[1:] for parts in folders):
        if folders[0][0].lower() in SPLIT_NAMES:
            break
        folders = [parts[1:] for parts in folders]
    if all(parts and parts[0].lower() in SPLIT_NAMES for parts in folders):
        table["split"] = [SPLIT_NAMES[parts[0].lower()] for parts in folders]
        folders = [parts[1:] for parts in folders]
    if any(folders):
        table.insert(2, "person", [parts[0] if parts else None for parts in folders])
    return Collection(root.name, table)


def item_id(path: Path, root: Path) -> str:
    """An image's id, which is the same on every system although macOS stores accents in another form."""
    name = path.relative_to(root).as_posix() if path.is_relative_to(root) else path.as_posix()
    return unicodedata.normalize("NFC", name.encode(errors="backslashreplace").decode())


def photos_under(root: Path) -> Iterator[Path]:
    """The photos in name order. Links are followed, but no folder is visited twice."""
    home = root.resolve()
    seen = {home}

    def is_new(folder: Path) -> bool:
        real = folder.resolve()
        # A link into the tree would repeat a folder, and a link to a parent would escape from the tree.
        loops = folder.is_symlink() and (real.is_relative_to(home) or home.is_relative_to(real))
        if loops or real in seen:
            return False
        seen.add(real)
        return True

    for folder, children, files in os.walk(root, followlinks=True):
        children[:] = [name for name in sorted(filter(_visible, children)) if is_new(Path(folder, name))]
        for name in sorted(filter(_visible, files)):
            if (path := Path(folder, name)).suffix.lower() in SUFFIXES:
                yield path


def _visible(name: str) -> bool:
    return not name.startswith(".") and name not in ("__MACOSX", "@eaDir")
