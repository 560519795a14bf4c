"""The images that a page offers for an FLF model: those that we may ship, or some of the user's own."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from studio.data.collection import Collection
from studio.data.drawn_digits import drawn_digits
from studio.data.gallery import gallery_photos
from studio.data.preparing import prepare
from studio.explore.coded_image import CodedImage
from studio.faces.face import find_faces, landmarks_beside, load_face
from studio.faces.photo import load_photo

if TYPE_CHECKING:
    from studio.models.model import Model

MAX_SAMPLES = 128
_FIRST_FACES = ("11-neutral", "04-smiling", "30-neutral", "21-smiling")
_FIRST_DIGITS = ("3, upright", "7, slanted", "4, bold", "2, slanted", "5, printed")
_GALLERY_CREDIT = (
    "Each gallery face averages four people of the Face Research Lab London Set "
    "(DeBruine and Jones, 2017, CC BY 4.0). None is a real person."
)


@dataclass(frozen=True)
class Samples:
    thumbnails: list[Path] | list[np.ndarray]
    openers: list[Callable[[], CodedImage]]
    first: list[int]  # those that the page opens with
    credit: str
    donors: tuple[int, ...] = (0, 0, 0)  # which of those first give d, s and l


def open_photo(model: "Model", name: str, source: Path | np.ndarray) -> CodedImage:
    """For a model of faces, the largest face in the photo."""
    if model._preprocessing.align == "resize":
        return CodedImage.of(model, name, load_photo(source, name))
    if isinstance(source, Path) and landmarks_beside(source):
        return CodedImage.of(model, name, load_face(source))
    return CodedImage.of(model, name, next(find_faces(load_photo(source, name), name)))


def samples_for(model: "Model", collection: Collection | None = None) -> Samples:
    if collection is not None:
        return _from_collection(model, collection)
    if model._flf.y.columns == ["digit"]:
        digits = drawn_digits()
        openers = [partial(open_photo, model, *named) for named in digits.items()]
        first = list(map(list(digits).index, _FIRST_DIGITS))
        return Samples(
            list(digits.values()),
            list(openers),
            first,
            "The sample digits are drawn by the studio.",
            (0, 1, 1),
        )
    paths = gallery_photos()
    openers = [
        partial(open_photo, model, f"Composite {path.stem.replace('-', ', ')}", path) for path in paths
    ]
    first = list(map([path.stem for path in paths].index, _FIRST_FACES))
    return Samples(paths, list(openers), first, _GALLERY_CREDIT, (0, 3, 0))


def _from_collection(model: "Model", collection: Collection) -> Samples:
    rows = np.sort(np.random.default_rng(0).permutation(len(collection))[:MAX_SAMPLES])
    data = prepare(collection.select(rows), model._preprocessing)
    squares, table = list(data.images(slice(None))), data.collection.table
    originals = collection._pixels is None and collection._framing is None  # else the square is all there is
    openers: list[Callable[[], CodedImage]] = [
        partial(open_photo, model, name, Path(path))
        if originals
        else partial(CodedImage.of, model, name, square)
        for name, path, square in zip(table["id"], table["path"], squares, strict=True)
    ]
    first = sorted(set(np.linspace(0, len(data) - 1, len(_FIRST_FACES)).round().astype(int).tolist()))
    return Samples(
        squares, openers, first, f"{len(data):,} of the {len(collection):,} images of {collection.name}."
    )
