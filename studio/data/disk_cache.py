"""The cache on disk: bytes by key, in SQLite files that several processes can share."""

import hashlib
import json
import sqlite3
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from studio.atomic import writing_to
from studio.errors import StudioError
from studio.locations import cache_dir

_KEYS_PER_QUERY = 5000  # a reader blocks writers, so it reads in short turns
_WAIT_SECONDS = 600
_DAMAGE = ("SQLITE_CORRUPT", "SQLITE_NOTADB")


def key_of(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:32]


class DiskCache:
    """Whatever could change a value must be part of its key, because a value is never updated.

    Each kind of value has its own file, so that reading small values does not wade through large ones.
    A damaged value or file counts as missing, and the caller computes it again.
    """

    def __init__(self) -> None:
        self.folder = cache_dir() / "version-2"

    def get(self, kind: str, keys: Sequence[str]) -> Iterator[bytes | None]:
        """The value of each key, in order."""
        # Selecting by row number reads the file from front to back.
        query = """SELECT key, value, crc FROM cache WHERE rowid IN
            (SELECT rowid FROM cache WHERE key IN (SELECT value FROM json_each(?)))"""
        for start in range(0, len(keys), _KEYS_PER_QUERY):
            some = list(keys[start : start + _KEYS_PER_QUERY])
            rows = self._execute(kind, query, [json.dumps(some)])
            found = {key: data for key, data, crc in rows if type(data) is bytes and zlib.crc32(data) == crc}
            if len(found) < len(rows):  # a file with one damaged row may not take new ones either
                self._path(kind).unlink(missing_ok=True)
            yield from map(found.get, some)

    def put(self, kind: str, values: Mapping[str, bytes]) -> None:
        """Store all of the values, or none."""
        if rows := [(key, zlib.crc32(value), value) for key, value in values.items()]:
            self._execute(kind, "INSERT OR REPLACE INTO cache VALUES (?, ?, ?)", *rows)

    def _path(self, kind: str) -> Path:
        return self.folder / f"{kind}.sqlite"

    def _execute(self, kind: str, statement: str, *arguments: Sequence[Any], retry: bool = True) -> list[Any]:
        """Run the statement once for each set of arguments, in one transaction."""
        path = self._path(kind)
        with writing_to(self.folder):
            self.folder.mkdir(parents=True, exist_ok=True)
        try:
            with closing(sqlite3.connect(path, timeout=_WAIT_SECONDS)) as database, database:
                # The checksums catch what a power cut breaks, so a write need not wait for the disk.
                database.executescript(
                    "PRAGMA page_size = 32768; PRAGMA synchronous = OFF;"
                    "CREATE TABLE IF NOT EXISTS cache (key TEXT UNIQUE, crc INTEGER, value BLOB)"
                )
                return [row for each in arguments for row in database.execute(statement, each)]
        except sqlite3.Error as error:
            if retry and getattr(error, "sqlite_errorname", "").startswith(_DAMAGE):
                path.unlink(missing_ok=True)
                return self._execute(kind, statement, *arguments, retry=False)
            raise StudioError(
                f"Cannot use the cache {self.folder} ({error}): make room there, delete that folder, "
                "or set STUDIO_CACHE to another."
            ) from error
