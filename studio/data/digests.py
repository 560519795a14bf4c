"""A digest is a checksum of an image's content: it survives a move, and changes with an edit."""

import hashlib
import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from studio.data.collection import Collection
from studio.data.disk_cache import DiskCache, key_of
from studio.data.prepared import read_manifest
from studio.errors import StudioError
from studio.faces.face import landmarks_beside
from studio.progress import Progress, silent

_CHUNK = 256


def digests_of(collection: Collection, progress: Progress = silent) -> list[str]:
    """Empty for a file that cannot be read. A file is read again only if its size or time has changed."""
    table = collection.table
    if collection.origin.prepared:
        fingerprint = read_manifest(collection.origin.prepared)["fingerprint"]
        return [key_of(fingerprint, int(index)) for index in table.index]
    if collection.origin.fingerprint:
        return [f"{collection.origin.fingerprint}/{index}" for index in table.index]
    if (pixels := collection.origin.pixels) is not None:
        return [_stored_digest(pixels, index) for index in table.index]
    files = [files_of(path, collection.origin.framing is None) for path in table["path"].tolist()]
    stamps, cache = list(map(_stamp_of, files)), DiskCache()
    digests = [(known or b"").decode() for known in cache.get("digest", stamps)]
    unread = [row for row, stamp in enumerate(stamps) if stamp and not digests[row]]
    for start in range(0, len(unread), _CHUNK):
        rows = unread[start : start + _CHUNK]
        for row in rows:
            digests[row] = digest_of(files[row])
        cache.put("digest", {stamps[row]: digests[row].encode() for row in rows if digests[row]})
        progress(f"Reading {collection.name}", start + len(rows), len(unread))
    return digests


def _stored_digest(pixels: Sequence[np.ndarray] | np.ndarray, index: int) -> str:
    try:
        return array_digest(pixels[index])
    except StudioError:
        return ""


def array_digest(array: np.ndarray) -> str:
    return key_of(array.shape, hashlib.sha256(np.ascontiguousarray(array).view(np.uint8).data).digest())


def files_of(photo: str, with_landmarks: bool) -> tuple[str, ...]:
    return (photo, str(beside)) if with_landmarks and (beside := landmarks_beside(Path(photo))) else (photo,)


def _stamp_of(files: tuple[str, ...]) -> str:
    try:
        stats = [(file, os.stat(file)) for file in files]  # noqa: PTH116 (a Path for each doubles the time)
    except OSError:
        return ""
    # The inode and its change time reveal a rename or a copy that keeps the size and the date.
    return key_of(
        *((name, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns, stat.st_ino) for name, stat in stats)
    )


def digest_of(files: tuple[str, ...]) -> str:
    digests = []
    try:
        for path in files:
            with Path(path).open("rb") as file:
                digests.append(hashlib.file_digest(file, "sha256").digest())
    except OSError:
        return ""
    return key_of(*digests)
