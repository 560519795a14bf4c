"""Changing one thing about a face at a time, in graded steps."""

from dataclasses import replace

import cv2
import numpy as np

from studio.faces import masks
from studio.faces.face import Face
from studio.faces.morph import morph
from studio.faces.resample import rescale
from studio.faces.shape import fit_similarity, spread, transform
from studio.faces.shape_model import KEEPABLE, shape_model
from studio.faces.target import donor_shape, target_shape
from studio.faces.warp import FaceWarp

CHANGES = ("shape", "pose", "expression", "colour", "texture")
AMOUNTS = (0.25, 0.5, 0.75, 1.0)
YAW = 15  # degrees; a flat warp cannot turn a head much further
_SPREAD = 84  # pixels; a face this large fills a model's input, and a larger one would only be slower


def working_copy(face: Face) -> Face:
    image, matrix = rescale(face.image, min(1, _SPREAD / spread(face.landmarks)))
    return replace(face, image=image, landmarks=transform(face.landmarks, matrix))


def changed_faces(face: Face, donor: Face) -> list[Face]:
    """The face with each of `CHANGES` by each of `AMOUNTS`, and last with the donor's whole appearance."""
    own, model = face.landmarks, shape_model()
    angles, smile = model.pose.fit(own[None]).angles, model.split(own[None]).expression[0, 0]
    posed = model.pose.mean_face(angles)[0]
    # The head turns through the front, and the smile towards its other end, so that both stay plausible.
    turn = model.pose.mean_face(angles - (np.copysign(np.radians(YAW), angles[0, 0]), 0))[0] - posed
    grin = model.expression_basis[0, :, :2] * (1 if smile < 0.5 else -1)
    to_photo = fit_similarity(posed, own)[:, :2].T
    goals = donor_shape(own, donor.landmarks, KEEPABLE), own + turn @ to_photo, own + grin @ to_photo
    targets = [target_shape(own, goal, amount, real_goal=False) for goal in goals for amount in AMOUNTS]
    # Linear interpolation blurs, and early layers would answer to that as if it were shape.
    warped = [
        Face(FaceWarp(own, target).apply(face.image, cv2.INTER_LANCZOS4), target, face.name)
        for target in targets
    ]

    # Colour and texture add up to the whole change of appearance, and texture leaves the mean colour alone.
    whole = morph(face, donor, geometry=0, appearance=1, keep=KEEPABLE)
    change = whole.image.astype(np.float32) - face.image
    inside = masks.fading_in(masks.hull(masks.with_forehead(own, 0.8), change.shape), 0.15 * spread(own))
    weight = inside[..., None]
    texture = weight * (change - (weight * change).sum(axis=(0, 1)) / weight.sum())
    images = (face.image + amount * part for part in (change - texture, texture) for amount in AMOUNTS)
    return [*warped, *(replace(face, image=i.round().clip(0, 255).astype(np.uint8)) for i in images), whole]
