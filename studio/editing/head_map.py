"""The rough masks of one head's hair and skin, in a small upright square around it."""

from dataclasses import dataclass

import cv2
import numpy as np
import torch

from studio.editing.closer_look import closer_look, maybe_locks, mended_hair, solid_hair, without_strays
from studio.editing.ears import ear_zone
from studio.editing.foreign import wool_hat
from studio.editing.hair_mask import (
    baldness,
    before_a_plain_wall,
    dark_sideburns,
    fringe,
    marked,
    off_the_frame,
    past_the_frame,
    touching,
    white_sideburns,
)
from studio.editing.in_front import in_front
from studio.editing.nape import by_the_neck
from studio.editing.neighbours import neighbours_hair
from studio.editing.unlikely_locks import far_or_on_features, on_a_rough_ground
from studio.faces.alignment import alignment_matrix
from studio.faces.face import Face
from studio.faces.masks import blurred, fading_out, hull, smoothstep, spread_out, with_forehead
from studio.faces.resample import Window, cut
from studio.faces.shape import spread, transform
from studio.models.hair_edges import ROUGH_HEAD, rough_guide

# The network sees a square in which the head has this corner. It is the larger one only for long hair.
_SIDES, _CORNER = (288, 384), (64, 40)
ALIGNED_HEAD = Window(*_CORNER, ROUGH_HEAD, ROUGH_HEAD)
_EDGE = 12  # pixels of that square, over which the mattes fade out at its edge
_HAIRLINE = 14  # likewise: how far a fringe or a sideburn may run on
_BAND = 41  # pixels of that square: twice the width of a broad hair band
_CROWN = 1.6  # in spreads of the landmarks, above the brows


@dataclass(frozen=True)
class HeadMap:
    """The networks' masks and the colours near them, in a small upright square around the head."""

    pixels: np.ndarray
    hair: np.ndarray
    skin: np.ndarray
    guide: np.ndarray  # as `rough_guide`
    unlikely: np.ndarray  # from 0 to 1: how plain a loose lock must be here to count
    skin_colour: np.ndarray  # everywhere, the colour of the nearest skin that is well clear of hair
    hairline: np.ndarray  # the skin beside the hair, away from the brows and the eyes
    fringe: np.ndarray  # around the narrow locks on the forehead
    ears: np.ndarray  # where they may be
    solid: np.ndarray  # hair with no gaps in it
    logits: np.ndarray  # of hair, from the closer look
    loose: np.ndarray  # where a thin, dark line may be a lock
    in_front: np.ndarray  # of the face, as a hand may be
    device: torch.device

    @classmethod
    def of(cls, face: Face, device: torch.device) -> "HeadMap":
        matrix = to_square(face)
        photo = transform(Window(0, 0, *face.image.shape[1::-1]).corners(margin=1), matrix)
        points = transform(face.landmarks, matrix)
        for side in _SIDES:
            square, within = cut(face.image, matrix, side), hull(photo, (side, side))
            skin, any_hair, hair = marked(square, within, points, device)
            if not _runs_on(hair, within):
                break
        closer = closer_look(face.image, matrix, within, device)
        # A chin that the photo's edge cuts off is not hidden by anything.
        seen_head = skin + any_hair + 1 - within
        things = in_front(closer[..., 1:].max(axis=2), seen_head, points)
        # A cell at the photo's edge holds less hair than the photo does.
        logits = np.maximum(closer[..., 0], closer[..., 0][off_the_frame(within)[1]].clip(max=0))
        hair = mended_hair(hair, skin, logits, square, points)
        outline, crown = (hull(each, skin.shape) for each in (points, with_forehead(points, _CROWN)))
        edge = (np.minimum(np.arange(side), np.arange(side)[::-1]) / _EDGE).clip(max=1).astype(np.float32)
        # Two heads may touch by an ear or a cheek, so such narrow bridges are cut first.
        own_skin = cv2.dilate(touching(cv2.erode(skin, np.ones((19, 19))), outline), np.ones((27, 27)))
        chin = round(points[:, 1].max())
        hair = hair * (1 - neighbours_hair(any_hair, skin * (1 - own_skin), crown, chin - ROUGH_HEAD // 8))
        skin *= own_skin * np.outer(edge, edge)
        # A lock may hang over the face, but an eye beside one is no hair.
        features = fading_out(hull(points[30:], skin.shape), 0.16 * spread(points))
        hair *= 1 - features * smoothstep(hair, 0.85, 0.6)
        anchor = cv2.dilate(((own_skin > 0.5) & (skin > 0.5)).astype(np.uint8), np.ones((5, 5))) | crown
        # A band or a pair of glasses may cut the hair on the crown off from the face.
        brows = max(0, round(points[:, 1].min()))
        anchor[:brows] |= cv2.dilate(crown, np.ones((_BAND, _BAND)))[:brows]
        anchor[round(points[57, 1]) :] = 0  # What only meets the skin below the mouth is clothing.
        hair = without_strays(hair * touching(hair, anchor), logits)
        hair = np.maximum(hair, by_the_neck(hair, skin, logits, square, points))
        hair = past_the_frame(hair, closer[..., 0], square, within)
        face_too = np.maximum(skin, cv2.dilate(outline, np.ones((3, 3))))
        # An ear, a strap or the head's shadow may have a colour between the hair's and the wall's.
        other = smoothstep(logits, -2, -3.5) * smoothstep(blurred(face_too, 5), 0.1, 0.25)
        hair = np.maximum(hair, before_a_plain_wall(hair, square, face_too, chin) * (1 - other))
        hair *= np.outer(edge, edge)
        hair *= 1 - baldness(pixels := square.astype(np.float32), hair, skin)
        hair *= 1 - wool_hat(hair * within, seen_head, logits, points)
        hair = np.maximum(hair, white_sideburns(square, hair, skin, points))
        hair = np.maximum(hair, dark_sideburns(square, hair, skin, logits, points))
        hair *= 1 - cv2.erode(things, np.ones((3, 3)))
        skin = np.minimum(skin, 1 - hair)
        beside = fading_out((hair > 0.5).astype(np.uint8), _HAIRLINE)
        beside *= 1 - fading_out(hull(points[17:], skin.shape), 4)
        # Lower down, hair hangs behind the face, and what is dark beside it is the cheek's shadow.
        beside *= smoothstep(
            np.arange(side, dtype=np.float32), *(points[[1, 15], 1].mean() + np.array([6, -6])).tolist()
        )[:, None]
        locks = fringe(square, hair, points)
        above_brows = np.arange(side)[:, None] < brows
        clear = skin * (1 - beside) * (1 - locks * above_brows) * (1 - hull(points[17:48], skin.shape))
        bare = spread_out(pixels, cv2.erode(clear, np.ones((3, 3))) ** 6)
        on_head, guide = smoothstep(skin + hair, 0.7, 0.95), rough_guide(pixels, hair, skin)
        unlikely = np.maximum(
            far_or_on_features(hair, skin, points), on_a_rough_ground(pixels, hair, skin, logits)
        )
        zones = unlikely, bare, beside * on_head, locks * on_head, ear_zone(skin, points)
        solid, loose = solid_hair(hair, skin, logits), maybe_locks(logits, points) * (1 - things)
        return cls(pixels, hair, skin, guide, *zones, solid, logits, loose, things, device)


def _runs_on(hair: np.ndarray, within: np.ndarray) -> bool:
    """Whether the hair on the head reaches the foot of the square, and the photo goes on there."""
    head = np.zeros_like(within)
    head[ALIGNED_HEAD.slices] = 1
    return bool(((hair * touching(hair, head))[-2 * _EDGE :] * within[-1]).sum() > _EDGE**2)


def to_square(face: Face) -> np.ndarray:
    return alignment_matrix(face.landmarks, ROUGH_HEAD, "head") + np.column_stack([np.zeros((2, 2)), _CORNER])


def size_of_head(face: Face) -> float:
    """In the photo's pixels."""
    return ROUGH_HEAD / float(np.hypot(*to_square(face)[0, :2]))


def from_square(values: np.ndarray, face: Face, window: Window) -> np.ndarray:
    """`values` in the square around the head, as they lie in a `window` of the photo."""
    matrix = to_square(face)
    matrix[:, 2] = transform(np.array(window[:2]), matrix)
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(values.astype(np.float32), matrix, window[2:], None, flags, cv2.BORDER_REPLICATE)
