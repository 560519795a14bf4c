"""Reading codes from the files in which people keep them. No reader unpickles code."""

import csv
import json
import pickle
import re
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile, is_zipfile

import numpy as np
import pandas as pd
import torch
from safetensors import SafetensorError, safe_open

from studio.data.delimited import read_rows
from studio.data.tables import names_photo
from studio.errors import StudioError, check_size, warn

MAX_BYTES = 16_000_000_000
NAMES = ("id", "path")
BARE = "identity"  # the name of a code that has none
_DAMAGE = (
    *(OSError, ValueError, TypeError, LookupError, EOFError, MemoryError, RuntimeError),
    *(BadZipFile, zlib.error, pickle.UnpicklingError, SafetensorError),
)
_FRACTION = re.compile(r"[+-]?(\d*[.,]\d+(e[+-]?\d+)?|\d+e[+-]\d+)", re.IGNORECASE)
_PLAIN_LINE = re.compile(r"#.*\s*|(?!\t)([\s\d.e+-]|nan|inf)*", re.IGNORECASE)  # of the Projector's vectors
_ENOUGH_ROWS = 10
Arrays = dict[str, np.ndarray]


def read_arrays(path: Path) -> Arrays:
    """Everything in the file, by name."""
    read, remedy = _FORMATS[path.suffix.lower()]
    try:
        size = path.stat().st_size
        if is_zipfile(path):
            with ZipFile(path) as archive:
                size = sum(member.file_size for member in archive.infolist())
        check_size(path, size, MAX_BYTES, "unpacked codes")
        content = read(path)
    except _DAMAGE as error:
        raise StudioError(f"{path} is missing, damaged or holds Python objects: {remedy}.") from error
    named = content if isinstance(content, Mapping) else {BARE: content}
    if isinstance(content, tuple) and content and _array(content[0]).ndim == 2:  # such as (codes, names)
        named = {f"item {at + 1}" if at else BARE: each for at, each in enumerate(content)}
    if named and all(names_photo(str(name)) for name in named):  # a code under each photo's name
        named = {"path": list(map(str, named)), BARE: list(named.values())}
    return {str(name): _array(value) for name, value in named.items()}


def _array(value: Any) -> np.ndarray:
    if isinstance(value, torch.Tensor):  # NumPy has no bfloat16, and no floats of one byte.
        narrow = value.is_floating_point() and value.element_size() < 4
        return (value.float() if narrow else value).detach().to_dense().numpy()
    try:
        return np.asarray(list(map(_array, value)) if isinstance(value, list | tuple) else value)
    except ValueError:  # rows of different lengths
        return np.empty(0, object)


def _numpy(path: Path) -> Any:
    with path.open("rb") as file:
        content = np.load(file, allow_pickle=False)
        return content if isinstance(content, np.ndarray) else dict(content)


def _torch(path: Path) -> Any:
    return torch.load(path, map_location="cpu", weights_only=True)


def _safetensors(path: Path) -> Any:
    """The format holds no text, so names are JSON lists in its metadata."""
    with safe_open(path, "pt") as file:
        texts = (file.metadata() or {}).items()
        names = {key: json.loads(text) for key, text in texts if key in NAMES or _lists_photos(text)}
        return names | {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118 (no dict)


def _lists_photos(text: str) -> bool:
    return text.startswith('["') and names_photo(text.removesuffix('"]'))


def _parquet(path: Path) -> Any:
    table = pd.read_parquet(path)
    unnamed = table.index.name is None and pd.api.types.is_integer_dtype(table.index)
    return _columns(table if unnamed or table.index.name in table else table.reset_index(), path)


def _delimited(path: Path) -> Any:
    """A header holds no fractions, though pandas numbers its columns. A title above it is narrower."""
    if not (rows := read_rows(path)):
        return {}
    top = max(range(len(rows)), key=lambda at: len(rows[at].cells))
    header = [] if any(map(_FRACTION.fullmatch, rows[top].cells)) else rows[top].cells
    body = rows[top + bool(header) :]
    names = [name or f"column {at + 1}" for at, name in enumerate(header or [""] * len(rows[top].cells))]
    if len(set(names)) < len(names):
        raise StudioError(f"{path} has two columns of one name: rename one.")
    table = pd.DataFrame([row.cells for row in body], [row.line for row in body], dtype="string")
    table = table.reindex(columns=range(len(names))).set_axis(names, axis=1).astype("string").fillna("")
    table = table.loc[:, (table != "").any()]
    for name in table:
        if name.lower() not in NAMES and table[name].str.fullmatch(_FRACTION).any():
            numbers = _numbers(table[name], path)
            table[name] = numbers.astype(int) if _is_a_label(numbers.to_numpy()) else numbers
    return _columns(table, path)


def _is_a_label(numbers: np.ndarray) -> bool:
    """Whole numbers that vary are a class or a row's number, however they are written."""
    return bool(len(numbers) >= _ENOUGH_ROWS and (numbers % 1 == 0).all() and np.ptp(numbers))


def _numbers(cells: pd.Series, path: Path) -> pd.Series:
    numbers = pd.to_numeric(cells.str.replace(",", "."), errors="coerce").astype(float)
    if len(wrong := cells[numbers.isna()]):
        raise StudioError(
            f"Line {wrong.index[0]} of {path} has {wrong.iloc[0]!r} in {cells.name}: "
            "write a plain number there, or delete the row."
        )
    return numbers


def _columns(table: pd.DataFrame, path: Path) -> Any:
    """A column of lists is a code. Without one, the columns of floats together are the code."""
    lists = [name for name in table if len(table) and isinstance(table[name].iloc[0], np.ndarray)]
    floats = [] if lists else [name for name in table.select_dtypes("floating") if name not in NAMES]
    if 0 < 2 * len(odd := [name for name in floats if not re.search(r"\d", str(name))]) < len(floats):
        warn(f"The code in {path} includes the column {', '.join(odd)}: delete that if it is a label.")
    columns = {
        str(name).lower() if str(name).lower() in NAMES else name: table[name].tolist()
        for name in table.columns.drop(floats)
    }
    return columns | ({BARE: table[floats].to_numpy(float)} if floats else {})


def _projector(path: Path) -> Any:
    """The vectors have no header. The metadata beside them has one only if it has several columns."""
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        cells = (first := file.readline()).split()
    if not _PLAIN_LINE.fullmatch(first) or (len(cells) > 3 and cells == list(map(str, range(len(cells))))):
        return _delimited(path)
    arrays: dict[str, Any] = {BARE: np.loadtxt(path, delimiter="\t", ndmin=2, encoding="utf-8-sig")}
    if _is_a_label(arrays[BARE][:, 0]) and (arrays[BARE] % 1).any():
        warn(f"The code in {path} starts with a column of whole numbers: delete that if it is an index.")
    stems = [
        re.sub("(?i)tensors?|vectors?|vecs|embeddings?", word, path.stem) for word in ("metadata", "meta")
    ]
    beside = (path.with_stem(stem) for stem in (*stems, f"{path.stem}_metadata", "metadata"))
    if metadata := next((each for each in beside if each != path and each.is_file()), None):
        text = metadata.read_text(encoding="utf-8-sig").rstrip("\r\n")
        rows = list(csv.reader(text.splitlines(), delimiter="\t", quoting=csv.QUOTE_NONE))
        header = [cell.strip().lower() for cell in rows.pop(0)] if len(rows) > len(arrays[BARE]) else []
        if len(rows) != len(arrays[BARE]):
            raise StudioError(
                f"{metadata} does not have a line for each row of {path.name}: export both again."
            )
        if not header and len(set(map(tuple, rows))) == len(rows):  # Labels repeat, and names do not.
            header = ["id"]
        columns = {
            name: ["".join(row[at : at + 1]).strip() for row in rows] for at, name in enumerate(header)
        }
        arrays |= {
            name: each for name, each in columns.items() if name in NAMES or all(map(names_photo, each))
        }
    return arrays


_SAVEZ = "save plain arrays with numpy.savez, and ids as numpy.array(ids, dtype=str)"
_SAVE = "save a tensor, or a dict of tensors and lists of ids, with torch.save"
_FORMATS = {
    ".npz": (_numpy, _SAVEZ),
    ".npy": (_numpy, "save a plain array with numpy.save"),
    ".pt": (_torch, _SAVE),
    ".pth": (_torch, _SAVE),
    ".safetensors": (_safetensors, "save it again"),
    ".parquet": (_parquet, "save it again"),
    ".tsv": (_projector, "give the Projector's file of vectors, with only numbers and tabs in it"),
    ".csv": (_delimited, "save it again"),
}
