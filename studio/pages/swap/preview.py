"""The pictures, numbers and files that follow from a swap view."""

import re
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from studio.atomic import replacing
from studio.faces.face import Face
from studio.faces.measures import ShapeDifference, before_and_after
from studio.faces.morph import Morph, morph
from studio.faces.overlays import with_grid, with_landmarks
from studio.faces.swap import shape_distance, swap_geometry
from studio.faces.warp import FaceWarp
from studio.models.encoder import Encoder
from studio.models.similarity import cosines
from studio.pages.swap.view import SwapView
from studio.workspace.photo import Photo

_FRAMES, _FRAME_MS, _PAUSE_MS = 16, 50, 600
_MID_GREY = 128
_recent_morph = lru_cache(maxsize=8)(Morph)  # of small copies only
Similarity = dict[str, tuple[float, float]]  # per code: the result's cosine to the photo, and to the donor


@dataclass(frozen=True)
class Preview:
    picture: np.ndarray
    phi_before: float  # between the photo and the donor
    phi_after: float  # between the result and the donor
    parts: tuple[ShapeDifference, ...]  # the same two distances in parts, if the faces have dlib's points
    similarity: Similarity


def swapped(view: SwapView, face: Face, donor: Face) -> Face:
    """A live view's settings, applied to its two faces at their full size."""
    if view.appearance_amount:
        return morph(face, donor, view.amount, view.appearance_amount, regions=view.regions, keep=view.keep)
    return swap_geometry(face, donor, view.amount, view.regions, keep=view.keep)


def preview(view: SwapView, model: Encoder | None = None) -> Preview:
    """The pictures need no model. Without one, `similarity` is empty."""
    return _previews([view.live()], model, reduced=False)[0]


def both_ways(view: SwapView, model: Encoder | None, quick: bool = False) -> list[Preview]:
    """Blending appearance costs more than the warp, so a `quick` one is done on slightly smaller copies."""
    return _previews([view.live(), view.reversed()], model, reduced=quick and bool(view.appearance_amount))


def export(view: SwapView, folder: Path, suffix: str) -> Path:
    """A `.png` is the whole photo at its full size, and records the settings. A `.gif` is an animation."""
    view = view.live()
    own, donor = (re.sub(r"\W+", "-", Path(each.name).stem)[:30] for each in (view.appearance, view.geometry))
    how = "morphed-towards" if view.appearance_amount else "with-geometry-of"
    path = folder / f"{own}-{how}-{donor}.{'gif' if suffix == '.gif' else 'png'}"
    if suffix == ".gif":
        _save_animation(view, path)
    else:
        face = view.appearance.face
        _with_overlays(view, face, swapped(view, face, view.geometry.face)).save(path)
    return path


def _previews(views: list[SwapView], model: Encoder | None, reduced: bool) -> list[Preview]:
    """For one live view, or for both of its directions."""
    photos, in_parts = (views[0].appearance, views[0].geometry), views[0].has_68_points
    portraits = [photo.portrait.reduced if reduced else photo.portrait for photo in photos]
    directions = list(zip(views, portraits, portraits[::-1], strict=False))
    owns, donors = [own.small for _, own, _ in directions], [donor.small for *_, donor in directions]
    results = list(map(_small_swap, views, owns, donors))
    parts = before_and_after([*zip(owns, results, donors, strict=True)]) if in_parts else [(), ()]
    similarities = _similarities(model, results, photos) if model and in_parts else [{}, {}]
    return [
        Preview(
            _with_overlays(view, own.small, result).image[own.window],
            shape_distance(own.small, donor.small),
            shape_distance(result, donor.small),
            parts[number],
            similarities[number],
        )
        for number, ((view, own, donor), result) in enumerate(zip(directions, results, strict=True))
    ]


def _small_swap(view: SwapView, face: Face, donor: Face) -> Face:
    return _recent_morph(face, donor, view.amount, view.regions, view.keep).at(view.appearance_amount)


def _similarities(model: Encoder, results: list[Face], photos: tuple[Photo, Photo]) -> list[Similarity]:
    def codes_of(photo: Photo) -> dict[str, np.ndarray]:
        return photo.derived((Preview, model), lambda: model.encode_photos([photo.portrait.small]))

    codes, (first, second) = model.encode_photos(results), map(codes_of, photos)
    return [
        {
            name: tuple(cosines(code[row], np.vstack([own[name], donor[name]])).tolist())
            for name, code in codes.items()
        }
        for row, (own, donor) in enumerate([(first, second), (second, first)][: len(results)])
    ]


def _save_animation(view: SwapView, path: Path) -> None:
    """The preview goes from the photo to the chosen amounts (or to 1, if both are 0) and back, in a loop."""
    eased = (1 - np.cos(np.linspace(0, np.pi, _FRAMES))) / 2
    shape, appearance = view.amount or float(not view.appearance_amount), view.appearance_amount
    frames = [
        preview(replace(view, amount=t * shape, appearance_amount=t * appearance)).picture for t in eased
    ]
    # All frames share one palette, or flat areas would flicker.
    palette = Image.fromarray(np.vstack([frames[0], frames[-1]])).quantize(kmeans=1000)
    images = [Image.fromarray(frame).quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames]
    durations = [_PAUSE_MS, *[_FRAME_MS] * (_FRAMES - 2)] * 2
    with replacing(path) as draft:
        images[0].save(draft, append_images=images[1:] + images[-2:0:-1], duration=durations, loop=0)


def _with_overlays(view: SwapView, face: Face, result: Face) -> Face:
    """The grid is drawn before the warp, so that it bends with the face."""
    image = result.image
    if "grid" in view.overlays:
        warp = FaceWarp(face.landmarks, result.landmarks)
        if view.appearance_amount:  # The other face would cover a grid that was drawn on the photo.
            grid = warp.apply(with_grid(np.full_like(image, _MID_GREY), face.landmarks))
            image = cv2.addWeighted(image, 1, grid, 1, -_MID_GREY)
        else:
            image = warp.apply(with_grid(face.image, face.landmarks))
    if "landmarks" in view.overlays:
        image = with_landmarks(image, result.landmarks)
    return replace(result, image=image)
