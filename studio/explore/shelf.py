"""The explorer's cache: bytes by key, in SQLite files that several processes can share."""

import hashlib
import json
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from studio.atomic import writing_to
from studio.errors import StudioError
from studio.locations import cache_dir

_KEYS_PER_QUERY = 5000  # a reader holds writers up, so it lets go often
_WAIT_SECONDS = 600


def key_of(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:32]


class Shelf:
    """A key names its value for good: whatever could change the value must be part of the key.

    Each kind has its own file, so that reading the small ones does not wade through the large.
    """

    def __init__(self) -> None:
        self.folder: Path = cache_dir() / "explorer" / "version-1"

    def get(self, kind: str, keys: Sequence[str]) -> Iterator[bytes | None]:
        """The value of each key, in order."""
        # Through the row numbers, so that the file is read from front to back.
        query = """SELECT key, value FROM shelf WHERE rowid IN
            (SELECT rowid FROM shelf WHERE key IN (SELECT value FROM json_each(?)))"""
        for start in range(0, len(keys), _KEYS_PER_QUERY):
            some = list(keys[start : start + _KEYS_PER_QUERY])
            with self._open(kind) as database:
                found = dict(database.execute(query, [json.dumps(some)]))
            yield from map(found.get, some)

    def put(self, kind: str, values: Mapping[str, bytes]) -> None:
        """Store all of them, or none."""
        if values:
            with self._open(kind) as database, database:
                database.executemany("INSERT OR REPLACE INTO shelf VALUES (?, ?)", values.items())

    @contextmanager
    def _open(self, kind: str) -> Iterator[sqlite3.Connection]:
        with writing_to(self.folder):
            self.folder.mkdir(parents=True, exist_ok=True)
        try:
            with closing(sqlite3.connect(self.folder / f"{kind}.sqlite", timeout=_WAIT_SECONDS)) as database:
                database.execute("PRAGMA page_size = 32768")
                database.execute("CREATE TABLE IF NOT EXISTS shelf (key TEXT UNIQUE, value BLOB)")
                yield database
        except sqlite3.Error as error:
            raise StudioError(
                f"Cannot use the cache {self.folder} ({error}): make room there, delete that folder, "
                "or set STUDIO_CACHE to another."
            ) from error
