"""The Extended Yale B set, cropped or not (Georghiades et al., 2001; Lee et al., 2005)."""

import re
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd

from studio.data.collection import Collection, Framing, Origin
from studio.data.folders import photo_table
from studio.data.splits import FLF_SPLIT
from studio.data.tree import Tree
from studio.errors import StudioError
from studio.faces.detection import Box
from studio.faces.photo import load_photo

TERMS = "Extended Yale B (Georghiades et al., 2001; Lee et al., 2005): research use."
_NAME = re.compile(r"(yaleB\d\d)_P(\d\d)A([+-]\d+)E([+-]\d+)\.\w+$")  # the ambient shots have no angles
_OFFICIAL = r"yaleB\d\d/yaleB\d\d_P00A[-+E\d]+\.pgm"
_ANY_SHOT = re.compile(r"yaleB\d\d_P[^/]*$")
# Azimuth and elevation of the FLF paper's five training lights. Left and right are the picture's.
LIGHTS = {
    "front": (0, 0),
    "upper left": (70, 45),
    "upper right": (-70, 45),
    "lower left": (70, -35),
    "lower right": (-70, -35),
}
_REACH = {"train": 0, "test": 30, "validation": 40}  # degrees from the nearest of those lights


def read_yaleb(tree: Tree) -> Collection | None:
    below = "CroppedYale" if (tree.root / "CroppedYale").is_dir() else ""
    top = f"{below}/" * bool(below)
    official = list(filter(re.compile(top + _OFFICIAL).fullmatch, tree.photos))
    if tree.as_released or (official and _is_cropped(tree, official)):
        names = official
    elif official:
        names = [name for name in tree.photos if name.startswith(f"{top}yaleB")]
    else:
        names, below = tree.photos if all(map(_ANY_SHOT.search, tree.photos)) else [], ""
    if not (shots := {name: match for name in names if (match := _NAME.search(name))}):
        return None
    cropped, table = tree.as_released or _is_cropped(tree, list(shots)), photo_table(tree, list(shots), below)
    table["person"] = [match[1] for match in shots.values()]
    for group, column in [(2, "pose")] * (not cropped) + [(3, "azimuth"), (4, "elevation")]:
        table[column] = [int(match[group]) for match in shots.values()]
    cosines = _direction(table[["azimuth", "elevation"]].to_numpy()) @ _direction([*LIGHTS.values()]).T
    degrees = np.degrees(np.arccos(cosines.max(axis=1).clip(-1, 1))).round(2)
    splits = pd.cut(pd.Series(degrees), [-1, *_REACH.values()], labels=list(_REACH)).astype("string")
    table["lighting"] = pd.Series(np.array(list(LIGHTS))[cosines.argmax(axis=1)]).where(splits.notna())
    table[FLF_SPLIT] = splits
    ambient = tuple((name, "an ambient shot") for name in tree.photos if "_Ambient." in name)
    origin = Origin(terms=TERMS, layout="uncropped Extended Yale B", left_out=ambient)
    if cropped:
        framing = Framing(_box, detect=False, square=_square)  # the detector fails on the darkest images
        origin = replace(
            origin, align="resize", framing=framing, benchmark=True, layout="cropped Extended Yale B"
        )
    return Collection("Yale B", table, origin)


def _is_cropped(tree: Tree, names: list[str]) -> bool:
    """The crops are 168 x 192, and the whole pictures 640 x 480."""
    for name in names:
        with suppress(StudioError):
            height, width = load_photo(tree.root / name).shape[:2]
            return height >= width
    return True


def _direction(angles: np.ndarray | list[tuple[int, int]]) -> np.ndarray:
    azimuth, elevation = np.radians(angles).T
    level = np.cos(elevation)
    return np.column_stack([level * np.sin(azimuth), np.sin(elevation), level * np.cos(azimuth)])


def _box(width: int, height: int) -> Box:
    return Box(width / 2, 0.52 * height, 1.15 * width)


def _square(width: int, height: int) -> Box:
    """Where the template lies, by the mean landmarks of the frontally lit images."""
    return Box(0.487 * width, 0.192 * height, 1.58 * width)
