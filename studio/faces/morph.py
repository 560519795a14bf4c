"""Moving a face's geometry and its appearance, each by its own amount."""

from dataclasses import replace
from functools import cached_property

import cv2
import numpy as np

from studio.faces.blending import Blend
from studio.faces.face import Face, FaceSource, check_same_points, load_face
from studio.faces.shape import fitted_onto, mirrored
from studio.faces.shape_model import shape_model
from studio.faces.swap import Names, check_amount, checked_keep, checked_regions, joined_models, swap_geometry
from studio.faces.target import target_shape
from studio.faces.warp import FaceWarp

_WORTH_MIRRORING = 15  # degrees of yaw


def morph(
    a: FaceSource,
    b: FaceSource,
    geometry: float = 0.5,
    appearance: float = 0.5,
    *,
    regions: Names = None,
    keep: Names = (),
) -> Face:
    """The photo `a`, at its full size, with its face part of the way to that of `b`.

    `geometry` moves the shape, as the `amount` of `swap_geometry` does, with the same `regions` and `keep`.
    `appearance` moves the colour and texture. Both run from -1, a caricature away from `b`, through 0 (as
    in `a`) and 1 (as in `b`) to 2. The hair, clothes and background stay those of `a`.
    """
    check_amount(geometry, "geometry amount")
    check_amount(appearance, "appearance amount")
    regions, keep = checked_regions(regions), checked_keep(keep)
    return Morph(load_face(a), load_face(b), geometry, regions, keep).at(appearance)


class Morph:
    """A morph of one geometry. What is slow is done once, so that a slider can move the appearance."""

    def __init__(
        self, a: Face, b: Face, geometry: float, regions: tuple[str, ...], keep: tuple[str, ...]
    ) -> None:
        self.a, self.b, self.geometry, self.regions, self.keep = a, b, float(geometry), regions, keep
        self.warped = swap_geometry(a, b, geometry, regions, keep=keep)

    def at(self, appearance: float) -> Face:
        amounts = {"geometry": self.geometry, "appearance": float(appearance)}
        return replace(
            self.warped,
            image=self._blend.image(float(appearance)) if appearance else self.warped.image,
            name=f"{self.a.name} morphed towards {self.b.name}",
            _settings={"Morph": {**amounts, "regions": list(self.regions), "keep": list(self.keep)}},
        )

    @cached_property
    def _blend(self) -> Blend:
        a, b = self.a, self.b
        return Blend(self.warped, a, a, _facing_like(b, a) if "pose" in self.keep else b)


def transform_face(
    face: FaceSource, start: FaceSource, end: FaceSource, geometry: float = 1.0, appearance: float = 1.0
) -> Face:
    """The photo `face`, at its full size, with the difference from `start` to `end` added to its face.

    `start` and `end` are usually averages, such as of young and of old faces. The amounts run from -1 to 2.
    `transform_face(me, average, me, 0.5, 0)` is a caricature, half as far again from the average.
    """
    check_amount(geometry, "geometry amount")
    check_amount(appearance, "appearance amount")
    face, start, end = sources = [load_face(source) for source in (face, start, end)]
    for prototype in (start, end):
        check_same_points(prototype, face.name, len(face.landmarks))
    difference = fitted_onto(end.landmarks, face.landmarks) - fitted_onto(start.landmarks, face.landmarks)
    target = target_shape(face.landmarks, face.landmarks + difference, geometry, real_goal=False)
    warped = Face(
        FaceWarp(face.landmarks, target).apply(face.image),
        target,
        f"{face.name} changed as from {start.name} to {end.name}",
        joined_models(source.landmark_model for source in sources),
        _settings={"Transform": {"geometry": float(geometry), "appearance": float(appearance)}},
    )
    if not appearance:
        return warped
    return replace(warped, image=Blend(warped, face, start, end).image(float(appearance)))


def _facing_like(face: Face, other: Face) -> Face:
    """`face`, or its mirror image if that shows much more of the cheek that `other` shows."""
    yaw, other_yaw = shape_model().split(np.stack([face.landmarks, other.landmarks])).pose[:, 0]
    if abs(yaw - other_yaw) - abs(yaw + other_yaw) < _WORTH_MIRRORING:
        return face
    return Face(cv2.flip(face.image, 1), mirrored(face.landmarks, face.image.shape[1]), face.name)
