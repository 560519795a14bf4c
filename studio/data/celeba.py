"""CelebA (Liu, Luo, Wang and Tang, 2015): the aligned images, whole or in the tight square crop."""

import os
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from studio.data.collection import Collection, Framing, Origin
from studio.data.folders import photo_table
from studio.data.splits import standard_splits
from studio.data.tree import Tree
from studio.errors import StudioError
from studio.faces.detection import Box

TIGHT_BOX = Box(29, 46, 52)  # where the detector puts faces in the 64 px crop
_CROP_CORNER, _CROP_SIDE, _ALIGNED_WIDTH = (35, 55), 108, 178  # that crop within the 178 x 218 image
_IMAGE_HOMES = ("", "Img", "Img/img_align_celeba_png.7z")
_IMAGE_FOLDERS = ("img_align_celeba", "img_align_celeba_png")
_LISTS = _IDENTITIES, _PARTITION, _ATTRIBUTES = "identity_CelebA", "list_eval_partition", "list_attr_celeba"
_HAIR_COLOURS = ["black", "blond", "brown", "gray"]
_HAIR_COLUMNS = [f"{colour}_hair" for colour in _HAIR_COLOURS]
TERMS = "CelebA (Liu, Luo, Wang and Tang, 2015): non-commercial research only."


def read_celeba(tree: Tree) -> Collection | None:
    """With the authors' identity file in the root, that lists the images. Otherwise the folder does."""
    suffixes = (".txt",) if tree.as_released else (".txt", ".csv")
    whole = _find([tree.root], _IDENTITIES, (".txt",))
    images = _official_folder(tree.root) if whole else None
    listed = images is not None
    if not (images := images or _only_folder(tree)):
        if whole:
            raise StudioError(
                f"{tree.root} has CelebA's labels but no img_align_celeba folder: unpack it there."
            )
        return None
    homes = [tree.root] if tree.as_released else [*[tree.root] * listed, *_homes_of(images), tree.root]
    files = {name: path for name in _LISTS if (path := _find(homes, name, suffixes))}
    try:
        lists = {name: _labels(name, path) for name, path in files.items()}
        if listed:
            names = pd.Series(lists[_IDENTITIES].index)
            suffix = ".png" if images.name.endswith("_png") else ".jpg"
            paths = [f"{images}{os.sep}{name[:-4]}{suffix}" for name in names.tolist()]
            table = pd.DataFrame({"id": names, "path": paths})
        else:
            table = photo_table(tree, tree.photos)
            names = pd.Series([name.rpartition("/")[2][:-4] + ".jpg" for name in tree.photos])
        left_out = []
        for name, labels in lists.items():
            table = table.join(labels.reindex(names).reset_index(drop=True))
            left_out += _unmatched(names, labels.index, files[name].name)
    except (ValueError, TypeError, LookupError, OverflowError) as error:
        raise StudioError(
            f"A list of labels in {tree.root} is damaged: download CelebA's lists again."
        ) from error
    if set(_HAIR_COLUMNS) <= set(table):
        table["hair_colour"] = _hair_colour(table)
    origin = Origin(
        framing=Framing(_box, detect=False),
        benchmark=True,
        terms=TERMS,
        layout="CelebA",
        label_files=tuple(files.values()),
        left_out=tuple(left_out),
    )
    return Collection("CelebA", table, origin)


def _official_folder(root: Path) -> Path | None:
    folders = (root / part / name for part in _IMAGE_HOMES for name in _IMAGE_FOLDERS)
    images = next(filter(Path.is_dir, folders), None)
    return images / images.name if images and (images / images.name).is_dir() else images


def _only_folder(tree: Tree) -> Path | None:
    """CelebA's folder of images at any depth, if it holds all the photos and they are numbered."""
    parts = [name.rpartition("/") for name in tree.photos]
    if tree.as_released or len({folder for folder, _, _ in parts}) != 1:
        return None
    images = tree.root / parts[0][0]
    numbered = all(len(file) == len("000001.jpg") and file[:6].isdecimal() for _, _, file in parts)
    return images if numbered and images.name in _IMAGE_FOLDERS else None


def _homes_of(images: Path) -> Iterator[Path]:
    """The folders from the images' up to the set's own."""
    for folder in images.parents:
        yield folder
        if not folder.name.startswith(("img_align_celeba", "Img")):
            return


def _labels(name: str, path: Path) -> pd.DataFrame:
    """One list, by the image's file name. Kaggle's are CSV files with a header."""
    is_csv = path.suffix == ".csv"
    if name == _ATTRIBUTES:
        # The authors' header lacks a name for the first column, which pandas then takes as the index.
        marks = pd.read_csv(path, index_col=0) if is_csv else pd.read_csv(path, sep=r"\s+", skiprows=1)
        return (marks.rename(columns=str.lower) > 0).astype("int8")
    column = "person" if name == _IDENTITIES else "split"
    table = pd.read_csv(path, sep="," if is_csv else r"\s+", names=["id", column], dtype=str, index_col="id")
    table = table.iloc[1:] if is_csv and "." not in str(table.index[0]) else table
    return table if name == _IDENTITIES else standard_splits(table[column], str(path)).to_frame()


def _unmatched(images: pd.Series, rows: pd.Index, file: str) -> list[tuple[str, str]]:
    if (here := images.tolist()) == (there := rows.tolist()):
        return []
    unlisted, missing = (sorted(map(str, set(a) - set(b))) for a, b in ((here, there), (there, here)))
    return [
        *((name, f"its labels, as {file} has no row for it") for name in unlisted),
        *((name, f"a row of {file} without an image") for name in missing),
    ]


def _hair_colour(table: pd.DataFrame) -> pd.Series:
    """The four hair attributes as one category, which is missing unless exactly one is marked."""
    marks = table[_HAIR_COLUMNS].fillna(0).to_numpy()
    return (
        pd.Series(_HAIR_COLOURS)
        .take(marks.argmax(axis=1))
        .set_axis(table.index)
        .where(marks.sum(axis=1) == 1)
    )


def _find(homes: list[Path], name: str, suffixes: tuple[str, ...]) -> Path | None:
    folders = [home / part for home in homes for part in ("", "Anno", "Eval")]
    return next(filter(Path.is_file, (each / f"{name}{end}" for end in suffixes for each in folders)), None)


def _box(width: int, height: int) -> Box:
    if width == height:
        return Box(*(value * width / 64 for value in TIGHT_BOX))
    x, y, side = (value * _CROP_SIDE / 64 for value in TIGHT_BOX)
    return Box(
        *(value * width / _ALIGNED_WIDTH for value in (x + _CROP_CORNER[0], y + _CROP_CORNER[1], side))
    )
