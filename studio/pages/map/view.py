"""The state of the map page."""

from dataclasses import dataclass, field
from typing import Literal, get_args

from pydantic import InstanceOf

from studio.explore.projection import MapSettings
from studio.workspace.photo import Photo

Thumbnails = Literal["zoomed", "always", "never"]
THUMBNAILS = get_args(Thumbnails)
MAX_PHOTOS = 8
NO_COLOUR = ""


@dataclass(frozen=True)
class Side:
    model: int = 0
    code: str | None = None
    window: tuple[float, float, float, float] | None = None  # left, right, bottom, top, if it is zoomed


@dataclass(frozen=True)
class MapView:
    """An image of the collection is named by its index. A setting of None is given its default."""

    sides: tuple[Side, ...] = ()
    settings: MapSettings = field(default_factory=MapSettings)
    colour: str | None = None
    thumbnails: Thumbnails = "zoomed"
    selection: tuple[int, ...] = ()
    photos: tuple[InstanceOf[Photo], ...] = ()
    probe: int | InstanceOf[Photo] | None = None  # the image that was last clicked, or a linked page's probe
    named: tuple[tuple[str, tuple[int, ...]], ...] = ()  # selections that have become labels; see labels.py

    @property
    def placed_photos(self) -> tuple[Photo, ...]:
        return (*self.photos, self.probe) if isinstance(self.probe, Photo) else self.photos
