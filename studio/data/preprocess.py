"""The one cache of aligned images, which training, evaluating and exploring share."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from studio.data.aligned_set import AlignedSet, brightness_of, jpeg
from studio.data.aligning import Preprocessing, cached_face
from studio.data.arrays import aligned_arrays
from studio.data.collection import Collection, Framing, sources
from studio.data.digests import array_digest, digest_of, digests_of, files_of
from studio.data.disk_cache import DiskCache, key_of
from studio.data.prepared import open_prepared
from studio.data.spreadsheet import write_csv
from studio.errors import NoFaceError, StudioError
from studio.faces import landmark_model
from studio.faces.face import Face, no_face_in
from studio.faces.photo import load_photo, name_of
from studio.faces.shape import LANDMARK_COUNT
from studio.progress import Progress, silent

_NO_FACE = b""
_ALIGN_RESIZE = "For images that are already cropped, or are not faces, use --align resize."
_MAX_CHUNK = 256
_WORTH_WORKERS = 200  # images; fewer are done before workers would have started


@dataclass(frozen=True)
class Stored:
    """What is kept of one image."""

    digest: str
    square: np.ndarray
    landmarks: np.ndarray
    fixed_box: bool
    thumbnail: bytes


@dataclass(frozen=True)
class Aligner:
    """Aligns one image of a collection, in a worker process."""

    preprocessing: Preprocessing
    framing: Framing | None
    cache: DiskCache
    keep_faceless: bool = False
    upright_only: bool = False

    def __call__(self, source: Path | np.ndarray) -> Stored:
        digest, face, missed, preprocessing = self.digest(source), None, False, self.preprocessing
        try:
            if preprocessing.finds_faces:
                face, missed = cached_face(source, self.framing, digest, self.cache, preprocessing.fast)
        except NoFaceError:
            if not self.keep_faceless:
                raise
            preprocessing = replace(preprocessing, align="resize")
        if face and face.turned_by and self.upright_only and not self.keep_faceless:
            raise StudioError(
                f"{face.name} is not upright, so it was no part of the view when that was saved."
            )
        aligned = preprocessing(face or source, self.framing)
        small = None if face and self.framing else aligned.thumbnail
        thumbnail = jpeg(small) if small is not None and max(small.shape) > preprocessing.size else b""
        return Stored(self.digest(source), aligned.square, aligned.landmarks, missed, thumbnail)

    def digest(self, source: Path | np.ndarray) -> str:
        if isinstance(source, Path):
            return digest_of(files_of(str(source), with_landmarks=self.framing is None))
        return array_digest(source)

    def in_chunks(
        self, collection: Collection, rows: np.ndarray, progress: Progress, workers: int | None = None
    ) -> Iterator[dict[int, Stored | StudioError]]:
        """Some of these rows at a time, each with its result or with the reason why it is unusable."""
        if not len(rows):
            return
        # joblib starts fresh interpreters as `spawn` does, but does not run the caller's script again.
        from joblib import Parallel, delayed

        job, done = f"Preparing {collection.name}", 0
        progress(job, done, len(rows))
        if self.preprocessing.finds_faces:
            # A bad model is one error, not a reason to skip every photo.
            landmark_model.current(self.preprocessing.fast)
        setting = os.environ.get(landmark_model.SETTING, "")
        size = int(np.clip(len(rows) // 64, 4, _MAX_CHUNK))
        chunks = np.split(rows, range(size, len(rows), size))
        pool = Parallel(
            workers or (-1 if len(rows) >= _WORTH_WORKERS else 1), return_as="generator", batch_size=1
        )
        for outcomes in pool(
            delayed(self._chunk)(some, _sources_or_errors(collection, some), setting) for some in chunks
        ):
            yield outcomes
            progress(job, done := done + len(outcomes), len(rows))

    def _chunk(
        self, rows: np.ndarray, images: list[Path | np.ndarray | StudioError], setting: str
    ) -> dict[int, Stored | StudioError]:
        os.environ[landmark_model.SETTING] = setting  # a worker may have been started with another setting
        outcomes: dict[int, Stored | StudioError] = {}
        for row, image in zip(rows.tolist(), images, strict=True):
            try:
                outcomes[row] = image if isinstance(image, StudioError) else self(image)
            except StudioError as error:
                outcomes[row] = type(error)(str(error))  # without its traceback, which holds the photo
        return outcomes


def _sources_or_errors(collection: Collection, rows: np.ndarray) -> list[Path | np.ndarray | StudioError]:
    """An image inside a table is decoded as it is fetched, and may prove damaged then."""
    if collection.origin.pixels is None:
        return [*sources(collection, rows)]
    found: list[Path | np.ndarray | StudioError] = []
    for row in rows:
        try:
            found += sources(collection, [row])
        except StudioError as error:
            found.append(StudioError(str(error)))
    return found


def preprocess(
    collection: Collection,
    preprocessing: Preprocessing,
    progress: Progress = silent,
    *,
    lenient: bool = False,
    keep_faceless: bool = False,
    remedy: str = _ALIGN_RESIZE,
) -> AlignedSet:
    """The collection's usable images as a model takes them.

    It is an error if none is usable, or if a benchmark loses one, unless this is `lenient`.
    With `keep_faceless`, an image in which no face is found is resized instead of skipped.
    `remedy` is the advice for a collection that shows no faces.
    """
    if not len(collection):
        raise StudioError(f"The selection from {collection.name} is empty: select at least one image.")
    if collection.origin.prepared:
        return open_prepared(collection, collection.origin.prepared, preprocessing)
    if collection.origin.fingerprint and not preprocessing.finds_faces:
        return aligned_arrays(collection, preprocessing)
    origin = collection.origin
    aligner = Aligner(preprocessing, origin.framing, DiskCache(), keep_faceless, origin.upright_only)
    result = _CachedImages(collection, aligner, progress).aligned_set()
    return result if lenient else check_usable(result, remedy)


def check_usable(data: AlignedSet, remedy: str = _ALIGN_RESIZE) -> AlignedSet:
    name = data.collection.name
    if len(data.skipped) and data.collection.origin.benchmark:
        raise StudioError(f"{name} needs every image. {data.skipped['reason'].iloc[0]}")
    if not len(data):
        raise StudioError(f"No image of {name} is usable. {data.skipped['reason'].iloc[0]} " + remedy)
    return data


def original(data: AlignedSet, row: int) -> Face | np.ndarray:
    """One image at its full size, as a face if it was aligned as one. A prepared set has only its square."""
    name, source = data.collection.table["id"].iloc[row], sources(data.collection, [row])[0]
    landmarks = data.landmarks(np.array([row]))[0]
    if np.isnan(landmarks).any():
        return load_photo(source)
    if data.collection.origin.prepared:
        return Face(np.asarray(source), landmarks, name, data.landmark_model)
    aligner = Aligner(data.preprocessing, data.collection.origin.framing, DiskCache())
    face, _ = cached_face(
        source, aligner.framing, aligner.digest(source), aligner.cache, data.preprocessing.fast
    )
    return replace(face, name=name)


class _CachedImages:
    """Fills the cache for one collection, and reads its squares back."""

    def __init__(self, collection: Collection, aligner: Aligner, progress: Progress) -> None:
        self.collection, self.aligner, self.cache = collection, aligner, aligner.cache
        framing, self.found_by = aligner.framing, aligner.preprocessing.landmark_model
        recipe = key_of(aligner.preprocessing, self.found_by, framing and framing.name, aligner.keep_faceless)
        recipe = key_of(recipe, "upright") if aligner.upright_only else recipe
        self.digests = digests_of(collection, progress)
        self.keys = np.array([digest and recipe[:12] + digest for digest in self.digests], object)
        self.reasons: dict[int, str] = {}
        # For each image: its landmarks, its brightness, and whether a fixed box stood in for a detection.
        self.facts = np.full((len(collection), 2 * LANDMARK_COUNT + 2), np.nan, np.float32)
        missing = []
        for row, facts in enumerate(self.cache.get("facts", self.keys.tolist())):
            if facts is None:
                missing.append(row)
            elif facts == _NO_FACE:
                self.reasons[row] = str(
                    no_face_in(name_of(collection.table["path"].iloc[row]) or "the given image")
                )
            else:
                self.facts[row] = np.frombuffer(facts, np.float32)
        self.fill(np.array(missing, int), progress)

    def fill(self, rows: np.ndarray, progress: Progress = silent) -> None:
        for chunk in self.aligner.in_chunks(self.collection, rows, progress):
            squares, thumbnails, facts = (dict[str, bytes]() for _ in range(3))
            for row, got in chunk.items():
                key = self.keys[row]
                if isinstance(got, StudioError):
                    self.reasons[row] = str(got)
                    facts |= {key: _NO_FACE} if type(got) is NoFaceError else {}
                elif got.digest != self.digests[row]:
                    path = self.collection.table["path"].iloc[row]
                    self.reasons[row] = f"{path} changed while it was read: open the collection again."
                else:
                    self.facts[row] = [
                        *got.landmarks.ravel(),
                        brightness_of(got.square, got.landmarks),
                        got.fixed_box,
                    ]
                    squares[key], thumbnails[key], facts[key] = (
                        got.square.tobytes(),
                        got.thumbnail,
                        self.facts[row].tobytes(),
                    )
            # The facts go in last, because they mark an image as done.
            for kind, values in (("square", squares), ("thumbnail", thumbnails), ("facts", facts)):
                self.cache.put(kind, values)

    def read(self, rows: np.ndarray, repair: bool = True) -> np.ndarray:
        stored, size = (
            list(self.cache.get("square", self.keys[rows].tolist())),
            self.aligner.preprocessing.size,
        )
        if lost := [row for row, square in zip(rows, stored, strict=True) if square is None]:
            if not repair:
                raise StudioError(
                    self.reasons.get(lost[0], f"Cannot keep images in {self.cache.folder}: delete it.")
                )
            self.fill(np.unique(rows))  # all of them, since a damaged file is dropped whole
            return self.read(rows, repair=False)
        return np.frombuffer(bytearray().join(filter(None, stored)), np.uint8).reshape(-1, size, size, 3)

    def aligned_set(self) -> AlignedSet:
        bad, ids = sorted(self.reasons), self.collection.table["id"].to_numpy()
        usable = np.delete(np.arange(len(ids)), bad)
        skipped = pd.DataFrame({"id": ids[bad], "reason": [self.reasons[row] for row in bad]})
        listing = self.cache.folder / "skipped" / f"{key_of(skipped.to_csv())[:12]}.csv"
        if bad:
            write_csv(listing, skipped)
        return AlignedSet(
            self.collection.select(usable),
            self.aligner.preprocessing,
            self.found_by,
            self.cache.folder,
            skipped,
            listing,
            int(np.nansum(self.facts[:, -1])),
            usable,
            self.read,
            self.keys,
            self.facts[:, :-2].reshape(-1, LANDMARK_COUNT, 2),
            self.facts[:, -2],
        )
