"""What the swap page shows: two faces and the settings, and the pictures and numbers that follow."""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image

from studio.atomic import replacing
from studio.explore.photo import Photo
from studio.explore.portrait import Portrait
from studio.explore.saved_view import SavedView
from studio.explore.sources import model_source
from studio.faces.face import Face
from studio.faces.overlays import with_grid, with_landmarks
from studio.faces.shape import REGIONS
from studio.faces.swap import MAX_AMOUNT, MIN_AMOUNT, shape_distance, swap_geometry
from studio.models.similarity import cosines

if TYPE_CHECKING:
    from studio.models.checkpoint import Checkpoint

OVERLAYS = ("landmarks", "grid")
_FRAMES, _FRAME_MS, _PAUSE_MS = 16, 50, 600


@dataclass(frozen=True)
class SwapPreview:
    picture: np.ndarray
    phi_before: float  # between the photo and the donor
    phi_after: float  # between the result and the donor
    similarity: dict[str, tuple[float, float]]  # per code: the result's cosine to the photo, and to the donor


@dataclass(frozen=True)
class SwapView:
    appearance: Portrait
    geometry: Portrait
    amount: float = 1.0
    regions: tuple[str, ...] = tuple(REGIONS)
    overlays: tuple[str, ...] = ()
    model: "Checkpoint | None" = None  # scores the result; the pictures need none

    def saved(self) -> SavedView:
        photos = tuple(map(Photo.showing, (self.appearance, self.geometry)))
        settings = {"amount": self.amount, "regions": self.regions, "overlays": self.overlays}
        return SavedView("swap", settings, (model_source(self.model),) if self.model else (), photos=photos)

    @classmethod
    def restored(cls, saved: SavedView, model: "Checkpoint | None" = None) -> "SwapView":
        with saved.trusted() as settings:
            first, second = (photo.portrait for photo in saved.photos)
            return cls(
                first,
                second,
                float(np.clip(settings["amount"], MIN_AMOUNT, MAX_AMOUNT)),
                tuple(name for name in REGIONS if name in settings["regions"]),
                tuple(name for name in OVERLAYS if name in settings["overlays"]),
                model,
            )

    def reversed(self) -> "SwapView":
        return replace(self, appearance=self.geometry, geometry=self.appearance)

    def preview(self) -> SwapPreview:
        photo, donor = self.appearance.small, self.geometry.small
        result = swap_geometry(photo, donor, self.amount, self.regions)
        codes = self.model.encode_photos([result, photo, donor]) if self.model else {}
        similarity = {name: cosines(code[0], code[1:]) for name, code in codes.items()}
        return SwapPreview(
            (self._drawn(photo) if self.overlays else result).image[self.appearance.window],
            shape_distance(photo, donor),
            shape_distance(result, donor),
            {code: (float(own), float(other)) for code, (own, other) in similarity.items()},
        )

    def export(self, folder: Path, animated: bool) -> Path:
        own, donor = (
            re.sub(r"\W+", "-", Path(face.whole.name).stem)[:30] for face in (self.appearance, self.geometry)
        )
        path = folder / f"{own}-with-geometry-of-{donor}.{'gif' if animated else 'png'}"
        (self.save_animation if animated else self.save_picture)(path)
        return path

    def save_picture(self, path: Path) -> None:
        """The whole photo at its full size. A PNG also records the settings."""
        self._drawn(self.appearance.whole).save(path)

    def save_animation(self, path: Path) -> None:
        """A looping GIF of the preview: from the photo to the chosen amount (1 if that is 0), and back."""
        eased = (1 - np.cos(np.linspace(0, np.pi, _FRAMES))) / 2
        views = (replace(self, amount=share * (self.amount or 1)) for share in eased)
        frames = [view._drawn(self.appearance.small).image[self.appearance.window] for view in views]
        # One palette for all frames, or flat areas would flicker.
        palette = Image.fromarray(np.vstack([frames[0], frames[-1]])).quantize(kmeans=1000)
        images = [
            Image.fromarray(frame).quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames
        ]
        durations = [_PAUSE_MS, *[_FRAME_MS] * (_FRAMES - 2)] * 2
        with replacing(path) as draft:
            images[0].save(draft, append_images=images[1:] + images[-2:0:-1], duration=durations, loop=0)

    def _drawn(self, face: Face) -> Face:
        if "grid" in self.overlays:
            face = replace(face, image=with_grid(face.image, face.landmarks))
        result = swap_geometry(face, self.geometry.whole, self.amount, self.regions)
        if "landmarks" in self.overlays:
            result = replace(result, image=with_landmarks(result.image, result.landmarks))
        return result
