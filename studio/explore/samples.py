"""The images that the swap and codes pages offer: those that we may ship, or some of the user's own."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from studio.data.aligned_set import AlignedSet
from studio.data.aligning import Preprocessing
from studio.data.collection import Collection
from studio.data.gallery import gallery_photos
from studio.data.preprocess import original, preprocess
from studio.errors import StudioError
from studio.explore.photo import Photo
from studio.faces.face import load_face
from studio.faces.photo import load_photo
from studio.progress import Progress, silent

if TYPE_CHECKING:
    from studio.models.checkpoint import Checkpoint

MAX_SAMPLES = 128
_FIRST_SWAP = ("11-smiling", "04-smiling")
_FIRST_FACES = ("11-neutral", "04-smiling", "30-neutral", "21-smiling")
_FIRST_DIGITS = ("3, upright", "7, slanted", "4, bold", "2, slanted", "5, printed")
_GALLERY_CREDIT = (
    "Each gallery face averages four people of the Face Research Lab London Set "
    "(DeBruine and Jones, 2017, CC BY 4.0). None is a real person."
)


@dataclass(frozen=True)
class Samples:
    thumbnails: list[Path] | list[np.ndarray]
    openers: list[Callable[[], Photo]]
    first: list[int]  # those that the page opens with
    credit: str
    donors: tuple[int, ...] = (0, 0, 0)  # which of those first give d, s and l

    def first_photos(self) -> list[Photo]:
        return [self.openers[place]() for place in self.first]


def faces_to_swap(collection: Collection | None = None, progress: Progress = silent) -> Samples:
    if collection is None or is_gallery(collection):
        return _gallery(_FIRST_SWAP)
    return _from_collection(collection, Preprocessing("face", face_size(collection)), 2, False, progress)


def samples_for(
    model: "Checkpoint", collection: Collection | None = None, progress: Progress = silent
) -> Samples:
    if collection is not None and not is_gallery(collection):
        return _from_collection(collection, model.preprocessing, len(_FIRST_FACES), True, progress)
    if model.y.columns == ["digit"]:
        from studio.data.drawn_digits import drawn_digits  # late: SciPy would slow the swap page's start

        digits = drawn_digits()
        openers: list[Callable[[], Photo]] = [partial(Photo, *named) for named in digits.items()]
        first = list(map(list(digits).index, _FIRST_DIGITS))
        return Samples(
            list(digits.values()), openers, first, "The sample digits are drawn by the studio.", (0, 1, 1)
        )
    return replace(_gallery(_FIRST_FACES), donors=(0, 3, 0))


def member(collection: Collection, place: int, model: "Checkpoint | None" = None) -> Photo:
    """One image of a collection, as an FLF `model` takes it, or else as a face to swap."""
    one = collection.select([place])
    wanted = model.preprocessing if model else Preprocessing("face", face_size(collection))
    examined = preprocess(one, wanted, lenient=True)
    if not len(examined):
        raise StudioError(examined.skipped["reason"].iloc[0])
    return _opened(examined, 0, model is not None)


def is_gallery(collection: Collection) -> bool:
    return collection.origin.source == "gallery" and not collection.origin.selected


def face_size(collection: Collection) -> int:
    """That of the shipped models, whose cache is then shared."""
    return (
        len(collection.origin.pixels[0])
        if collection.origin.prepared and collection.origin.pixels is not None
        else 64
    )


def _gallery(first: tuple[str, ...]) -> Samples:
    paths = gallery_photos()
    openers: list[Callable[[], Photo]] = [partial(_composite, path) for path in paths]
    return Samples(paths, openers, list(map([path.stem for path in paths].index, first)), _GALLERY_CREDIT)


def _composite(path: Path) -> Photo:
    name = f"Composite {path.stem.replace('-', ', ')}"
    return Photo(name, replace(load_face(path), name=name, landmark_model="gallery"))


def _from_collection(
    collection: Collection, wanted: Preprocessing, count: int, as_trained: bool, progress: Progress
) -> Samples:
    some = collection.select(np.sort(np.random.default_rng(0).permutation(len(collection))[:MAX_SAMPLES]))
    if not len(some):
        raise StudioError(f"The selection from {collection.name} is empty: select at least one image.")
    examined = preprocess(some, wanted, progress, lenient=True)
    if not (rows := list(range(len(examined)))):
        raise StudioError(f"No image of {collection.name} is usable. {examined.skipped['reason'].iloc[0]}")
    return Samples(
        list(map(load_photo, examined.thumbnails(rows))),
        [partial(_opened, examined, row, as_trained) for row in rows],
        sorted(set(np.linspace(0, len(rows) - 1, count).round().astype(int).tolist())),
        f"{'A sample of ' * (len(some) < len(collection))}{len(rows):,} of the {len(collection):,} images of "
        f"{collection.name}.",
    )


def _opened(examined: AlignedSet, row: int, as_trained: bool) -> Photo:
    collection = examined.collection
    if as_trained and (collection.origin.pixels is not None or collection.origin.framing):
        return Photo(collection.table["id"].iloc[row], np.array(examined.images(np.array([row]))[0]))
    return Photo(collection.table["id"].iloc[row], original(examined, row))
