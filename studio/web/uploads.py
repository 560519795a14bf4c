"""Photos that a page has taken in. The page holds a token for each, which no other tab can guess."""

import base64
import secrets
import threading

from studio.errors import StudioError
from studio.explore.photo import Photo

MAX_FILE_BYTES = 100_000_000
_MAX_HELD_BYTES = 600_000_000  # of pixels; beyond it, those unused for longest are let go


class Uploads:
    def __init__(self) -> None:
        self._photos: dict[str, Photo] = {}
        self._lock = threading.Lock()

    def token(self, photo: Photo) -> str:
        with self._lock:
            token = next(
                (key for key, held in self._photos.items() if held.content is photo.content),
                secrets.token_hex(16),
            )
            self._photos.setdefault(token, photo)
            while (
                len(self._photos) > 16
                and sum(p.image.nbytes for p in self._photos.values()) > _MAX_HELD_BYTES
            ):
                del self._photos[next(iter(self._photos))]
        return token

    def __getitem__(self, token: str) -> Photo:
        with self._lock:
            if token not in self._photos:
                raise StudioError("That photo is no longer held: add it again.")
            photo = self._photos[token] = self._photos.pop(token)
        return photo


def file_bytes(name: str, data: str) -> bytes:
    if len(data) * 3 // 4 > MAX_FILE_BYTES:
        raise StudioError(f"{name} is larger than {MAX_FILE_BYTES // 10**6} MB: save a smaller copy.")
    return base64.b64decode(data)
