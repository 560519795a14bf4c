"""The explorer's cache: bytes by key, in one SQLite file that several processes can share."""

import hashlib
import json
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from studio.atomic import writing_to
from studio.errors import StudioError
from studio.locations import cache_dir

_KEYS_PER_QUERY = 2000  # a reader holds writers up, so it lets go often
_WAIT_SECONDS = 600


def key_of(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:32]


class Shelf:
    """A key names its value for good: whatever could change the value must be part of the key."""

    def __init__(self) -> None:
        self.path: Path = cache_dir() / "explorer" / "version-1.sqlite"

    def get(self, kind: str, keys: Sequence[str]) -> Iterator[bytes | None]:
        """The value of each key, in order."""
        query = "SELECT key, value FROM shelf WHERE kind = ? AND key IN (SELECT value FROM json_each(?))"
        for start in range(0, len(keys), _KEYS_PER_QUERY):
            some = list(keys[start : start + _KEYS_PER_QUERY])
            with self._open() as database:
                found = dict(database.execute(query, (kind, json.dumps(some))))
            yield from map(found.get, some)

    def put(self, kinds: Mapping[str, Mapping[str, bytes]]) -> None:
        """Store all of them, or none."""
        rows = [(kind, key, value) for kind, values in kinds.items() for key, value in values.items()]
        if rows:
            with self._open() as database, database:
                database.executemany("INSERT OR REPLACE INTO shelf VALUES (?, ?, ?)", rows)

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        with writing_to(self.path):
            self.path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with closing(sqlite3.connect(self.path, timeout=_WAIT_SECONDS)) as database:
                database.execute(
                    "CREATE TABLE IF NOT EXISTS shelf (kind TEXT, key TEXT, value BLOB, UNIQUE (kind, key))"
                )
                yield database
        except sqlite3.Error as error:
            raise StudioError(
                f"Cannot use the cache {self.path} ({error}): make room there, delete that file, "
                "or set STUDIO_CACHE to another folder."
            ) from error
