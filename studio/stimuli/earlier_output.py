"""The pictures that an earlier command wrote, which its table names."""

from collections.abc import Iterable
from pathlib import Path

from studio.data.account import OUTPUT_TABLES, log
from studio.data.collection import Collection
from studio.data.delimited import read_rows
from studio.errors import StudioError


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
    written = {path for folder in folders for name in OUTPUT_TABLES for path in listed_in(folder / name)}
    # An average that was written as one picture has two tables of its own name.
    for table in root.glob("**/*-photos.csv"):
        written |= {
            path.resolve() for path in listed_in(table.with_name(table.name.replace("-photos.csv", ".csv")))
        }
    kept = [path not in written for path in paths]
    if all(kept) or not any(kept):
        return collection
    log.warning(
        "Left out pictures that the studio wrote, such as %s: %d. To use them, give a folder of them alone.",
        paths[kept.index(False)].name,
        kept.count(False),
    )
    return collection.select(kept)


def among_the_photos(out: Path, source: str) -> list[str]:
    """A note, if the output goes into the very folder that was read. Only a subfolder's is left out later."""
    if not (out.is_dir() and (root := Path(source).expanduser()).is_dir() and out.samefile(root)):
        return []
    return [
        f"The new pictures lie among the photos in {out}, and later commands may read them as photos too. "
        "To keep them apart, give -o another folder."
    ]


def left_over(table: Path, paths: Iterable[Path]) -> list[str]:
    """A note, if writing these `paths` and a new `table` leaves pictures that only the old table names."""
    if not (old := sorted(path for path in listed_in(table) - set(paths) if path.is_file())):
        return []
    return [
        f"Pictures from before stay, and {table} no longer lists them: {len(old):,}, such as {old[0].name}."
    ]
