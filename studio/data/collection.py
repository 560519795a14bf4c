"""A set of images with a table of labels."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from studio.errors import StudioError
from studio.faces.detection import Box
from studio.faces.photo import load_photo
from studio.faces.resample import rescale
from studio.markup import cell_output, html_table, picture

_SHOWN = 8  # images and columns, in a notebook
TARGET_NAMES = ("person", "identity", "subject", "label", "class", "name", "digit")
READER_VERSION = 2  # Stored work records it. Version 1, the first release, knew fewer layouts and formats.


@dataclass(frozen=True)
class Framing:
    """What a public data set knows about where its faces are."""

    box: Callable[[int, int], Box]  # the face's box, from an image's width and height
    detect: bool  # if true, the box is used only when the detector finds no face near it
    square: Callable[[int, int], Box] | None = None  # the aligned square, if all images share one

    @property
    def name(self) -> str:
        """What tells it from another set's framing in the cache."""
        return f"{self.box.__module__}.{self.box.__name__}"


@dataclass(frozen=True, eq=False)
class Origin:
    """Where a collection came from, and what its reader knows about it. This is not public."""

    align: str = "face"  # the alignment that suits its images
    framing: Framing | None = None
    benchmark: bool = False  # a published benchmark is never scored with an image missing
    pairs: Path | None = None  # its own verification pairs
    terms: str = ""
    pixels: Sequence[np.ndarray] | np.ndarray | None = None  # by the table's index, for sets without files
    fingerprint: str = ""  # of `pixels`, if they are too many to hash one by one or to copy into the cache
    factors: tuple[str, ...] = ()  # the columns from which the images were generated
    prepared: Path | None = None  # the prepared folder that it was opened from
    source: str = ""  # what `open_collection` would open it from
    selected: bool = False  # whether it is only a part of that source
    layout: str = "arrays of images"  # in words: what the reader took the source for
    label_files: tuple[Path, ...] = ()  # the files that were read, apart from photos and pairs
    left_out: tuple[tuple[str, str], ...] = ()  # each file, row or cell that was not used, and why
    reader_version: int = READER_VERSION
    upright_only: bool = False  # whether sideways photos are left out, as the first release left them
    kept_note: str = ""  # for the user, if it was read the old way for the sake of stored work


@dataclass(frozen=True, eq=False, repr=False)
class Collection:
    """Images with labels. `table` has a row per image: `id`, `path` (which may be empty) and the labels."""

    name: str
    table: pd.DataFrame
    origin: Origin = Origin()

    def __len__(self) -> int:
        return len(self.table)

    def __repr__(self) -> str:
        return f"Collection({self.name!r}, {len(self):,} images, columns: {', '.join(self.table.columns)})"

    def _repr_html_(self) -> str:
        pictures = []
        for row in np.unique(np.linspace(0, len(self) - 1, min(len(self), _SHOWN)).astype(int)):
            with suppress(StudioError):  # a file that is gone must not keep the rest from showing
                image = self.image(row)
                pictures.append(
                    picture(rescale(image, 128 / max(image.shape))[0], self.table["id"].iloc[row], 84)
                )
        head = self.table.drop(columns="path", errors="ignore").head(4).astype("string").fillna("")
        lines = [line[:_SHOWN] for line in (list(map(str, head)), *head.to_numpy().tolist())]
        more = f"Columns: {', '.join(map(str, self.table))}. {self.origin.terms}"
        heading = f"{self.name}: {len(self):,} image{'s' * (len(self) != 1)}"
        return cell_output(heading, f"<div>{''.join(pictures)}</div>", html_table(lines, _SHOWN), note=more)

    def image(self, row: int) -> np.ndarray:
        """The pixels of the image at this position in the table."""
        return load_photo(sources(self, [row])[0])

    def select(self, rows: Sequence[int] | Sequence[bool] | np.ndarray | pd.Series) -> "Collection":
        """The images at these positions, or where a mask is true: `c.select(c.table.age > 30)`."""
        if isinstance(rows, pd.Series) and pd.api.types.is_bool_dtype(rows):
            rows = in_order_of(self.table, rows)
        return replace(
            self, table=self.table.iloc[np.asarray(rows)], origin=replace(self.origin, selected=True)
        )


def in_order_of(table: pd.DataFrame, mask: pd.Series) -> pd.Series:
    """A mask that was made from a sorted or shuffled table, with its entries in the order of this one.

    Its index may be the table's own, the ids, or positions. Any other mask stays as it is.
    """
    positions = pd.RangeIndex(len(table))
    if len(mask) == len(table) and mask.index.is_unique and not mask.index.equals(positions):
        for index in (table.index, pd.Index(table["id"]), positions):
            if index.is_unique and index.isin(mask.index).all():
                return mask.reindex(index)
    return mask


def sources(collection: Collection, rows: Sequence[int] | np.ndarray) -> list[Path | np.ndarray]:
    """The file or the pixels of each of these rows."""
    if collection.origin.pixels is not None:
        return [np.array(collection.origin.pixels[index]) for index in collection.table.index[rows]]
    return [Path(path) for path in collection.table["path"].iloc[rows]]


def input_files(collection: Collection) -> list[str]:
    """Every file that the collection is read from."""
    origin = collection.origin
    own = [
        origin.source,
        *origin.label_files,
        origin.pairs,
        *(origin.prepared.iterdir() if origin.prepared else ()),
    ]
    return [*map(str, filter(None, own)), *filter(None, collection.table["path"].tolist())]


def column_name(text: str) -> str:
    """Column names are kept in lower case, so that they match however they are typed."""
    return " ".join(text.split()).lower()


def column(collection: Collection, name: str) -> pd.Series:
    if column_name(name) not in collection.table:
        known = ", ".join(collection.table.columns)
        raise StudioError(f"{collection.name} has no column {name!r}: choose from {known}.")
    return collection.table[column_name(name)]


def label_name(collection: Collection, typed: str) -> str:
    """A table's own column id, if it repeats, had to give way to the images' ids."""
    name = column_name(typed)
    return "given_id" if name == "id" and "given_id" in collection.table else name


def default_target(collection: Collection) -> str | None:
    """The column that says who or what each image shows."""
    return next((name for name in TARGET_NAMES if name in collection.table), None)


def class_numbers(labels: pd.Series) -> np.ndarray:
    """A number per distinct label, and -1 where the label is missing."""
    return pd.factorize(labels.astype("string"), sort=True)[0]


def binary_columns(table: pd.DataFrame) -> list[str]:
    numeric = table.drop(columns=list(TARGET_NAMES), errors="ignore").select_dtypes(["number", "bool"])
    return [name for name in numeric if set(numeric[name].dropna().unique()) == {0, 1}]
