"""The files under a folder, which are listed once for all readers."""

import os
import unicodedata
from dataclasses import dataclass, field
from pathlib import Path

from studio.faces.photo import FIRST_SUFFIXES, SUFFIXES

_CLUTTER = ("__MACOSX", "@eaDir")


@dataclass
class Tree:
    """Files are in name order, and are named by their paths from `root`, with slashes."""

    root: Path
    as_released: bool  # whether it is to be read as the first release read it
    photos: list[str] = field(default_factory=list)
    others: list[str] = field(default_factory=list)
    passed_over: list[tuple[str, str]] = field(default_factory=list)  # each with the reason

    def paths(self, names: list[str]) -> list[str]:
        top = str(self.root).rstrip(os.sep) + os.sep
        return [top + name.replace("/", os.sep) for name in names]


def read_tree(root: Path, as_released: bool = False) -> Tree:
    """Links are followed, but no folder is visited twice."""
    tree, home = Tree(root, as_released), root.resolve()
    seen, suffixes = {home}, FIRST_SUFFIXES if as_released else SUFFIXES

    def is_new(folder: Path) -> bool:
        real = folder.resolve()
        # A link into the tree would repeat a folder, and a link to a parent would escape from the tree.
        loops = folder.is_symlink() and (real.is_relative_to(home) or home.is_relative_to(real))
        if loops or real in seen:
            tree.passed_over.append((item_id(folder, root), "a link that would repeat a folder"))
            return False
        seen.add(real)
        return True

    def unreadable(error: OSError) -> None:
        tree.passed_over.append((item_id(Path(error.filename), root), "a folder that may not be read"))

    for folder, children, files in os.walk(root, onerror=unreadable, followlinks=True):
        above = "".join(f"{part}/" for part in Path(folder).relative_to(root).parts)
        hidden = {name for name in children + files if name.startswith(".") or name in _CLUTTER}
        tree.passed_over += [(above + name, "hidden") for name in sorted(hidden)]
        children[:] = [name for name in sorted(set(children) - hidden) if is_new(Path(folder, name))]
        for name in sorted(set(files) - hidden):
            (tree.photos if suffix_of(name) in suffixes else tree.others).append(above + name)
    return tree


def suffix_of(name: str) -> str:
    return name[name.rfind(".") :].lower()


def item_id(path: Path, root: Path) -> str:
    return id_of(path.relative_to(root).as_posix() if path.is_relative_to(root) else path.as_posix())


def id_of(name: str) -> str:
    """An image's id, which is the same on every system although macOS stores accents in another form."""
    return unicodedata.normalize("NFC", name.encode(errors="backslashreplace").decode())
