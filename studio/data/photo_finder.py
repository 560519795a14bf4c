"""Finding the photos that a table names."""

import os
import re
import unicodedata
from functools import cache
from pathlib import Path, PureWindowsPath

from studio.data.splits import of_the_same_split
from studio.data.tree import id_of, read_tree, suffix_of
from studio.errors import StudioError
from studio.faces.photo import SUFFIXES


class PhotoFinder:
    """Finds files named on another system: backslashes, a drive, other letter case or accent forms."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._listing = cache(self._list)

    def find(self, text: str) -> Path:
        plain = self.root / text.replace("\\", "/")
        if plain.is_file():
            return plain
        typed = PureWindowsPath(text)
        # A full path from another computer can match here only by its last parts.
        starts = range(1, len(typed.parts)) if typed.anchor else [0]
        return next(filter(None, (self._follow(typed.parts[start:]) for start in starts)), plain)

    def _follow(self, parts: tuple[str, ...]) -> Path | None:
        here = self.root
        for part in parts:
            matches = (
                [here / part] if (here / part).exists() else self._listing(here).get(part.casefold(), [])
            )
            if len(matches) != 1:
                return None
            here = matches[0]
        return here

    @staticmethod
    def _list(folder: Path) -> dict[str, list[Path]]:
        listing: dict[str, list[Path]] = {}
        for path in folder.glob("*"):
            listing.setdefault(unicodedata.normalize("NFC", path.name).casefold(), []).append(path)
        return listing


def found_in_subfolders(texts: list[str], files: list[Path], path: Path) -> list[Path]:
    """`files`, with each photo that one folder under the table's holds. Tables often give bare names."""
    tree, typed = read_tree(path.absolute().parent), [_folded(text) for text in texts]
    fitting: dict[tuple[str, ...], list[str]] = {parts: [] for parts in typed}
    for name in tree.photos:
        parts = _folded(name)
        for end in fitting.keys() & (parts[start:] for start in range(len(parts))):
            fitting[end].append(name)
    fitting = {parts: of_the_same_split(names, path.stem) for parts, names in fitting.items()}
    if several := next((names for names in fitting.values() if len(names) > 1), None):
        raise StudioError(
            f"A name in {path} fits both {id_of(several[0])} and {id_of(several[1])}: "
            "write the paths relative to the table's folder."
        )
    found = (fitting[parts] for parts in typed)
    return [tree.root / names[0] if names else file for names, file in zip(found, files, strict=True)]


def unlisted_beside(files: list[str]) -> list[Path]:
    """The other photos in these files' folders."""
    listed, found = set(files), []
    for folder in sorted({file.rpartition(os.sep)[0] for file in listed}):
        for name in sorted(next(os.walk(folder + os.sep), ("", [], []))[2]):
            if (
                suffix_of(name) in SUFFIXES
                and name[0] != "."
                and (path := folder + os.sep + name) not in listed
            ):
                found.append(Path(path))
    return found


def _folded(name: str) -> tuple[str, ...]:
    return tuple(re.split(r"[/\\]", id_of(name).casefold()))
