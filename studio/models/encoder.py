"""The model protocol: what our checkpoints, users' objects and files of codes all answer."""

import copy
import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice, starmap
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from studio.data.aligned_set import AlignedSet, Squares
from studio.data.aligning import MAX_SIZE, MIN_SIZE, AlignedImage, Preprocessing
from studio.data.collection import Collection
from studio.data.disk_cache import DiskCache, key_of
from studio.data.gallery import gallery_photos
from studio.data.labels import Labels
from studio.data.prepared import read_manifest
from studio.errors import StudioError, warn
from studio.faces.face import Face, FaceSource
from studio.faces.photo import name_of
from studio.faces.shape import mirrored
from studio.progress import Progress, silent

Codes = dict[str, np.ndarray]
_USUAL_SIZE = 112  # what most published face models take
_CHUNK = 512


class ModelError(StudioError):
    """A model failed on the image in this `row` of a batch. Whoever knows the image's name adds it."""

    def __init__(self, fault: str, remedy: str, row: int = 0) -> None:
        super().__init__(f"{fault}: {remedy}.")
        self.fault, self.remedy, self.row = fault, remedy, row

    def naming(self, image: str) -> StudioError:
        return StudioError(f"{self.fault} for {image}: {self.remedy}.")


class Encoder:
    """A model as the engine sees it. The defaults describe one about which we know nothing."""

    name: str
    preprocessing: Preprocessing | None = None  # the input that it wants; None if any will do
    code_sizes: Mapping[str, int] = {}  # empty if only encoding would tell
    takes_images = True  # a file of codes cannot be shown a new image
    decodes = False
    foreign = False  # whether it is someone else's network, of which we have only `encode` and `decode`
    y = s = Labels({})  # the class labels and the attributes that it learnt to tell apart
    method = ""  # the name in `METHODS` of what trained it, if the studio did
    training: Mapping[str, Any] = {}  # the record of that run
    report: Mapping[str, Any] = {}  # the scores that its run stored
    recipe: Mapping[str, Any] = {}  # whatever decides its codes, beside its weights and its input
    revision = 0  # goes up when the same weights give corrected codes, so that no cache keeps the old ones
    folder: Path | None = None  # of its checkpoint
    source = ""  # what `open_encoders` would open it from; empty if it exists only in Python
    batch_size = 256

    def encode_batch(self, squares: Squares) -> Codes:
        raise NotImplementedError

    def decode(self, codes: Mapping[str, Any]) -> np.ndarray:
        """`(N, H, W, 3)` `uint8` images. A code with one row serves for all rows."""
        raise StudioError(
            f"{self.name} has no decoder: use an FLF model, such as flf-faces, or one with `decode`."
        )

    def seen(self, images: np.ndarray) -> np.ndarray:
        """The part of each aligned square that the model sees, as it sees it."""
        return images

    def checksum(self) -> str:
        """Of its weights. It is empty if we cannot see them, and then its codes are not cached."""
        return ""

    def matched_to(self, collection: Collection) -> Self:
        """A copy that suits this collection. A file of codes, say, then knows which row is which image."""
        return self

    def covers(self, table: pd.DataFrame) -> np.ndarray:
        """For each image of a collection's table, whether this can give its codes."""
        return np.ones(len(table), bool)

    def codes_of(self, table: pd.DataFrame) -> Codes:
        """The stored codes of a table's images, for a model that takes no images."""
        raise NotImplementedError

    @property
    def attributes(self) -> list[str]:
        """The names of the columns of its code `s`."""
        return self.s.names if "s" in self.code_sizes else []

    @property
    def for_other_images(self) -> str:
        """What to do if it wants faces, and the images show none."""
        return "For images that are not faces, use a model that resizes them, such as flf-digits."

    def code_names(self) -> tuple[str, ...]:
        """A model that has not said which codes it has is shown a face. It has none if it fails on that."""
        if not self.code_sizes:
            with suppress(StudioError):
                self.encode_sample()
        return tuple(self.code_sizes)

    def encode_sample(self) -> Codes:
        return self.encode_photos(gallery_photos()[:1])

    def renamed(self, name: str) -> Self:
        renamed = copy.copy(self)
        renamed.name = name
        return renamed

    def preprocessing_for(self, collection: Collection) -> Preprocessing:
        origin = collection.origin
        size = read_manifest(origin.prepared)["size"] if origin.prepared else _USUAL_SIZE
        if origin.fingerprint and origin.pixels is not None:  # An array's images keep their size.
            size = min(max(len(origin.pixels[0]), MIN_SIZE), MAX_SIZE)
        return self.preprocessing or Preprocessing(origin.align, size)

    def encode(self, data: AlignedSet, mirror: bool = False, progress: Progress = silent) -> Codes:
        def batches() -> Iterator[Squares]:
            for number, (images, landmarks) in enumerate(data.batches(self.batch_size), start=1):
                yield (
                    Squares(images[:, :, ::-1], mirrored(landmarks, images.shape[2]))
                    if mirror
                    else Squares(images, landmarks)
                )
                progress(f"Encoding with {self.name}", min(number * self.batch_size, len(data)), len(data))

        return self.encode_squares(batches(), data.collection.table["id"].array)

    def encode_photos(self, photos: Iterable[FaceSource]) -> Codes:
        """Photos are read a batch at a time. An unusable one raises an error that names it."""
        preprocessing = self.preprocessing or Preprocessing("face", _USUAL_SIZE)
        names: list[str] = []

        def aligned(position: int, photo: FaceSource) -> AlignedImage:
            name = photo.name if isinstance(photo, Face) else name_of(photo)
            names.append(name.replace("the given image", f"input {position}"))
            try:
                image = preprocessing(photo)
            except StudioError as error:
                raise type(error)(str(error).replace("the given image", f"input {position}")) from None
            return replace(image, original=image.square)  # a batch of whole photos could fill the memory

        stream = starmap(aligned, enumerate(photos))
        batches = iter(lambda: list(islice(stream, self.batch_size)), [])
        return self.encode_squares(map(Squares.of, batches), names)

    def encode_squares(self, squares: Squares | Iterable[Squares], names: Sequence[str] = ()) -> Codes:
        """The one encode loop. `names` are those of the images, for messages."""

        def name(row: int) -> str:
            return names[row] if row < len(names) else "an image that the studio made or aligned"

        parts = {code: [np.empty((0, size), np.float32)] for code, size in self.code_sizes.items()}
        done = 0
        for images, landmarks in [squares] if isinstance(squares, Squares) else squares:
            for start in range(0, len(images), self.batch_size):
                rows = slice(start, start + self.batch_size)
                try:
                    batch = self.encode_batch(Squares(images[rows], landmarks[rows]))
                except ModelError as error:
                    raise error.naming(name(done + start + error.row)) from error.__cause__
                for code, values in batch.items():
                    parts.setdefault(code, []).append(values)
            done += len(images)
        codes = {code: np.concatenate(arrays) for code, arrays in parts.items()}
        if self.foreign:
            _check_zeros(codes, self.name, name)
        return codes


def _check_zeros(codes: Codes, model: str, name: Callable[[int], str]) -> None:
    """A code of zeros has no direction. A sparse code may have a few, but a broken model has no other."""
    zero = {code: np.count_nonzero(values, axis=1) == 0 for code, values in codes.items()}
    if zero and all(len(rows) > 1 and rows.all() for rows in zero.values()):
        raise StudioError(f"{model} gave only zeros, for {name(0)} and every other image: check its weights.")
    for code, rows in zero.items():
        if rows.any():
            warn(
                f"The {code} code of {model} is all zeros for {name(int(rows.argmax()))}: "
                "such a code has a cosine of 0 with every other."
            )


def code_tables(result: Any, count: int, model: str) -> Codes:
    """What a model returned, as finite `float32` tables. A bare array is taken to be an identity code."""
    codes = {}
    for name, value in (result if isinstance(result, Mapping) and result else {"identity": result}).items():
        try:
            table = np.asarray(
                value.detach().float().cpu() if hasattr(value, "detach") else value, np.float32
            )
            found = f"has the shape {table.shape}" if table.ndim else f"is a {type(value).__name__}"
        except (TypeError, ValueError, RuntimeError):
            table, found = np.empty(0, np.float32), f"is a {type(value).__name__}"
        if table.ndim != 2 or len(table) != count or not table.shape[1]:
            raise ModelError(
                f"The {name} code of {model} {found}, in a batch of {count},",
                "give a table of numbers with a row per image, or a dict of such tables",
            )
        if not (finite := np.isfinite(table).all(axis=1)).all():
            raise ModelError(
                f"The {name} code of {model} holds NaN or infinity",
                "give finite numbers",
                int(finite.argmin()),
            )
        codes[str(name)] = table
    return codes


def codes_to_decode(given: Mapping[str, Any], sizes: Mapping[str, int]) -> Codes:
    """The codes as tables of one length."""
    tables = {}
    for name, size in sizes.items():
        try:
            tables[name] = np.atleast_2d(np.asarray(given.get(name), np.float32))
        except (TypeError, ValueError):
            tables[name] = np.empty((0, 0), np.float32)
        if tables[name].shape[1:] != (size,) or not np.isfinite(tables[name]).all():
            raise StudioError(
                f"{name} must have rows of {size} finite numbers: take it from this model's `encode`."
            )
    if len(counts := {len(table) for table in tables.values()} - {1}) > 1:
        lengths = ", ".join(str(len(table)) for table in tables.values())
        raise StudioError(f"The codes {', '.join(tables)} have {lengths} rows: give as many of each, or one.")
    return {
        name: np.broadcast_to(table, (min(counts, default=1), sizes[name])) for name, table in tables.items()
    }


def rows_of(codes: Codes, rows: np.ndarray | slice) -> Codes:
    return {name: code[rows] for name, code in codes.items()}


def cached_codes(encoder: Encoder, data: AlignedSet, progress: Progress) -> Codes:
    """Codes are kept in the cache, by the model's checksum and the image's content."""
    if not encoder.takes_images:
        return encoder.codes_of(data.collection.table)
    if not (checksum := encoder.checksum()):
        return encoder.encode(data, progress=progress)
    keys, cache, ids = data.keys(), DiskCache(), data.collection.table["id"].array
    kind = f"codes-{key_of(checksum, json.dumps(encoder.recipe))[:16]}"
    kind += f"-{encoder.revision}" * bool(encoder.revision)
    if not (sizes := encoder.code_sizes or json.loads(next(cache.get(kind, ["sizes"])) or "{}")):
        sizes = {n: code.shape[1] for n, code in encoder.encode_squares(data.squares(slice(2)), ids).items()}
        cache.put(kind, {"sizes": json.dumps(sizes).encode()})
    joined, missing = np.empty((len(data), sum(sizes.values())), np.float32), []
    for row, stored in enumerate(cache.get(kind, keys)):
        if stored is None:
            missing.append(row)
        else:
            joined[row] = np.frombuffer(stored, np.float32)
    for start in range(0, len(missing), _CHUNK):
        rows = np.array(missing[start : start + _CHUNK])
        joined[rows] = np.hstack(list(encoder.encode_squares(data.squares(rows), ids[rows]).values()))
        cache.put(kind, {keys[row]: joined[row].tobytes() for row in rows})
        progress(f"Encoding with {encoder.name}", start + len(rows), len(missing))
    return dict(zip(sizes, np.split(joined, np.cumsum(list(sizes.values()))[:-1], axis=1), strict=True))
