"""A second look at a head, twice as large, and what it shows to be hair that the first look got wrong."""

import cv2
import numpy as np
import torch
from scipy.special import expit

from studio.devices import exclusive
from studio.faces.masks import blurred, fading_in, fading_out, hull, smoothstep
from studio.faces.resample import Window, cut
from studio.faces.shape import spread
from studio.models.hair_matte import BEYOND, CELL
from studio.models.head_probes import KINDS, head_probes

_ZOOM = 2  # over the square around the head
_STEP = CELL // _ZOOM
_HOLE = 8 * _STEP**2  # in pixels of that square
_EDGE = 10  # pixels of that square, across which the look fades out


def _in_view(square: np.ndarray) -> Window:
    """The part of the square around the head that is looked at."""
    return Window(36, 24, 216, len(square) - 48)


def closer_look(
    image: np.ndarray, to_square: np.ndarray, within: np.ndarray, device: torch.device
) -> np.ndarray:
    """`head-probes`' logits for each pixel of the square, and 0 where it did not look.

    `within` marks the part of the square that the photo fills.
    """
    view = _in_view(within)
    left, top, width, height = cv2.boundingRect(within[view.slices])
    low, high = np.array([left, top]) // _STEP, -(-np.array([left + width, top + height]) // _STEP)
    seen = Window(*(_STEP * low + view[:2]).tolist(), *(_STEP * (high - low)).tolist())
    matrix = _ZOOM * to_square
    matrix[:, 2] += (_ZOOM - 1) / 2 - _ZOOM * np.array(seen[:2])
    shown = within[seen.slices].repeat(_ZOOM, axis=0).repeat(_ZOOM, axis=1)
    closer = cut(image, matrix, max(shown.shape))[: len(shown), : shown.shape[1]]
    with exclusive(device):
        cells = head_probes(np.where(shown[..., None], closer, np.uint8(BEYOND)), device)
    logits, looked = np.zeros((*within.shape, len(KINDS)), np.float32), np.zeros_like(within)
    logits[seen.slices], looked[view.slices] = cv2.resize(cells, seen[2:], interpolation=cv2.INTER_CUBIC), 1
    return logits * fading_in(looked, _EDGE)[..., None]


def mended_hair(
    hair: np.ndarray, skin: np.ndarray, logits: np.ndarray, square: np.ndarray, points: np.ndarray
) -> np.ndarray:
    """`hair`, with the nape or a ponytail, and without what is plainly something else."""
    pixels = blurred(square.astype(np.float32), 0.6)
    # A single cell that scores low amid hair is DINOv2's noise.
    logits = logits + 0.5 * (1 - skin) ** 2 * (
        cv2.morphologyEx(logits, cv2.MORPH_CLOSE, np.ones((9, 9))) - logits
    )

    def distance(weights: np.ndarray) -> np.ndarray:
        near = blurred(np.dstack([pixels * weights[..., None], weights]), 5)
        near += 0.02 * blurred(np.dstack([pixels * weights[..., None], weights]), 15)
        return np.linalg.norm(pixels - near[..., :3] / (near[..., 3:] + 1e-9), axis=2)

    # A cell that holds some hair counts as hair, so the colours say where within it the edge lies.
    core = smoothstep(cv2.erode(logits, np.ones((3, 3))), 1, 4) ** 2
    own, other = distance(core + 1e-7), distance(smoothstep(logits, -0.5, -2.5) + 1e-7)
    found = expit(2 * (logits.clip(max=3.5) - 1.6 - 0.7 * skin) + 9 * (other - own) / (other + own + 25))
    found *= smoothstep(logits, 0, 1) * (1 - fading_out(hull(points[17:], hair.shape), 0.15 * spread(points)))
    # Dark hair behind a white head is someone else's, and a haze beside black hair is mostly wall.
    level = pixels.mean(axis=2)
    if (sure := (hair > 0.8) & (logits > 1)).any():
        darkest, lightest = np.quantile(level[sure], (0.02, 0.97))
        found *= smoothstep(darkest - blurred(level, 1.5), 45, 25) * smoothstep(level - lightest, 35, 10)
    else:
        found *= smoothstep(logits, 2, 3.5)
    # A mere rim is the size of a cell, and no news.
    away = cv2.distanceTransform((hair < 0.5).astype(np.uint8), cv2.DIST_L2, 5).clip(max=9)
    found *= blurred(cv2.dilate(found * smoothstep(away, 2.5, 4), np.ones((9, 9))), 1)
    grounded = smoothstep((own - other) / (other + own + 25), 0.05, 0.3)
    gone = _something_else(logits, level, grounded, skin, points)
    # Clothes reach the hair's edge. A small hole within it is only a cell or two that score low.
    pieces = cv2.connectedComponents((hair * (1 - gone) < 0.8).astype(np.uint8))[1].astype(int)
    holes = np.bincount(pieces.ravel())[pieces] < _HOLE
    gone *= 1 - cv2.dilate(holes.astype(np.uint8), np.ones((3, 3)))
    return np.maximum(hair * (1 - gone), found).astype(np.float32)


def without_strays(hair: np.ndarray, logits: np.ndarray) -> np.ndarray:
    """`hair`, without the lesser pieces in which the closer look sees none, such as a pet's ear."""
    count, pieces = cv2.connectedComponents((hair > 0.3).astype(np.uint8))
    sizes, seen = (np.bincount(pieces.ravel(), each.ravel(), count) for each in (hair, logits > -0.3))
    stray = (seen <= 0.03 * sizes) & (sizes < 0.3 * hair.sum()) & (np.arange(count) > 0)
    return hair * (1 - cv2.dilate(np.take(stray, np.asarray(pieces, int)).astype(np.uint8), np.ones((5, 5))))


def _something_else(
    logits: np.ndarray, level: np.ndarray, grounded: np.ndarray, skin: np.ndarray, points: np.ndarray
) -> np.ndarray:
    """From 0 to 1. `grounded` is where the colour is that of the ground, rather than the hair's."""
    best = blurred(cv2.dilate(logits, np.ones((3, 3))), 1.5)
    off_skin = 1 - blurred(cv2.dilate(skin, np.ones((5, 5))), 1)  # A cell that holds some scores low.
    gone = smoothstep(logits, -0.8, -2.2) * blurred(grounded, 1) * off_skin
    gone = np.maximum(gone, smoothstep(best, -1.8, -3.3))
    # Plain black looks like nothing. On the crown it may well be hair, but lower down it is mostly clothes.
    gone *= smoothstep(blurred(np.abs(level - blurred(level, 2)), 3), 1.2, 2.5)
    low = smoothstep(np.arange(len(level), dtype=np.float32), points[30, 1], points[57, 1])[:, None]
    gone = np.maximum(gone, low * smoothstep(best, -0.4, -1.6) * off_skin)
    # Clothes run on below what was looked at.
    last = _in_view(level).slices[0].stop - _EDGE
    alike = smoothstep(blurred(np.abs(level[last:] - level[last]), 1), 30, 15)
    gone[last:] = np.maximum(gone[last:], gone[last] * np.minimum.accumulate(alike))
    return gone


def solid_hair(hair: np.ndarray, skin: np.ndarray, logits: np.ndarray) -> np.ndarray:
    """Where both looks see nothing but hair, so that a bright streak is no gap."""
    inside = np.minimum(cv2.erode(hair, np.ones((5, 5))), cv2.erode(hair + skin, np.ones((13, 13))))
    return blurred(
        smoothstep(inside, 0.8, 0.95) * smoothstep(cv2.erode(logits, np.ones((3, 3))), 2.5, 4.5), 1
    )


def maybe_locks(logits: np.ndarray, points: np.ndarray) -> np.ndarray:
    """A cell with one thin lock scores low, but higher than one with a crease, a strap or lettering."""
    looked = np.zeros(logits.shape, np.uint8)
    looked[_in_view(looked).slices] = 1
    features = cv2.dilate(hull(points[17:], logits.shape), np.ones((9, 9)))
    return smoothstep(logits, -2.2, -1) * fading_in(looked, 2 * _EDGE) ** 4 * (1 - fading_out(features, 4))
