"""The pictures, numbers and files that follow from a swap view."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from PIL import Image

from studio.atomic import replacing
from studio.faces.face import Face
from studio.faces.overlays import with_grid, with_landmarks
from studio.faces.swap import shape_distance, swap_geometry
from studio.models.encoder import Encoder
from studio.models.similarity import cosines
from studio.pages.swap.view import SwapView

_FRAMES, _FRAME_MS, _PAUSE_MS = 16, 50, 600


@dataclass(frozen=True)
class Preview:
    picture: np.ndarray
    phi_before: float  # between the photo and the donor
    phi_after: float  # between the result and the donor
    similarity: dict[str, tuple[float, float]]  # per code: the result's cosine to the photo, and to the donor


def swapped(view: SwapView, face: Face, donor: Face) -> Face:
    """The view's settings, applied to its two faces or to their small copies."""
    return swap_geometry(face, donor, view.amount, view.regions)


def preview(view: SwapView, model: Encoder | None = None) -> Preview:
    """The pictures need no model. Without one, `similarity` is empty."""
    portrait, donor = view.appearance.portrait, view.geometry.portrait.small
    result = swapped(view, portrait.small, donor)
    codes = model.encode_photos([result, portrait.small, donor]) if model else {}
    return Preview(
        (_with_overlays(view, portrait.small) if view.overlays else result).image[portrait.window],
        shape_distance(portrait.small, donor),
        shape_distance(result, donor),
        {name: tuple(cosines(code[0], code[1:]).tolist()) for name, code in codes.items()},
    )


def export(view: SwapView, folder: Path, suffix: str) -> Path:
    """A `.png` is the whole photo at its full size, and records the settings. A `.gif` is an animation."""
    own, donor = (re.sub(r"\W+", "-", Path(each.name).stem)[:30] for each in (view.appearance, view.geometry))
    path = folder / f"{own}-with-geometry-of-{donor}.{'gif' if suffix == '.gif' else 'png'}"
    if suffix == ".gif":
        _save_animation(view, path)
    else:
        _with_overlays(view, view.appearance.portrait.whole).save(path)
    return path


def _save_animation(view: SwapView, path: Path) -> None:
    """The preview goes from the photo to the chosen amount (or to 1, if that is 0) and back, in a loop."""
    portrait, eased = view.appearance.portrait, (1 - np.cos(np.linspace(0, np.pi, _FRAMES))) / 2
    views = (replace(view, amount=share * (view.amount or 1)) for share in eased)
    frames = [_with_overlays(each, portrait.small).image[portrait.window] for each in views]
    # All frames share one palette, or flat areas would flicker.
    palette = Image.fromarray(np.vstack([frames[0], frames[-1]])).quantize(kmeans=1000)
    images = [Image.fromarray(frame).quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames]
    durations = [_PAUSE_MS, *[_FRAME_MS] * (_FRAMES - 2)] * 2
    with replacing(path) as draft:
        images[0].save(draft, append_images=images[1:] + images[-2:0:-1], duration=durations, loop=0)


def _with_overlays(view: SwapView, face: Face) -> Face:
    """The grid is drawn before the swap, so that it bends with the face."""
    if "grid" in view.overlays:
        face = replace(face, image=with_grid(face.image, face.landmarks))
    result = swapped(view, face, view.geometry.portrait.whole)
    if "landmarks" in view.overlays:
        result = replace(result, image=with_landmarks(result.image, result.landmarks))
    return result
