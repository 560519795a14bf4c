"""Hugging Face's image folders: beside the photos, a table `metadata` with a column `file_name`."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from studio.data.collection import Collection
from studio.data.folders import read_folder
from studio.data.tables import listed_photos, with_typed_labels
from studio.data.tree import Tree
from studio.errors import StudioError

_NAMES = ("metadata.csv", "metadata.jsonl", "metadata.parquet")


def read_image_folder(tree: Tree) -> Collection | None:
    """The folder's photos and ids, with the labels of every such table in it."""
    names = [name for name in tree.others if name.rpartition("/")[2].lower() in _NAMES]
    if tree.as_released or not names or not (folder := read_folder(tree)):
        return None
    parts, files, left_out = [], [], list[tuple[str, str]]()
    for name in names:
        try:
            cells = listed_photos(tree.root / name, notes := list[tuple[str, str]]())
        except StudioError as error:  # The photos open without it, and it may be about something else.
            left_out.append((name, str(error).rstrip(".")))
        else:
            parts.append(cells.rename(columns={"id": "given_id"}))
            files.append(tree.root / name)
            left_out += notes
    if not parts:
        return replace(folder, origin=replace(folder.origin, left_out=tuple(left_out)))
    labels = with_typed_labels(pd.concat(parts, ignore_index=True), files[0], left_out).set_index("path")
    table = folder.table
    left_out += [(path, "a row whose photo is missing") for path in labels.index.difference(table["path"])]
    left_out += [(name, _unlisted(files)) for name in table["id"][~table["path"].isin(labels.index)]]
    if "person" in table and table["person"].nunique() == 1:  # a folder such as "images"
        table = table.drop(columns="person")
    table = table.drop(columns=labels.columns, errors="ignore").join(labels, on="path")
    origin = replace(
        folder.origin, layout="a folder with metadata", label_files=tuple(files), left_out=tuple(left_out)
    )
    return Collection(folder.name, table, origin)


def _unlisted(files: list[Path]) -> str:
    return f"its labels, as {files[0].name} has no row for it"
