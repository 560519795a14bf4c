"""The images that the swap and codes pages offer: the built-in ones, or some of the user's collection."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from studio.data.aligned_set import AlignedSet
from studio.data.aligning import Preprocessing
from studio.data.collection import Collection
from studio.data.gallery import LIT_DIR, gallery_photos
from studio.data.preprocess import original, preprocess
from studio.errors import StudioError
from studio.faces.face import load_face
from studio.faces.photo import load_photo
from studio.models.encoder import Encoder
from studio.progress import Progress, silent
from studio.workspace.photo import Photo

MAX_SAMPLES = 128
_FIRST_SWAP = ("11-smiling", "04-smiling")
_FIRST_FACES = ("11-neutral", "04-smiling", "30-neutral", "21-smiling")
_EVENLY_LIT = "21-smiling"
_FIRST_DIGITS = ("3, upright", "7, slanted", "4, bold", "2, slanted", "5, printed")
_GALLERY_CREDIT = (
    "Each gallery face averages four people of the Face Research Lab London Set "
    "(DeBruine and Jones, 2017, CC BY 4.0). None is a real person."
)


@dataclass(frozen=True)
class Samples:
    thumbnails: list[Path] | list[np.ndarray]
    openers: list[Callable[[], Photo]]
    first: list[int]  # the samples that the page opens with
    credit: str
    donors: tuple[int, ...] = (0, 0, 0)  # which of those first samples give d, s and l
    built_in: bool = True

    def first_photos(self) -> tuple[Photo, ...]:
        return tuple(self.openers[number]() for number in self.first)


def samples_for(
    model: Encoder | None, collection: Collection | None = None, progress: Progress = silent
) -> Samples:
    """Images as a decoder's `model` takes them, or without a model, faces to swap."""
    if collection is not None and not is_gallery(collection):
        return _from_collection(collection, model, progress)
    if model is None:
        return _gallery(_FIRST_SWAP, gallery_photos())
    if reads_digits(model):
        from studio.data.drawn_digits import drawn_digits  # late: SciPy would slow the swap page's start

        digits = drawn_digits()
        openers: list[Callable[[], Photo]] = [partial(Photo, *named) for named in digits.items()]
        first = list(map(list(digits).index, _FIRST_DIGITS))
        return Samples(
            list(digits.values()), openers, first, "The sample digits are drawn by the studio.", (0, 1, 1)
        )
    if model.s.columns == ["lighting"]:
        lit = sorted(LIT_DIR.glob("*.jpg"))
        # An evenly lit face takes a new light best, so it is the one that is edited.
        samples = _gallery([_EVENLY_LIT, *(path.stem for path in lit)], [*lit, *gallery_photos()])
        return replace(
            samples, donors=(0, 4, 0), credit=f"{samples.credit} flf-lighting relit the first few."
        )
    return replace(_gallery(_FIRST_FACES, gallery_photos()), donors=(0, 3, 0))


def member_photo(collection: Collection, index: int, model: Encoder | None = None) -> Photo:
    """One image of a collection as a decoder's `model` takes it, or without a model, as a face to swap."""
    aligned = preprocess(collection.select([index]), preprocessing_of(model, collection), lenient=True)
    if not len(aligned):
        raise StudioError(aligned.skipped["reason"].iloc[0])
    return photo_at(aligned, 0, model)


def photo_at(aligned: AlignedSet, row: int, model: Encoder | None = None) -> Photo:
    """A public set's images reach a `model` as the squares that it would be trained on."""
    origin = aligned.collection.origin
    as_square = model is not None and (origin.pixels is not None or origin.framing)
    # A model of heads needs the landmarks, and so may someone else's model of faces.
    as_square = as_square and aligned.preprocessing.align != "head"
    as_square = as_square and not (model and model.foreign and aligned.preprocessing.finds_faces)
    content = np.array(aligned.images(np.array([row]))[0]) if as_square else original(aligned, row)
    return Photo(aligned.collection.table["id"].iloc[row], content)


def preprocessing_of(model: Encoder | None, collection: Collection) -> Preprocessing:
    """Without a model, faces are aligned at the shipped models' size, so that they share one cache."""
    if model is not None:
        return model.preprocessing_for(collection)
    origin = collection.origin
    return Preprocessing(
        "face", len(origin.pixels[0]) if origin.prepared and origin.pixels is not None else 64
    )


def is_gallery(collection: Collection) -> bool:
    return collection.origin.source == "gallery" and not collection.origin.selected


def reads_digits(model: Encoder) -> bool:
    return model.y.columns == ["digit"]


def _gallery(first: Sequence[str], paths: list[Path]) -> Samples:
    openers: list[Callable[[], Photo]] = [partial(_composite, path) for path in paths]
    return Samples(paths, openers, list(map([path.stem for path in paths].index, first)), _GALLERY_CREDIT)


def _composite(path: Path) -> Photo:
    name = f"Composite {path.stem.replace('-', ', ').replace('_', ' ')}"
    return Photo(name, replace(load_face(path), name=name, landmark_model="gallery"))


def _from_collection(collection: Collection, model: Encoder | None, progress: Progress) -> Samples:
    some = collection.select(np.sort(np.random.default_rng(0).permutation(len(collection))[:MAX_SAMPLES]))
    aligned = preprocess(some, preprocessing_of(model, collection), progress, lenient=True)
    if not (rows := list(range(len(aligned)))):
        raise StudioError(f"No image of {collection.name} is usable. {aligned.skipped['reason'].iloc[0]}")
    count = len(_FIRST_FACES if model else _FIRST_SWAP)
    return Samples(
        list(map(load_photo, aligned.thumbnails(rows))),
        [partial(photo_at, aligned, row, model) for row in rows],
        sorted(set(np.linspace(0, len(rows) - 1, count).round().astype(int).tolist())),
        f"{'A sample of ' * (len(some) < len(collection))}{len(rows):,} of the {len(collection):,} images of "
        f"{collection.name}.",
        built_in=False,
    )
