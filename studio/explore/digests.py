"""A checksum of each image's content. It stays when the file is moved, and changes when it is edited."""

import hashlib
import os
from pathlib import Path

import numpy as np

from studio.data.collection import Collection
from studio.data.prepared import read_manifest
from studio.explore.shelf import Shelf, key_of
from studio.faces.face import landmarks_beside
from studio.progress import Progress

_CHUNK = 256


def digests_of(collection: Collection, shelf: Shelf, progress: Progress) -> list[str]:
    """Empty for a file that cannot be read. A file is read again only if its size or time has changed."""
    table = collection.table
    if collection._prepared:
        fingerprint = read_manifest(collection._prepared)["fingerprint"]
        return [key_of(fingerprint, int(index)) for index in table.index]
    if (pixels := collection._pixels) is not None:
        return [array_digest(pixels[index]) for index in table.index]
    files = [files_of(path, collection._framing is None) for path in table["path"].tolist()]
    stamps = list(map(stamp_of, files))
    digests = [(known or b"").decode() for known in shelf.get("digest", stamps)]
    unread = [row for row, stamp in enumerate(stamps) if stamp and not digests[row]]
    for start in range(0, len(unread), _CHUNK):
        rows = unread[start : start + _CHUNK]
        for row in rows:
            digests[row] = digest_of(files[row])
        shelf.put("digest", {stamps[row]: digests[row].encode() for row in rows if digests[row]})
        progress(f"Reading {collection.name}", start + len(rows), len(unread))
    return digests


def array_digest(array: np.ndarray) -> str:
    return key_of(array.shape, hashlib.sha256(np.ascontiguousarray(array).view(np.uint8).data).digest())


def files_of(photo: str, with_landmarks: bool) -> tuple[str, ...]:
    return (photo, str(beside)) if with_landmarks and (beside := landmarks_beside(Path(photo))) else (photo,)


def stamp_of(files: tuple[str, ...]) -> str:
    try:
        stats = [(file, os.stat(file)) for file in files]  # noqa: PTH116 (a Path for each doubles the time)
    except OSError:
        return ""
    # The time of the last change to the file's record catches a copy that keeps size and date.
    return key_of(*((name, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns) for name, stat in stats))


def digest_of(files: tuple[str, ...]) -> str:
    digests = []
    try:
        for path in files:
            with Path(path).open("rb") as file:
                digests.append(hashlib.file_digest(file, "sha256").digest())
    except OSError:
        return ""
    return key_of(*digests)
