"""Hugging Face's Parquet files, whose rows hold the images themselves."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from studio.data.collection import Collection, Origin, column_name
from studio.data.delimited import cell_text
from studio.data.splits import split_named_in
from studio.data.tables import typed_labels
from studio.data.tree import Tree, id_of, suffix_of
from studio.errors import StudioError, check_size
from studio.faces.photo import load_photo

MAX_BYTES = 8_000_000_000  # The files' images stay in memory, compressed.
_LEAST_FACE = 48  # pixels: images with a shorter side are taken to be no faces


class _StoredImages(Sequence):
    """Decodes an image only when it is asked for."""

    def __init__(self, files: list[bytes], names: list[str]) -> None:
        self.files, self.names = files, names

    def __len__(self) -> int:
        return len(self.files)

    def __getitem__(self, index: Any) -> np.ndarray:  # type: ignore[override]
        return load_photo(self.files[index], self.names[index])

    def shorter_side(self) -> int:
        """Of the first image that is not damaged."""
        for index in range(len(self) - 1):
            with suppress(StudioError):
                return min(self[index].shape[:2])
        return min(self[-1].shape[:2])


def read_shards(tree: Tree) -> Collection | None:
    names = [name for name in tree.others if suffix_of(name) == ".parquet"]
    if tree.as_released or tree.photos or not names:
        return None
    return shards_of(tree.root, names, tree.root.name)


def shards_of(root: Path, names: list[str], title: str) -> Collection | None:
    """The rows of those of these files that hold images. An id is the file's name and the row's number."""
    columns = {name: found for name in names if (found := _image_column(root / name))}
    size = sum((root / name).stat().st_size for name in columns)
    check_size(root / min(columns, default=""), size, MAX_BYTES, "images in Parquet files")
    files, parts = list[bytes](), list[pd.DataFrame]()
    for name, column in columns.items():
        rows = _read(root / name).to_pydict()
        count = len(rows[column])
        files += [(image or {}).get("bytes") or b"" for image in rows.pop(column)]
        labels = {column_name(key): list(map(cell_text, cells)) for key, cells in rows.items()}
        part = pd.DataFrame(labels, range(count), dtype="string")
        part = part.rename(columns={"id": "given_id", "path": "given_path", "split": "given_split"})
        part["split"] = split_named_in(name)
        part.insert(0, "id", [f"{id_of(name)}/{row}" for row in range(count)])
        part.insert(1, "path", "")
        parts.append(part)
    if not files:
        return None
    table, left_out = pd.concat(parts, ignore_index=True), list[tuple[str, str]]()
    for name in table.columns.drop(["id", "path", "split"]):
        table[name] = typed_labels(table[name].astype("string"), name, left_out)
    images = _StoredImages(files, table["id"].tolist())
    origin = Origin(
        "face" if images.shorter_side() >= _LEAST_FACE else "resize",
        pixels=images,
        layout="images in Parquet",
        label_files=tuple(root / name for name in columns),
        left_out=tuple(left_out),
    )
    return Collection(title, table if table["split"].notna().any() else table.drop(columns="split"), origin)


def _image_column(path: Path) -> str | None:
    for field in _read(path, schema_only=True):
        if f"{field.name}.bytes" in (part.name for part in field.flatten()):
            return field.name
    return None


def _read(path: Path, schema_only: bool = False) -> Any:
    import pyarrow.parquet as parquet

    try:
        return parquet.read_schema(path) if schema_only else parquet.read_table(path)
    except (OSError, ValueError, NotImplementedError) as error:
        raise StudioError(f"{path} is not a whole Parquet file: download it again.") from error
