"""Looking at each image once: its square, landmarks, brightness and thumbnail go into the cache."""

import io
import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from studio.data.collection import Collection, Framing, sources
from studio.data.prepared import Prepared
from studio.data.preparing import prepare
from studio.data.preprocessing import Preprocessing, framed_face
from studio.data.workers import in_chunks
from studio.errors import NoFaceError, StudioError
from studio.explore.digests import digest_of, digests_of, files_of
from studio.explore.photo import Photo
from studio.explore.portrait import Portrait
from studio.explore.shelf import Shelf, key_of
from studio.faces import landmark_model
from studio.faces.face import Face, FaceSource, load_face, no_face_in
from studio.faces.photo import load_photo
from studio.faces.resample import rescale
from studio.faces.shape import LANDMARK_COUNT
from studio.progress import Progress

_THUMBNAIL = 176
_FACTS = 2 * LANDMARK_COUNT + 1  # the landmarks, then the brightness
_NO_FACE = b""


@dataclass(frozen=True)
class Sight:
    """One image, examined."""

    square: np.ndarray
    landmarks: np.ndarray  # in the square
    thumbnail: np.ndarray

    @classmethod
    def of(cls, preprocessing: Preprocessing, source: FaceSource) -> "Sight":
        if preprocessing.align == "face":
            face = load_face(source)
            portrait = Portrait.of(face)
            return cls(*preprocessing(face), _shrunk(portrait.small.image[portrait.window]))
        image = source.image if isinstance(source, Face) else load_photo(source)
        return cls(*preprocessing(image), _shrunk(image))


@dataclass(frozen=True, eq=False)
class Examined:
    """Each array has a row per image. An image that cannot be used has a reason, and no key."""

    preprocessing: Preprocessing
    digests: np.ndarray
    keys: np.ndarray
    reasons: np.ndarray
    _facts: np.ndarray
    _shelf: Shelf
    _prepared: Prepared | None

    @property
    def landmarks(self) -> np.ndarray:
        return self._facts[:, :-1].reshape(-1, LANDMARK_COUNT, 2)

    @property
    def brightness(self) -> np.ndarray:
        return self._facts[:, -1]

    def select(self, rows: np.ndarray) -> "Examined":
        arrays = {name: getattr(self, name)[rows] for name in ("digests", "keys", "reasons", "_facts")}
        return replace(self, **arrays, _prepared=self._prepared and self._prepared.select(rows))

    def mend(self, rows: np.ndarray, other: "Examined") -> None:
        """Take these rows from another look at them, of the same size."""
        self.keys[rows], self.reasons[rows], self._facts[rows] = other.keys, other.reasons, other._facts

    def squares(self, rows: np.ndarray) -> np.ndarray:
        if self._prepared:
            return self._prepared.images(rows)
        stored = list(self._shelf.get("square", self.keys[rows].tolist()))
        if None in stored:
            raise StudioError(
                f"A part of the cache {self._shelf.folder} is gone: delete the rest, and start again."
            )
        size = self.preprocessing.size
        return np.frombuffer(b"".join(filter(None, stored)), np.uint8).reshape(-1, size, size, 3)

    def thumbnails(self, rows: Sequence[int]) -> list[bytes]:
        """JPEG files. Where no photo shows more than the square, they show that."""
        stored = self._shelf.get("thumbnail", self.keys[list(rows)].tolist())
        return [
            known or jpeg(self.squares(np.array([row]))[0]) for row, known in zip(rows, stored, strict=True)
        ]

    def photo(self, collection: Collection, row: int) -> Photo:
        """A member at its full size, as a face if it is one. For a prepared set, its square."""
        name, source = collection.table["id"].iloc[row], sources(collection, [row])[0]
        if np.isnan(self.landmarks[row]).any():
            return Photo(name, load_photo(source))
        if self._prepared:
            return Photo(
                name, Face(np.asarray(source), self.landmarks[row], name, self._prepared.landmark_model)
            )
        # Kept by the file's content as it is now, which spares the detector next time.
        now = (
            digest_of(files_of(str(source), collection._framing is None)) if isinstance(source, Path) else ""
        )
        key = key_of(self.keys[row], now)
        if known := next(self._shelf.get("face", [key])):
            landmarks, made_by = json.loads(known)
            return Photo(name, Face(load_photo(source), landmarks, name, made_by))
        face = framed_face(source, collection._framing)[0] if collection._framing else load_face(source)
        self._shelf.put("face", {key: json.dumps([face.landmarks.tolist(), face.landmark_model]).encode()})
        return Photo(name, replace(face, name=name))


def jpeg(picture: np.ndarray) -> bytes:
    file = io.BytesIO()
    Image.fromarray(picture).save(file, "jpeg", quality=90, subsampling=0)
    return file.getvalue()


def examine(
    collection: Collection, preprocessing: Preprocessing, shelf: Shelf, progress: Progress
) -> Examined:
    digests = digests_of(collection, shelf, progress)
    framing = collection._framing if preprocessing.align == "face" else None
    made_by = "" if collection._prepared else preprocessing.landmark_model
    recipe = key_of(preprocessing, made_by, framing and collection.name)[:12]
    keys = np.array([digest and f"{recipe}{digest}" for digest in digests], object)
    examined = Examined(
        preprocessing,
        np.array(digests, object),
        keys,
        np.full(len(keys), "", object),
        np.full((len(keys), _FACTS), np.nan, np.float32),
        shelf,
        prepare(collection, preprocessing) if collection._prepared else None,
    )
    names = collection.table["path"].where(collection.table["path"] != "", collection.table["id"]).tolist()
    todo = []
    for row, facts in enumerate(shelf.get("facts", keys.tolist())):
        if facts is None:
            todo.append(row)
        elif facts == _NO_FACE:
            examined.reasons[row] = str(no_face_in(names[row]))
        else:
            examined._facts[row] = np.frombuffer(facts, np.float32)
    if todo:
        _fill(examined, collection, np.array(todo), framing, progress)
    keys[examined.reasons != ""] = ""
    return examined


def _fill(
    examined: Examined, collection: Collection, todo: np.ndarray, framing: Framing | None, progress: Progress
) -> None:
    job, done = f"Looking at {collection.name}", 0
    progress(job, done, len(todo))
    if prepared := examined._prepared:
        chunks = (
            (
                rows,
                [
                    _facts_only(*pair)
                    for pair in zip(prepared.images(rows), prepared.landmarks(rows), strict=True)
                ],
            )
            for rows in np.array_split(todo, -(-len(todo) // 1024))
        )
    else:
        if examined.preprocessing.align == "face":
            landmark_model.current()  # a bad model is one error, not a reason to skip every photo
        look = partial(_look, examined.preprocessing, framing, collection._framing is None)
        chunks = in_chunks(collection, todo, look)  # type: ignore[assignment]
    for rows, outcomes in chunks:
        kept: dict[str, dict[str, bytes]] = {"square": {}, "thumbnail": {}, "facts": {}}
        for row, outcome in zip(rows, outcomes, strict=True):
            if isinstance(outcome, StudioError):
                examined.reasons[row] = str(outcome)
                if isinstance(outcome, NoFaceError):  # other troubles may pass, and are quick to find
                    kept["facts"][examined.keys[row]] = _NO_FACE
            elif outcome[0] not in (None, examined.digests[row]):
                path = collection.table["path"].iloc[row]
                examined.reasons[row] = f"{path} changed while it was read: open the collection again."
            else:
                examined._facts[row] = np.frombuffer(outcome[1]["facts"], np.float32)
                for kind, value in outcome[1].items():
                    kept[kind][examined.keys[row]] = value
        for kind, values in kept.items():  # the facts last, as they mark an image as done
            examined._shelf.put(kind, values)
        done += len(rows)
        progress(job, done, len(todo))


def _look(
    preprocessing: Preprocessing, framing: Framing | None, with_landmarks: bool, source: Path | np.ndarray
) -> tuple[str | None, dict[str, bytes]]:
    """The file's digest after it was read, and what the cache keeps of it."""
    kept = {}
    if framing:
        square, landmarks, _ = preprocessing.framed(source, framing)
    else:
        sight = Sight.of(preprocessing, source)
        square, landmarks = sight.square, sight.landmarks
        if max(sight.thumbnail.shape) > len(square):
            kept["thumbnail"] = jpeg(sight.thumbnail)
    digest = digest_of(files_of(str(source), with_landmarks)) if isinstance(source, Path) else None
    return digest, kept | _facts_only(square, landmarks)[1] | {"square": square.tobytes()}


def _facts_only(square: np.ndarray, landmarks: np.ndarray) -> tuple[None, dict[str, bytes]]:
    margin = len(square) // 4 if np.isfinite(landmarks).all() else 0  # the middle of a face is skin
    middle = np.ascontiguousarray(square[margin : len(square) - margin, margin : len(square) - margin])
    brightness = cv2.cvtColor(middle, cv2.COLOR_RGB2GRAY).mean() / 255
    return None, {"facts": np.append(landmarks, brightness).astype(np.float32).tobytes()}


def _shrunk(image: np.ndarray) -> np.ndarray:
    return rescale(image, min(1, _THUMBNAIL / max(image.shape)))[0]
