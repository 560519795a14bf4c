"""CelebA (Liu, Luo, Wang and Tang, 2015): the aligned images, whole or in the tight square crop."""

import os
from pathlib import Path

import pandas as pd

from studio.data.collection import Collection, Framing, Origin
from studio.data.splits import standard_splits
from studio.errors import StudioError
from studio.faces.detection import Box

TIGHT_BOX = Box(29, 46, 52)  # where the detector puts faces in the 64 px crop
_CROP_CORNER, _CROP_SIDE, _ALIGNED_WIDTH = (35, 55), 108, 178  # that crop within the 178 x 218 image
_IMAGE_HOMES = ("", "Img", "Img/img_align_celeba_png.7z")
_HAIR_COLOURS = ["black", "blond", "brown", "gray"]
_HAIR_COLUMNS = [f"{colour}_hair" for colour in _HAIR_COLOURS]
TERMS = "CelebA (Liu, Luo, Wang and Tang, 2015): non-commercial research only."


def read_celeba(root: Path) -> Collection | None:
    if (identities := _find(root, "identity_CelebA.txt")) is None:
        return None
    folders = [root / part / f"img_align_celeba{end}" for part in _IMAGE_HOMES for end in ("", "_png")]
    images = next(filter(Path.is_dir, folders), None)
    if images is None:
        raise StudioError(f"{root} has CelebA's labels but no img_align_celeba folder: unpack it there.")
    if (images / images.name).is_dir():
        images /= images.name
    try:
        table = _table(root, identities, images)
    except (ValueError, TypeError, LookupError, OverflowError) as error:
        raise StudioError(
            f"A list of labels in {root} is damaged: download CelebA's .txt files again."
        ) from error
    return Collection(
        "CelebA", table, Origin(framing=Framing(_box, detect=False), benchmark=True, terms=TERMS)
    )


def _table(root: Path, identities: Path, images: Path) -> pd.DataFrame:
    suffix = ".png" if images.name.endswith("_png") else ".jpg"
    table = pd.read_csv(identities, sep=r"\s+", names=["id", "person"], dtype=str)
    table.insert(1, "path", [f"{images}{os.sep}{name[:-4]}{suffix}" for name in table["id"].tolist()])
    if partition := _find(root, "list_eval_partition.txt"):
        splits = pd.read_csv(partition, sep=r"\s+", names=["id", "split"], dtype=str, index_col="id")
        table = table.join(standard_splits(splits["split"], str(partition)), on="id")
    if attributes := _find(root, "list_attr_celeba.txt"):
        # The header lacks a name for the first column, which pandas then takes as the index.
        marks = pd.read_csv(attributes, sep=r"\s+", skiprows=1).rename(columns=str.lower)
        table = table.join((marks > 0).astype("int8"), on="id")
        if set(_HAIR_COLUMNS) <= set(table):
            table["hair_colour"] = _hair_colour(table)
    return table


def _hair_colour(table: pd.DataFrame) -> pd.Series:
    """The four hair attributes as one category, which is missing unless exactly one is marked."""
    marks = table[_HAIR_COLUMNS].fillna(0).to_numpy()
    return (
        pd.Series(_HAIR_COLOURS)
        .take(marks.argmax(axis=1))
        .set_axis(table.index)
        .where(marks.sum(axis=1) == 1)
    )


def _find(root: Path, name: str) -> Path | None:
    return next(filter(Path.is_file, (root / part / name for part in ("", "Anno", "Eval"))), None)


def _box(width: int, height: int) -> Box:
    if width == height:
        return Box(*(value * width / 64 for value in TIGHT_BOX))
    x, y, side = (value * _CROP_SIDE / 64 for value in TIGHT_BOX)
    return Box(
        *(value * width / _ALIGNED_WIDTH for value in (x + _CROP_CORNER[0], y + _CROP_CORNER[1], side))
    )
