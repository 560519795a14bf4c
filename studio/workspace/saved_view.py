"""The `.view` file: a zip that reopens a page or rebuilds a figure."""

import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

from PIL import Image

from studio.atomic import replacing
from studio.errors import StudioError
from studio.faces.face import Face
from studio.faces.photo import load_photo
from studio.versioned import parse_versioned, versioned_text
from studio.workspace.photo import Photo
from studio.workspace.sources import Source

VERSION = 2
_HEAD = "view.json"
_MAX_HEAD_BYTES, _MAX_BYTES, _MAX_PHOTOS = 200_000_000, 2_000_000_000, 64
_REQUIRED = {"page": str, "figure": dict, "settings": dict, "models": list, "photos": list, "numbers": dict}


@dataclass(frozen=True)
class SavedView:
    page: str  # empty for a figure that no page shows
    settings: dict[str, Any]
    models: tuple[Source, ...] = ()
    collection: Source | None = None
    photos: tuple[Photo, ...] = ()
    figure: dict[str, Any] = field(default_factory=dict)  # its name, and how it was printed
    numbers: dict[str, Any] = field(default_factory=dict)  # the numbers that the figure shows
    name: str = "The view"  # for messages

    def write(self, path: Path) -> None:
        head = {
            "page": self.page,
            "figure": self.figure,
            "settings": self.settings,
            "models": [asdict(model) for model in self.models],
            "collection": self.collection and asdict(self.collection),
            "photos": [_about(photo) for photo in self.photos],
            "numbers": self.numbers,
        }
        with replacing(path) as draft, ZipFile(draft, "w", ZIP_DEFLATED) as archive:
            archive.writestr(_HEAD, versioned_text("saved view", VERSION, head))
            for number, photo in enumerate(self.photos):
                # Only the pixels are stored, because a photo's file may tell where it was taken.
                Image.fromarray(photo.image).save(picture := io.BytesIO(), "png", compress_level=2)
                archive.writestr(f"photos/{number}.png", picture.getvalue(), ZIP_STORED)

    @classmethod
    def read(cls, source: Path | bytes, name: str | None = None) -> "SavedView":
        name = name or str(source)
        try:
            with ZipFile(io.BytesIO(source) if isinstance(source, bytes) else source) as archive:
                size = sum(member.file_size for member in archive.infolist())
                if size > _MAX_BYTES or archive.getinfo(_HEAD).file_size > _MAX_HEAD_BYTES:
                    raise StudioError(f"{name} unpacks to more than any saved view does: save it again.")
                head = parse_versioned(archive.read(_HEAD), name, "saved view", VERSION, _REQUIRED)
                if len(head["photos"]) > _MAX_PHOTOS:
                    raise ValueError
                return cls(
                    head["page"],
                    head["settings"],
                    tuple(map(_source, head["models"])),
                    _source(head["collection"]) if head["collection"] else None,
                    tuple(_photo(archive, number, about) for number, about in enumerate(head["photos"])),
                    head["figure"],
                    head["numbers"],
                    name,
                )
        except FileNotFoundError as error:
            raise StudioError(f"{name} does not exist: check the path.") from error
        except (
            OSError,
            BadZipFile,
            zlib.error,
            EOFError,
            LookupError,
            TypeError,
            ValueError,
            OverflowError,
            RuntimeError,
        ) as error:
            remedy = "save the view again" if name.lower().endswith(".view") else "choose a .view file"
            raise StudioError(f"{name} is damaged, or is not a saved view: {remedy}.") from error

    @contextmanager
    def reading_settings(self) -> Iterator[dict[str, Any]]:
        """Gives the settings. If the block fails on a missing or wrong one, the file counts as damaged."""
        try:
            yield self.settings
        except (KeyError, IndexError, TypeError, ValueError, AttributeError) as error:
            raise StudioError(f"{self.name} has damaged settings: save the view again.") from error


def _about(photo: Photo) -> dict[str, Any]:
    if not isinstance(face := photo.content, Face):
        return {"name": photo.name}
    about = {"name": photo.name, **_points(face)}
    if len(photo.faces) > 1:
        about |= {"faces": list(map(_points, photo.faces)), "face": photo.faces.index(face)}
    return about


def _points(face: Face) -> dict[str, Any]:
    return {"landmarks": face.landmarks.tolist(), "landmark_model": face.landmark_model}


def _photo(archive: ZipFile, number: int, about: dict[str, Any]) -> Photo:
    name = str(about["name"])
    image = load_photo(archive.read(f"photos/{number}.png"), name)
    if "landmarks" not in about:
        return Photo(name, image)
    faces = tuple(
        Face(image, each["landmarks"], name, str(each["landmark_model"]))
        for each in about.get("faces", [about])
    )
    return Photo(name, faces[about.get("face", 0)], faces)


def _source(about: dict[str, Any]) -> Source:
    ids = None if about["ids"] is None else list(map(str, about["ids"]))
    reader_version = int(about.get("reader_version", 1))
    return Source(str(about["name"]), str(about["source"]), str(about["checksum"]), ids, reader_version)
