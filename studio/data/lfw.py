"""Labeled Faces in the Wild (Huang, Ramesh, Berg and Learned-Miller, 2007)."""

import re
from pathlib import Path

from studio.data.collection import Collection, Framing, Origin
from studio.data.folders import read_folder
from studio.faces.detection import Box

TERMS = "LFW (Huang, Ramesh, Berg and Learned-Miller, 2007): no licence stated; research use."
_FOLDERS = ("lfw", "lfw_funneled", "lfw-deepfunneled")


def read_lfw(root: Path) -> Collection | None:
    candidates = [root / name for name in _FOLDERS]
    if root.name in _FOLDERS or (root / "pairs.txt").is_file():
        candidates.append(root)
    images = next(filter(_has_lfw_names, candidates), None)
    if images is None:
        return None
    pairs = next(filter(Path.is_file, (images.parent / "pairs.txt", images / "pairs.txt")), None)
    origin = Origin(framing=Framing(_box, detect=True), benchmark=True, pairs=pairs, terms=TERMS)
    return Collection("LFW", read_folder(images).table, origin)


def _has_lfw_names(folder: Path) -> bool:
    first = next(folder.glob("[!._]*/[!.]*.jpg"), None)
    return first is not None and bool(re.fullmatch(re.escape(first.parent.name) + r"_\d{4}", first.stem))


def _box(width: int, height: int) -> Box:
    """The face is central: about 107 of the original 250 pixels, or of a smaller copy's central 168."""
    side = width * 107 / (250 if width >= 250 else 168)
    return Box(width / 2, height / 2 + 0.06 * side, side)
