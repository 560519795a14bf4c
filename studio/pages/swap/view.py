"""The state of the swap page."""

from dataclasses import dataclass, field, replace

from pydantic import InstanceOf

from studio.faces.shape import REGIONS
from studio.faces.swap import MAX_AMOUNT, MIN_AMOUNT
from studio.pages.controls import Control
from studio.workspace.photo import Photo

SLOTS = {"appearance": "A", "geometry": "B"}  # the field that holds each photo, and its letter on the page

# The app, the widget and a saved view all take their settings from here. Each is a field of the view.
SETTINGS = {
    "amount": Control(
        "slider",
        "Amount",
        limits=(MIN_AMOUNT, MAX_AMOUNT, 0.05),
        info="0 is the photo, 1 the other shape; below 0 is a caricature",
        group="settings",
    ),
    "regions": Control(
        "checkboxes", "Regions", {name: name.capitalize() for name in REGIONS}, group="settings"
    ),
    "overlays": Control(
        "checkboxes", "Overlays", {"landmarks": "Landmarks", "grid": "Grid"}, group="settings"
    ),
}


@dataclass(frozen=True)
class SwapView:
    appearance: InstanceOf[Photo]
    geometry: InstanceOf[Photo]
    amount: float = 1.0
    regions: tuple[str, ...] = tuple(REGIONS)
    overlays: tuple[str, ...] = ()
    # By slot: the last upload, if no face was found in it. A landmark file then goes to that photo.
    faceless: dict[str, InstanceOf[Photo]] = field(default_factory=dict)

    def reversed(self) -> "SwapView":
        return replace(self, appearance=self.geometry, geometry=self.appearance)
