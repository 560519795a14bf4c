"""Labeled Faces in the Wild (Huang, Ramesh, Berg and Learned-Miller, 2007)."""

import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from studio.data.collection import Collection, Framing, Origin
from studio.data.delimited import read_rows
from studio.data.folders import read_folder
from studio.data.tables import names_photo
from studio.data.tree import Tree, read_tree
from studio.errors import StudioError
from studio.faces.detection import Box

TERMS = "LFW (Huang, Ramesh, Berg and Learned-Miller, 2007): no licence stated; research use."
_FOLDERS = ("lfw", "lfw_funneled", "lfw-deepfunneled")
_PHOTO = re.compile(r"(.*/|)([^/]+)/\2_\d{4}\.jpg")  # the folders above the person's, and the person


def read_lfw(tree: Tree) -> Collection | None:
    root = tree.root
    candidates = [root / name for name in _FOLDERS]
    if root.name in _FOLDERS or (root / "pairs.txt").is_file():
        candidates.append(root)
    if images := next(filter(_has_lfw_names, candidates), None):
        folder = read_folder(tree if images == root else read_tree(images, tree.as_released))
    elif not tree.as_released and (names := _nested_photos(tree)):
        images, folder = (root / names[0]).parents[1], read_folder(replace(tree, photos=names))
    if not (images and folder):
        return None
    pairs = _pairs_file(images, tree.as_released)
    origin = Origin(
        framing=Framing(_box, detect=True), benchmark=True, pairs=pairs, terms=TERMS, layout="LFW"
    )
    return Collection("LFW", folder.table, origin)


def _has_lfw_names(folder: Path) -> bool:
    first = next(folder.glob("[!._]*/[!.]*.jpg"), None)
    return first is not None and bool(re.fullmatch(re.escape(first.parent.name) + r"_\d{4}", first.stem))


def _nested_photos(tree: Tree) -> list[str]:
    """The photos of the first copy of LFW at any depth, if the tree holds no photos but LFW's."""
    copies: dict[str, list[str]] = {}
    for name in tree.photos:
        if not (match := _PHOTO.fullmatch(name)):
            return []
        copies.setdefault(match[1], []).append(name)
    for above, names in copies.items():
        if (images := tree.root / above).name in _FOLDERS or _is_lfws(_pairs_file(images, False)):
            return names
    return []


def _is_lfws(pairs: Path | None) -> bool:
    """LFW's pairs name people and numbers. A table of photos, such as one to morph, says nothing of a set."""
    with suppress(StudioError):
        return pairs is not None and not any(
            names_photo(cell) for row in read_rows(pairs) for cell in row.cells
        )
    return True


def _pairs_file(images: Path, as_released: bool) -> Path | None:
    """Kaggle's is a CSV, and lies above two folders of one name."""
    homes, names = [images.parent, images], ["pairs.txt"]
    if not as_released:
        homes += [images.parent.parent] * (images.parent.name in _FOLDERS)
        names.append("pairs.csv")
    return next(filter(Path.is_file, (home / name for name in names for home in homes)), None)


def _box(width: int, height: int) -> Box:
    """The face is central: about 107 of the original 250 pixels, or of a smaller copy's central 168."""
    side = width * 107 / (250 if width >= 250 else 168)
    return Box(width / 2, height / 2 + 0.06 * side, side)
