"""A table with a row per person or photo and no paths, joined to the files that its ids name."""

import re
from pathlib import Path

import pandas as pd

from studio.data.collection import TARGET_NAMES
from studio.data.folders import photo_table
from studio.data.splits import of_the_same_split, split_named_in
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
    if not column or not _is_no_chance(cells[column], found[column]):
        raise StudioError(
            f"{path} names no photo: add a 'path' column with file names such as anna/1.jpg, or a column of "
            "ids with which the names of the photos in its folder start."
        )
    cells, found[column] = cells.drop_duplicates(), _without_namesakes(found[column], tree.photos, path)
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
    if "split" not in rows and (splits := _splits_of(photos["id"].tolist())).nunique() > 1:
        rows["split"] = splits
    return rows.rename(columns={"id": "given_id"}).assign(path=photos["path"])


def _is_no_chance(ids: pd.Series, found: pd.Series) -> bool:
    """A few ages or scores may match the files' numbers. Ids name half of the rows, or of the photos."""
    photos = found.count() if ids.dropna().is_unique else found.nunique()
    return photos > 0 and (2 * found.nunique() >= len(ids) or 2 * photos >= len(found))


def _splits_of(photos: list[str]) -> pd.Series:
    """All missing, unless each photo lies in the folder of a split."""
    splits = pd.Series([split_named_in(name.rpartition("/")[0]) for name in photos], dtype="string")
    return splits if splits.notna().all() else splits[:0]


def _without_namesakes(found: pd.Series, photos: list[str], path: Path) -> pd.Series:
    """Splits are often numbered apart, so `train/1.jpg` and `test/1.jpg` have nothing in common."""
    whole_names = found[[key == _names_of(name)[0] for key, name in zip(found, photos, strict=True)]]
    found = found.copy()
    for key, rows in whole_names[whole_names.duplicated(keep=False)].groupby(whole_names).groups.items():
        if _splits_of(names := [photos[row] for row in rows]).nunique() > 1:
            if _splits_of(kept := of_the_same_split(names, path.stem)).nunique() > 1:
                raise StudioError(
                    f"The id {key} in {path} fits both {id_of(kept[0])} and {id_of(kept[-1])}: "
                    "add a 'path' column, or move the table into the folder that it is about."
                )
            found[[row for row in rows if photos[row] not in kept]] = None
    return found


def _names_of(photo: str) -> list[str]:
    """What an id may be: the name without its suffix, a start of it up to a separator, or a folder above."""
    *folders, file = id_of(photo).split("/")
    stem = file.rpartition(".")[0]
    starts = [stem[: mark.start()] for mark in re.finditer(r"[-_. ]", stem)]
    return list(map(_key, [stem, *reversed(starts), *reversed(folders)]))


def _key(text: str) -> str:
    """A spreadsheet drops the zeros from 007."""
    return text.lstrip("0") or "0" if text.isdecimal() else text.casefold()
