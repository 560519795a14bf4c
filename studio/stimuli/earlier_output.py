"""The pictures that an earlier command wrote, which its table names."""

from collections.abc import Iterable
from pathlib import Path

from studio.data.account import log
from studio.data.collection import Collection
from studio.data.delimited import read_rows
from studio.errors import StudioError

_TABLES = ("edits.csv", "morphs.csv", "averages.csv")


def listed_in(table: Path) -> set[Path]:
    """Empty unless this is a table of ours, whose first column is `file`."""
    try:
        header, *rows = read_rows(table)
    except (StudioError, ValueError):
        return set()
    return (
        {table.parent / row.cells[0] for row in rows if row.cells[0]} if header.cells[0] == "file" else set()
    )


def without_earlier_output(collection: Collection, source: str) -> Collection:
    """Output that was written inside a folder of photos would be edited, or averaged, a second time."""
    if not (root := Path(source).expanduser()).is_dir() or collection.origin.label_files:
        return collection
    paths = [Path(path) if isinstance(path, str) and path else root for path in collection.table["path"]]
    folders = sorted(folder for folder in {path.parent for path in paths} if not folder.samefile(root))
    written = {path for folder in folders for name in _TABLES for path in listed_in(folder / name)}
    kept = [path not in written for path in paths]
    if all(kept) or not any(kept):
        return collection
    names = ", ".join(folder.name for folder in folders if any(path.parent == folder for path in written))
    log.warning("Left out what the studio wrote into %s. To use those pictures, name their folder.", names)
    return collection.select(kept)


def left_over(table: Path, paths: Iterable[Path]) -> list[str]:
    """A note, if writing these `paths` and a new `table` leaves pictures that only the old table names."""
    if not (old := sorted(path for path in listed_in(table) - set(paths) if path.is_file())):
        return []
    return [
        f"Pictures from before stay, and {table} no longer lists them: {len(old):,}, such as {old[0].name}."
    ]
