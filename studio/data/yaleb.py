"""The cropped Extended Yale B set (Georghiades et al., 2001; Lee et al., 2005)."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

from studio.data.collection import Collection, Framing, Origin
from studio.data.splits import FLF_SPLIT
from studio.faces.detection import Box

TERMS = "Extended Yale B (Georghiades et al., 2001; Lee et al., 2005): research use."
_NAME = re.compile(r"(yaleB\d\d)_P00A([+-]\d+)E([+-]\d+)\.pgm")  # the ambient shots have no angles
# Azimuth and elevation of the FLF paper's five training lights. Left and right are the picture's.
LIGHTS = {
    "front": (0, 0),
    "upper left": (70, 45),
    "upper right": (-70, 45),
    "lower left": (70, -35),
    "lower right": (-70, -35),
}
_REACH = {"train": 0, "test": 30, "validation": 40}  # degrees from the nearest of those lights


def read_yaleb(root: Path) -> Collection | None:
    folder = root / "CroppedYale" if (root / "CroppedYale").is_dir() else root
    rows = [
        (f"{path.parent.name}/{path.name}", str(path), match[1], int(match[2]), int(match[3]))
        for path in sorted(folder.glob("yaleB[0-9][0-9]/*.pgm"))
        if (match := _NAME.fullmatch(path.name))
    ]
    if not rows:
        return None
    table = pd.DataFrame(rows, columns=["id", "path", "person", "azimuth", "elevation"])
    cosines = _direction(table[["azimuth", "elevation"]].to_numpy()) @ _direction([*LIGHTS.values()]).T
    degrees = np.degrees(np.arccos(cosines.max(axis=1).clip(-1, 1))).round(2)
    splits = pd.cut(pd.Series(degrees), [-1, *_REACH.values()], labels=list(_REACH)).astype("string")
    table["lighting"] = pd.Series(np.array(list(LIGHTS))[cosines.argmax(axis=1)]).where(splits.notna())
    table[FLF_SPLIT] = splits
    framing = Framing(_box, detect=False, square=_square)  # the detector fails on the darkest images
    return Collection("Yale B", table, Origin("resize", framing, benchmark=True, terms=TERMS))


def _direction(angles: np.ndarray | list[tuple[int, int]]) -> np.ndarray:
    azimuth, elevation = np.radians(angles).T
    level = np.cos(elevation)
    return np.column_stack([level * np.sin(azimuth), np.sin(elevation), level * np.cos(azimuth)])


def _box(width: int, height: int) -> Box:
    return Box(width / 2, 0.52 * height, 1.15 * width)


def _square(width: int, height: int) -> Box:
    """Where the template lies, by the mean landmarks of the frontally lit images."""
    return Box(0.487 * width, 0.192 * height, 1.58 * width)
