"""The networks' mask of the hair in the small square around a head, and the rules that mend it."""

import cv2
import numpy as np
import torch
from scipy.ndimage import distance_transform_edt

from studio.devices import exclusive
from studio.editing.hair_likeness import likeness, without_the_unlike
from studio.faces.masks import blurred, fading_in, fading_out, hull, smoothstep, with_forehead
from studio.models.hair_matte import BEYOND, SIDE_STEP, hair_matte
from studio.models.head_parts import HAIR, SKIN, head_parts

_REACH = 22  # pixels, by which a lock may run on past the network's mask
_BY_THE_FRAME = 3  # pixels
# `hair-matte` errs less, but takes some woolly clothes for hair that `head-parts` does not.
_MATTE_SHARE = 0.7


def marked(
    square: np.ndarray, within: np.ndarray, points: np.ndarray, device: torch.device
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The skin, all that may be hair, and what of that is like the crown's.

    `within` is the part of the `square` that the photo fills, and `points` the landmarks.
    """
    # Past the photo its edges repeat, in streaks that look like hair.
    shown = np.where(within[..., None], square, np.uint8(BEYOND))
    low, size = np.reshape(cv2.boundingRect(within), (2, 2)) / SIDE_STEP
    (left, top), (right, bottom) = (
        SIDE_STEP * each.astype(int) for each in (np.floor(low), np.ceil(low + size - 1e-9))
    )
    seen, margins = np.s_[top:bottom, left:right], [(top, len(square) - bottom), (left, len(square) - right)]
    with exclusive(device):
        plain, mirrored = head_parts(np.stack([square, square[:, ::-1]]), device).cpu().numpy()
        matte, meanings = (each[0].cpu().numpy() for each in hair_matte(shown[seen][None], device))
    matte = np.pad(matte, [(0, 0), *margins], mode="edge")
    both = (matte + 1e-3) ** _MATTE_SHARE * ((plain + mirrored[..., ::-1]) / 2 + 1e-3) ** (1 - _MATTE_SHARE)
    hair, skin = (both / both.sum(axis=0))[[HAIR, SKIN]]
    like = likeness(meanings.transpose(1, 2, 0), hair[seen], within[seen], points - (left, top))
    if like is None:
        return skin, hair, hair
    return skin, hair, without_the_unlike(hair, np.pad(like, margins, mode="edge"), square, points)


def off_the_frame(within: np.ndarray) -> tuple[np.ndarray, tuple[np.ndarray, ...]]:
    """What lies well `within` the photo, and for each pixel the index of the nearest that does."""
    inner = cv2.erode(within, np.ones((2 * _BY_THE_FRAME + 1,) * 2))
    return inner, tuple(distance_transform_edt(1 - inner, return_distances=False, return_indices=True))


def past_the_frame(
    hair: np.ndarray, logits: np.ndarray, square: np.ndarray, within: np.ndarray
) -> np.ndarray:
    """The networks see no hair beyond the photo, and so doubt the last of it. That would stay as a strip."""
    inner, nearest = off_the_frame(within)
    # A crown may end just short of the edge. Hair that runs on is broad there, and keeps its colour.
    pixels, broad = (
        blurred(square.astype(np.float32), 0.7),
        cv2.erode(hair * inner + 1 - inner, np.ones((9, 9))),
    )
    further = (
        blurred(pixels * (inner * hair**4)[..., None], 6) / blurred(inner * hair**4 + 1e-9, 6)[..., None]
    )
    alike = smoothstep(np.linalg.norm(pixels - further[nearest], axis=2), 75, 40)
    # Before a dark ground, the colour cannot tell where dark hair ends. The probes' `logits` can.
    alike *= 1 - (smoothstep(blurred(logits, 2), 0, -1) * smoothstep(further.mean(axis=2), 110, 80))[nearest]
    return np.maximum(hair, smoothstep(broad[nearest], 0.7, 0.9) * alike * (1 - inner))


def touching(mask: np.ndarray, anchor: np.ndarray) -> np.ndarray:
    """A soft mask of the pieces that touch `anchor`, which leaves other people and stray marks out."""
    pieces = cv2.connectedComponents((mask > 0.5).astype(np.uint8))[1]
    kept = np.isin(pieces, pieces[(anchor > 0) & (pieces > 0)]).astype(np.float32)
    return cv2.GaussianBlur(cv2.dilate(kept, np.ones((7, 7))), (0, 0), 1.5)


def baldness(pixels: np.ndarray, hair: np.ndarray, skin: np.ndarray) -> float:
    """A thin rim of hair in the colour of fair skin is mostly scalp. Dark hair may match dark skin."""
    ours, theirs = (np.average(pixels, axis=(0, 1), weights=each**2 + 1e-9) for each in (hair, skin))
    alike = smoothstep(np.linalg.norm(ours - theirs, axis=0), 70, 45) * smoothstep(ours.mean(), 110, 140)
    return float(alike * smoothstep(cv2.erode(hair, np.ones((7, 7))).sum(), 450, 250))


def fringe(square: np.ndarray, hair: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Around the narrow, dark locks that hang from the `hair` onto the forehead, or before an ear."""
    grey = cv2.cvtColor(square, cv2.COLOR_RGB2GRAY).astype(np.float32) + 20
    narrow, broad = (
        1 - grey / cv2.morphologyEx(grey, cv2.MORPH_CLOSE, np.ones((1, each))) for each in (11, 17)
    )
    forehead = hull(with_forehead(points, 1.6), hair.shape) * (
        1 - cv2.dilate(hull(points, hair.shape), np.ones((5, 5)))
    )
    locks = np.maximum((narrow > 0.13) * forehead, (broad > 0.35) * _before_the_ears(points, hair.shape))
    locks = locks * touching(locks, cv2.dilate((hair > 0.5).astype(np.uint8), np.ones((11, 11))))
    return cv2.GaussianBlur(cv2.dilate(locks, np.ones((3, 3))), (0, 0), 0.7)


def _before_the_ears(points: np.ndarray, shape: tuple[int, ...], length: int = 2) -> np.ndarray:
    """Where sideburns grow, for `length` points of the jaw. They fade out, as a beard may follow."""
    zone = np.zeros(shape, np.uint8)
    for ear, brow, below in ((0, 17, length), (16, 26, 16 - length)):
        line = points[[ear, ear, below]] + [(0, points[brow, 1] - points[ear, 1] - 8), (0, 0), (0, 0)]
        cv2.polylines(zone, [line.round().astype(np.int32)], False, 1, 18)
    lowest = float(points[[length, 16 - length], 1].mean())
    above = smoothstep(np.arange(shape[0], dtype=np.float32), lowest + 10, lowest - 4)[:, None]
    return fading_in(zone, 4) * above * (1 - fading_out(hull(points[17:], shape), 5))


def dark_sideburns(
    square: np.ndarray, hair: np.ndarray, skin: np.ndarray, logits: np.ndarray, points: np.ndarray
) -> np.ndarray:
    """The networks take them for skin too. Unlike a shadow, one has bright skin on both sides."""
    red = square[..., 0].astype(np.float32)
    own = np.average(red, weights=hair**4 + 1e-9).astype(np.float32)
    # The mask of the skin runs onto a bright wall, which has no red to spare.
    flesh = (skin > 0.3) & ((red - square[..., 2] > 0.08 * red) | (np.ptp(square, axis=2).mean() < 2))
    beside = cv2.morphologyEx(red * flesh, cv2.MORPH_CLOSE, np.ones((5, 23)))
    # Where the probes' `logits` lean that way, a thinner one counts too. Beside fair hair, an ear would.
    likely = smoothstep(cv2.dilate(logits, np.ones((3, 3))), -2.5, -0.5) * smoothstep(np.array(own), 75, 50)
    found = smoothstep((beside - red) / (beside - own).clip(1) + 0.3 * likely, 0.72, 0.92)
    found *= smoothstep(beside - own, 60, 95)
    # The crease before an ear is narrower.
    found = cv2.morphologyEx(found, cv2.MORPH_OPEN, np.ones((5, 3))) * _before_the_ears(points, hair.shape, 3)
    return blurred(found * touching(found, cv2.dilate((hair > 0.5).astype(np.uint8), np.ones((7, 7)))), 0.7)


def white_sideburns(square: np.ndarray, hair: np.ndarray, skin: np.ndarray, points: np.ndarray) -> np.ndarray:
    """The networks take them for skin, but they lack its red."""
    pixels = cv2.GaussianBlur(square.astype(np.float32), (0, 0), 0.8) + 10
    level = pixels.sum(axis=2)
    red = (pixels[..., 0] - pixels[..., 2]) / level
    (own_red, own_level), (skin_red, skin_level) = (
        [np.average(each, weights=mask**4 + 1e-9) for each in (red, level)] for mask in (hair, skin)
    )
    if skin_red - own_red < max(0.05, 0.4 * skin_red) or own_level < 0.75 * skin_level:
        return np.zeros_like(hair)
    found = smoothstep((red - own_red) / (skin_red - own_red), 0.7, 0.35) * smoothstep(
        level / own_level, 0.5, 0.7
    )
    found *= smoothstep(hair + skin, 0.3, 0.6) * _before_the_ears(points, hair.shape)
    return (found * touching(found, cv2.dilate((hair > 0.5).astype(np.uint8), np.ones((5, 5))))).astype(
        np.float32
    )


def before_a_plain_wall(hair: np.ndarray, square: np.ndarray, skin: np.ndarray, chin: int) -> np.ndarray:
    """The network misses thin locks and those behind the ears. Before a plain wall, colour finds them."""
    away = cv2.distanceTransform((hair + skin < 0.5).astype(np.uint8), cv2.DIST_L2, 5)
    rows, pixels = np.arange(len(hair))[:, None], square.astype(np.float32)
    ring = (away > _REACH) & (away < 2 * _REACH) & (rows < chin - _REACH)
    if not ring.any() or not (hair > 0.8).any():
        return hair
    wall, own = np.median(pixels[ring], axis=0), np.median(pixels[hair > 0.8], axis=0)
    contrast = float(np.linalg.norm(own - wall)) + 1
    if contrast < 90 or np.quantile(np.linalg.norm(pixels[ring] - wall, axis=1), 0.97) > 0.25 * contrast:
        return hair
    share = (pixels - wall) @ (own - wall) / contrast**2
    off_line = np.linalg.norm(pixels - wall - share[..., None] * (own - wall), axis=2)
    found = smoothstep(share, 0.2, 0.55) * smoothstep(off_line, 32, 20) * smoothstep(skin, 0.5, 0.25)
    # Below the chin, it may be clothes, unless those are of another colour.
    clothes = found[(rows > chin + _REACH) & (hair + skin < 0.1)]
    lowest = chin + (_REACH if clothes.size and clothes.mean() < 0.03 else -2 * _REACH)
    # Dark shoulders pass for locks too, which short hair does not have.
    if np.average(share, weights=skin + 1e-9) > 0.6 and hair[chin - 2 * _REACH :].sum() < 20:
        lowest = min(lowest, chin + 3)
    found *= smoothstep(away, _REACH, _REACH - 5) * smoothstep(rows, lowest, lowest - 8)
    pieces = cv2.connectedComponents((found > 0.3).astype(np.uint8))[1]
    # A rim around the skin is its own edge, or a shadow.
    locks = np.isin(pieces, pieces[(away > 3.5) & (found > 0.6)])
    # Above the ears, anything thick may be a hat.
    thick = cv2.dilate(
        cv2.erode((found * (1 - hair) > 0.5).astype(np.uint8), np.ones((7, 7))), np.ones((25, 25))
    )
    locks = locks * (1 - thick * smoothstep(rows, chin - 75, chin - 90))
    return np.maximum(hair, found * locks).astype(np.float32)
