"""The photos that a set of stimuli is made from: one photo, a collection, or a table of pairs."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np

from studio.data.account import log
from studio.data.aligning import framed_face
from studio.data.collection import Collection, Framing
from studio.data.delimited import TABLE_SUFFIXES, read_rows
from studio.data.opening import open_collection
from studio.data.tables import header_among
from studio.errors import StudioError
from studio.faces.face import Face, landmarks_beside, load_face
from studio.faces.photo import SUFFIXES, load_photo
from studio.stimuli.earlier_output import without_earlier_output


@dataclass(frozen=True)
class Input:
    """A photo, which is read only when it is needed."""

    name: str
    path: Path | None
    read_image: Callable[[], np.ndarray]
    read_face: Callable[[], Face]

    @classmethod
    def of(cls, path: Path, tem: bool, name: str | None = None, fast: bool = False) -> "Input":
        """With `tem`, the landmarks are those of the `.tem` file beside the photo."""
        read_face = partial(_face_with_tem, path) if tem else partial(load_face, path, fast=fast)
        return cls(name or str(path), path, partial(load_photo, path), read_face)


@dataclass(frozen=True)
class Pair:
    a: Input
    b: Input
    labels: dict[str, str] = field(default_factory=dict)  # the other cells of its row in a table


def is_photo(name: str) -> bool:
    return Path(name).suffix.lower() in SUFFIXES


def open_inputs(source: str, tem: bool, fast: bool = False) -> list[Input]:
    """One photo, or those of anything that `open_collection` opens."""
    if is_photo(source) and not Path(source).expanduser().is_dir():
        return [Input.of(Path(source).expanduser(), tem, fast=fast)]
    return inputs_of(without_earlier_output(open_collection(source), source), tem, fast)


def inputs_of(collection: Collection, tem: bool, fast: bool = False) -> list[Input]:
    framing, inputs = collection.origin.framing, []
    for row, (name, path) in enumerate(collection.table[["id", "path"]].itertuples(index=False)):
        file = Path(path) if isinstance(path, str) and path else None
        if file and (tem or not framing):
            inputs.append(Input.of(file, tem, name, fast))
        elif tem:
            raise StudioError(
                f"{collection.name} has no photo files for .tem files to lie beside: omit --tem."
            )
        else:
            read_image = partial(collection.image, row)
            inputs.append(Input(name, file, read_image, partial(_face_in, read_image, framing)))
    return inputs


def read_pairs(source: str, tem: bool) -> list[Pair] | None:
    """The pairs of a table in which two columns name photos, or None if `source` is no such table.

    Paths count from the table's folder. A header is optional.
    """
    path = Path(source).expanduser()
    if path.suffix.lower() not in TABLE_SUFFIXES:
        return None
    rows = read_rows(path)
    photo_columns = [[index for index, cell in enumerate(row.cells) if is_photo(cell)] for row in rows]
    first = next((index for index, columns in enumerate(photo_columns) if columns), None)
    if first is None or 2 * sum(len(columns) >= 2 for columns in photo_columns) < len(rows) - first:
        return None
    columns = max(photo_columns, key=len)
    if len(columns) > 2:
        raise StudioError(f"{path} names photos in {len(columns)} columns: keep the two that make each pair.")
    first = 1 + header_among(rows[:first], columns[0], len(rows[first].cells))
    header = rows[first - 1].cells if first and len(rows[first - 1].cells) > 1 else []
    pairs = []
    for row, named in zip(rows[first:], photo_columns[first:], strict=True):
        if named != columns:
            raise StudioError(
                f"Line {row.line} of {path} does not name two photos: complete it or remove it."
            )
        a, b = (
            Input.of(
                path.parent / Path(row.cells[index].replace("\\", "/")).expanduser(), tem, row.cells[index]
            )
            for index in columns
        )
        cells = enumerate(zip(header, row.cells, strict=False))
        pairs.append(
            Pair(a, b, {name: cell for index, (name, cell) in cells if name and index not in columns})
        )
    log.info("Read %s as a table of pairs: %d of them.", path.name, len(pairs))
    return pairs


def _face_with_tem(photo: Path) -> Face:
    if not (landmarks := landmarks_beside(photo, ".tem")):
        raise StudioError(f"{photo} has no .tem file beside it: add {photo.with_suffix('.tem').name}.")
    return load_face(photo, landmarks=landmarks)


def _face_in(read_image: Callable[[], np.ndarray], framing: Framing | None) -> Face:
    return framed_face(read_image(), framing)[0] if framing else load_face(read_image())
