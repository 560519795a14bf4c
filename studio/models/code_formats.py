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

from studio.errors import StudioError, check_size

MAX_BYTES = 16_000_000_000
NAMES = ("id", "path")
BARE = "identity"  # the name of a code that has none
_DAMAGE = (
    *(OSError, ValueError, TypeError, LookupError, EOFError, MemoryError, RuntimeError),
    *(BadZipFile, zlib.error, pickle.UnpicklingError, SafetensorError),
)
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
        names = {key: json.loads(text) for key, text in (file.metadata() or {}).items() if key in NAMES}
        return names | {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118 (no dict)


def _parquet(path: Path) -> Any:
    """A column of lists is a code. Without one, the columns of floats together are the code."""
    table = pd.read_parquet(path)
    table = table.reset_index() if str(table.index.name).lower() in NAMES else table
    lists = [name for name in table if len(table) and isinstance(table[name].iloc[0], np.ndarray)]
    floats = [] if lists else [name for name in table.select_dtypes("floating") if name not in NAMES]
    columns = {
        str(name).lower() if str(name).lower() in NAMES else name: table[name].tolist()
        for name in table.columns.drop(floats)
    }
    return columns | ({BARE: table[floats].to_numpy(float)} if floats else {})


def _projector(path: Path) -> Any:
    """The vectors have no header. The metadata beside them has one only if it has several columns."""
    arrays: dict[str, Any] = {BARE: np.loadtxt(path, delimiter="\t", ndmin=2, encoding="utf-8-sig")}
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
        arrays |= {
            name: [row[header.index(name)].strip() for row in rows] for name in NAMES if name in header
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
}
