"""Finding the photos that a table names."""

import re
import unicodedata
from functools import cache
from pathlib import Path, PureWindowsPath

from studio.data.tree import id_of, read_tree
from studio.errors import StudioError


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
    if several := next((names for names in fitting.values() if len(names) > 1), None):
        raise StudioError(
            f"A name in {path} fits both {id_of(several[0])} and {id_of(several[1])}: "
            "write the paths relative to the table's folder."
        )
    found = (fitting[parts] for parts in typed)
    return [tree.root / names[0] if names else file for names, file in zip(found, files, strict=True)]


def _folded(name: str) -> tuple[str, ...]:
    return tuple(re.split(r"[/\\]", id_of(name).casefold()))
