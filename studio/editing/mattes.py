"""Where a photo shows the hair and the skin of one head, down to single strands."""

from dataclasses import dataclass

import cv2
import numpy as np
import torch

from studio.editing.ears import as_red_as_skin, ear_zone
from studio.editing.hair_mask import (
    baldness,
    before_a_plain_wall,
    fringe,
    marked,
    touching,
    white_sideburns,
)
from studio.editing.neighbours import neighbours_hair
from studio.faces.alignment import alignment_matrix
from studio.faces.face import Face
from studio.faces.masks import blurred, fading_out, hull, polygon, smoothstep, with_forehead
from studio.faces.resample import Window, cut
from studio.faces.shape import invert, spread, transform

# The network sees a square of this side, in which the head has the size and the corner given here.
_SIDE, _HEAD, _CORNER = 288, 160, (64, 40)
ALIGNED_HEAD = Window(*_CORNER, _HEAD, _HEAD)
_EDGE = 12  # pixels of that square, over which the mattes fade out at its edge
_HAIRLINE = 14  # pixels of that square, across which a fringe or a sideburn may run on
_BAND = 41  # pixels of that square: twice the width of a broad hair band
_FEATURES = (slice(36, 42), slice(42, 48), slice(48, 60))  # the eyes and the mouth
_CROWN = 1.6  # in spreads of the landmarks, above the brows
_CLEAR_CONTRAST = 45.0  # levels between the hair and what lies beside it, from which colour alone decides


@dataclass(frozen=True)
class HeadMap:
    """The networks' masks and the colours near them, in a small upright square around the head."""

    pixels: np.ndarray
    hair: np.ndarray
    skin: np.ndarray
    hair_colour: np.ndarray  # everywhere, the colour of the nearest hair
    other_colour: np.ndarray  # everywhere, the colour of the nearest thing that is not hair
    skin_colour: np.ndarray  # everywhere, the colour of the nearest skin that is well clear of hair
    hairline: np.ndarray  # the skin beside the hair, away from the brows and the eyes
    fringe: np.ndarray  # around the narrow locks on the forehead
    ears: np.ndarray  # where they may be

    @classmethod
    def of(cls, face: Face, device: torch.device) -> "HeadMap":
        square = cut(face.image, matrix := to_square(face), _SIDE)
        photo = transform(Window(0, 0, *face.image.shape[1::-1]).corners(margin=1), matrix)
        skin, any_hair, hair = marked(square, photo, points := transform(face.landmarks, matrix), device)
        outline, crown = (hull(each, skin.shape) for each in (points, with_forehead(points, _CROWN)))
        edge = (np.minimum(np.arange(_SIDE), np.arange(_SIDE)[::-1]) / _EDGE).clip(max=1).astype(np.float32)
        # Two heads may touch by an ear or a cheek, so such narrow bridges are cut first.
        own_skin = cv2.dilate(touching(cv2.erode(skin, np.ones((19, 19))), outline), np.ones((27, 27)))
        chin = round(points[:, 1].max())
        hair = hair * (1 - neighbours_hair(any_hair, skin * (1 - own_skin), crown, chin - _HEAD // 8))
        skin *= own_skin * np.outer(edge, edge)
        # A lock may hang over the face, but an eye beside one is no hair.
        features = fading_out(hull(points[30:], skin.shape), 0.16 * spread(points))
        hair *= 1 - features * smoothstep(hair, 0.85, 0.6)
        anchor = cv2.dilate(((own_skin > 0.5) & (skin > 0.5)).astype(np.uint8), np.ones((5, 5))) | crown
        # A band or a pair of glasses may cut the hair on the crown off from the face.
        brows = max(0, round(points[:, 1].min()))
        anchor[:brows] |= cv2.dilate(crown, np.ones((_BAND, _BAND)))[:brows]
        anchor[round(points[57, 1]) :] = 0  # What only meets the skin below the mouth is clothing.
        hair *= touching(hair, anchor)
        face_too = np.maximum(skin, cv2.dilate(outline, np.ones((3, 3))))
        hair = before_a_plain_wall(hair, square, face_too, chin) * np.outer(edge, edge)
        hair *= 1 - baldness(pixels := square.astype(np.float32), hair, skin)
        hair = np.maximum(hair, white_sideburns(square, hair, skin, points))
        inside, outside = (cv2.erode(each, np.ones((3, 3))) ** 6 for each in (hair, 1 - hair))
        beside = fading_out((hair > 0.5).astype(np.uint8), _HAIRLINE)
        beside *= 1 - fading_out(hull(points[17:], skin.shape), 4)
        locks = fringe(square, hair, points)
        above_brows = np.arange(_SIDE)[:, None] < brows
        clear = skin * (1 - beside) * (1 - locks * above_brows) * (1 - hull(points[17:48], skin.shape))
        clear = cv2.erode(clear, np.ones((3, 3))) ** 6
        own, other, bare = (spread_out(pixels, weights) for weights in (inside, outside, clear))
        on_head = smoothstep(skin + hair, 0.7, 0.95)
        return cls(
            pixels, hair, skin, own, other, bare, beside * on_head, locks * on_head, ear_zone(skin, points)
        )


@dataclass(frozen=True)
class Mattes:
    """For each pixel of a window of the photo, its share of hair and of skin."""

    window: Window
    hair: np.ndarray
    skin: np.ndarray
    bare: np.ndarray  # the skin, without the eyes and the mouth
    pixels: np.ndarray
    hair_pixels: np.ndarray  # the colour of the hair alone, also where a pixel is only partly hair
    head_size: float  # in pixels

    @classmethod
    def of(cls, face: Face, head: HeadMap) -> "Mattes":
        matrix = to_square(face)
        head_size = _HEAD / float(np.hypot(*matrix[0, :2]))
        rows, columns = np.nonzero(head.hair + head.skin > 0.02)
        places = transform(np.column_stack([columns, rows]), invert(matrix))
        places = np.vstack([places, face.landmarks])
        window = Window.around(places.min(axis=0), places.max(axis=0), face.image)
        local = np.column_stack([matrix[:, :2], transform(np.array(window[:2]), matrix)])
        near_hair = cv2.GaussianBlur(head.hair, (0, 0), 2.0)
        hair, skin, near_hair, inside, outside, bare, hairline, locks, ears = (
            cv2.warpAffine(each, local, window[2:], flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)
            for each in (
                head.hair,
                head.skin,
                near_hair,
                head.hair_colour,
                head.other_colour,
                head.skin_colour,
                head.hairline,
                head.fringe,
                head.ears,
            )
        )
        # At the hair's edge, a pixel mixes the two colours that meet there, which gives its share.
        pixels, between = face.image[window.slices].astype(np.float32), inside - outside
        contrast = np.square(between).sum(axis=2)
        share = (((pixels - outside) * between).sum(axis=2) / (contrast + 1)).clip(0, 1)
        trust = (
            (contrast / (3 * _CLEAR_CONTRAST**2)).clip(max=1)
            * smoothstep(near_hair, 0.01, 0.1)
            * smoothstep(near_hair, 0.97, 0.8)
        )
        hair = smoothstep(hair, 0.25, 0.75)
        hair += trust * (smoothstep(share, 0.05, 0.9) - hair)
        # Thin hair on the skin is missed, and would stay as a dark band.
        apart = np.square(inside - bare).sum(axis=2)
        thin, apart = ((pixels - bare) * (inside - bare)).sum(axis=2) / (apart + 1), np.sqrt(apart)
        hair = np.maximum(hair, 0.85 * smoothstep(thin, 0.25, 1.0) * hairline * smoothstep(apart, 90, 150))
        # Right by the hair, even the faintest counts.
        hair = np.maximum(hair, 0.8 * (thin - 0.05).clip(0, 1) * hairline**2 * smoothstep(apart, 70, 130))
        hair = np.maximum(hair, smoothstep(thin, 0.1, 0.8) * locks * smoothstep(apart, 40, 90))
        hair *= 1 - ears * as_red_as_skin(pixels, hair, skin, head_size)
        # Above a shining crown, the network runs on into a wall that is far brighter than most of the hair.
        usual = np.average(pixels[..., 1], weights=hair + 1e-9).astype(np.float32)
        # What is nearly as bright as that wall is thin at most, and a hard cut there would leave it ragged.
        unlike = (np.abs(pixels - outside).max(axis=2) - 8) / (0.45 * (outside[..., 1] - usual).clip(50))
        wall = blurred(1 - unlike.clip(0, 1), head_size / 250)
        hair *= 1 - wall * smoothstep(outside[..., 1] - usual, 50, 80) * smoothstep(near_hair, 1, 0.93)
        skin = np.minimum(smoothstep(skin, 0.2, 0.7), 1 - hair)
        features = np.maximum.reduce(
            [polygon(face.landmarks[each] - window[:2], skin.shape) for each in _FEATURES]
        )
        mixed = outside + hair[..., None] * between
        return cls(
            window,
            hair,
            skin,
            skin * (1 - fading_out(features, head_size / 60)),
            pixels,
            inside + hair[..., None] * (pixels - mixed),
            head_size,
        )


def to_square(face: Face) -> np.ndarray:
    return alignment_matrix(face.landmarks, _HEAD, "head") + np.column_stack([np.zeros((2, 2)), _CORNER])


def spread_out(values: np.ndarray, weights: np.ndarray, finest: float = 1.5) -> np.ndarray:
    """`(H, W, 3)` values, smoothed where `weights` are high and carried on from there to everywhere else."""
    both = np.dstack([values * weights[..., None], weights])
    total = sum(cv2.GaussianBlur(both, (0, 0), finest * 3**level) * 0.02**level for level in range(3))
    total = total + both.mean(axis=(0, 1)) * 1e-6 + 1e-12
    return total[..., :3] / total[..., 3:]
