"""The state of the swap page."""

from dataclasses import dataclass, field, replace

from pydantic import InstanceOf

from studio.faces.shape import LANDMARK_COUNT, REGIONS
from studio.faces.shape_model import KEEPABLE
from studio.faces.swap import MAX_AMOUNT, MIN_AMOUNT
from studio.pages.controls import Control
from studio.workspace.photo import Photo

SLOTS = {"appearance": "A", "geometry": "B"}  # the field that holds each photo, and its letter on the page
NEED_68_POINTS = ("keep", "regions")
UNPLACED = "template"  # in place of a landmark model's name, until the user has placed the points
_AMOUNTS = (MIN_AMOUNT, MAX_AMOUNT, 0.05)

# The app, the widget and a saved view all take their settings from here. Each is a field of the view.
SETTINGS = {
    "amount": Control(
        "slider", "Shape amount", limits=_AMOUNTS, info="below 0, a caricature", group="amounts"
    ),
    "appearance_amount": Control(
        "slider", "Appearance", limits=_AMOUNTS, info="colour and texture", group="amounts"
    ),
    "keep": Control("checkboxes", "Keep", {name: name.capitalize() for name in KEEPABLE}, group="settings"),
    "regions": Control(
        "checkboxes", "Regions", {name: name.capitalize() for name in REGIONS}, group="settings"
    ),
    "overlays": Control(
        "checkboxes", "Overlays", {"landmarks": "Landmarks", "grid": "Grid"}, group="settings"
    ),
}


@dataclass(frozen=True)
class SwapView:
    """The defaults are those of `swap_geometry`, which widgets, figures and older views rely on."""

    appearance: InstanceOf[Photo]
    geometry: InstanceOf[Photo]
    amount: float = 1.0
    regions: tuple[str, ...] = tuple(REGIONS)
    overlays: tuple[str, ...] = ()
    keep: tuple[str, ...] = ()
    appearance_amount: float = 0.0
    # By slot: the last upload, if no face was found in it. A landmark file then goes to that photo.
    faceless: dict[str, InstanceOf[Photo]] = field(default_factory=dict)
    editing: str = ""  # the slot whose photo is in the landmark editor
    # That photo's landmarks as the editor has them. They are kept here so that a drag stores no photos.
    dragged: tuple[tuple[float, float], ...] = ()

    def reversed(self) -> "SwapView":
        return replace(self.live(), appearance=self.photo("geometry"), geometry=self.photo("appearance"))

    def photo(self, slot: str) -> Photo:
        """With the editor's landmarks, if it has moved any."""
        photo: Photo = getattr(self, slot)
        return photo.while_dragged(self.dragged) if self.dragged and slot == self.editing else photo

    def with_photo(self, slot: str, photo: Photo) -> "SwapView":
        """The editor closes if it showed the photo that goes."""
        view = replace(self, editing="", dragged=()) if slot == self.editing else self
        faceless = {other: each for other, each in self.faceless.items() if other != slot}
        return replace(view, faceless=faceless, **{slot: photo})  # type: ignore[arg-type]

    def with_editor_closed(self) -> "SwapView":
        if not self.dragged:
            return replace(self, editing="")
        return self.with_photo(self.editing, getattr(self, self.editing).with_landmarks(self.dragged))

    @property
    def point_counts(self) -> tuple[int, ...]:
        return tuple(len(getattr(self, slot).face.landmarks) for slot in SLOTS)

    @property
    def has_68_points(self) -> bool:
        return set(self.point_counts) == {LANDMARK_COUNT}

    def live(self) -> "SwapView":
        """What is drawn: with the editor's landmarks, and without settings that the faces cannot follow."""
        view = self if self.has_68_points else replace(self, keep=(), regions=tuple(REGIONS))
        return replace(
            view, appearance=self.photo("appearance"), geometry=self.photo("geometry"), editing="", dragged=()
        )

    @property
    def share_taken(self) -> str:
        """The amount as a percentage, and a space; or nothing, for all of it."""
        return f"{self.amount:z.0%} ".replace("-", "\u2212") * (self.amount != 1)

    @property
    def shape_taken(self) -> str:
        """What the other face gives of its shape, in words."""
        moving = [name for name in KEEPABLE if name not in self.keep]
        return " and ".join(["own shape", *moving]) if self.keep else "geometry"
