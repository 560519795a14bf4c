"""A table with a row per person or photo and no paths, joined to the files that its ids name."""

import re
from pathlib import Path

import pandas as pd

from studio.data.collection import TARGET_NAMES
from studio.data.folders import photo_table
from studio.data.tree import Tree, id_of
from studio.errors import StudioError


def joined_to_photos(
    cells: pd.DataFrame, tree: Tree, path: Path, left_out: list[tuple[str, str]]
) -> pd.DataFrame:
    """A row of text for each photo that an id names. The ids are the column that names the most photos."""
    names = list(map(_names_of, tree.photos))

    def matches(column: str) -> pd.Series:
        known = set(map(_key, cells[column].dropna())) - {""}
        return pd.Series([next((key for key in keys if key in known), None) for keys in names], dtype=object)

    found = {column: matches(column) for column in cells}
    column = max(found, key=lambda each: found[each].nunique(), default="")
    # A few ages or scores may match the files' numbers by chance.
    if not column or not 0 < 2 * found[column].nunique() >= min(len(cells), len(names)):
        raise StudioError(
            f"{path} names no photo: add a 'path' column with file names such as anna/1.jpg, or a column of "
            "ids with which the names of the photos in its folder start."
        )
    cells = cells.drop_duplicates()
    keys, named = cells[column].fillna("").map(_key), found[column].notna()
    if len(twice := cells[column][keys.duplicated() & keys.isin(found[column].dropna())]):
        raise StudioError(f"{path} has two rows whose {column} is {twice.iloc[0]}: keep one, or add paths.")
    used, photos = keys.isin(found[column].dropna()), photo_table(tree, tree.photos)
    left_out += [
        (f"{column} {each}", "a row that names no photo") for each in cells[column][~used].fillna("")
    ]
    left_out += [(name, f"a photo that no {column} names") for name in photos["id"][~named]]
    rows = cells[used].set_axis(keys[used].tolist()).loc[found[column][named].tolist()].reset_index(drop=True)
    photos = photos[named].reset_index(drop=True)
    if not set(TARGET_NAMES) & set(rows) and rows[column].duplicated().any():
        rows.insert(0, "person", rows[column])
    # Folders such as neutral and smiling tell one person's photos apart.
    folders = pd.Series([name.rpartition("/")[0] for name in photos["id"]], dtype="string")
    if "folder" not in rows and (folders.groupby(rows[column]).nunique() > 1).any():
        rows["folder"] = folders
    return rows.rename(columns={"id": "given_id"}).assign(path=photos["path"])


def _names_of(photo: str) -> list[str]:
    """What an id may be: the name without its suffix, a start of it up to a separator, or a folder above."""
    *folders, file = id_of(photo).split("/")
    stem = file.rpartition(".")[0]
    starts = [stem[: mark.start()] for mark in re.finditer(r"[-_. ]", stem)]
    return list(map(_key, [stem, *reversed(starts), *reversed(folders)]))


def _key(text: str) -> str:
    """A spreadsheet drops the zeros from 007."""
    return text.lstrip("0") or "0" if text.isdecimal() else text.casefold()
