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

_SEEN, _ZOOM = Window(48, 24, 192, 192), 2  # in the square around the head
_STEP = CELL // _ZOOM
_EDGE = 10  # pixels of that square, across which the look fades out


def closer_look(
    image: np.ndarray, to_square: np.ndarray, within: np.ndarray, device: torch.device
) -> np.ndarray:
    """`head-probes`' logits for each pixel of the square, and 0 where it did not look.

    `within` marks the part of the square that the photo fills.
    """
    left, top, width, height = cv2.boundingRect(within[_SEEN.slices])
    low, high = np.array([left, top]) // _STEP, -(-np.array([left + width, top + height]) // _STEP)
    seen = Window(*(_STEP * low + _SEEN[:2]).tolist(), *(_STEP * (high - low)).tolist())
    matrix = _ZOOM * to_square
    matrix[:, 2] += (_ZOOM - 1) / 2 - _ZOOM * np.array(seen[:2])
    shown = within[seen.slices].repeat(_ZOOM, axis=0).repeat(_ZOOM, axis=1)
    closer = cut(image, matrix, max(shown.shape))[: len(shown), : shown.shape[1]]
    with exclusive(device):
        cells = head_probes(np.where(shown[..., None], closer, np.uint8(BEYOND)), device)
    logits, looked = np.zeros((*within.shape, len(KINDS)), np.float32), np.zeros_like(within)
    logits[seen.slices], looked[_SEEN.slices] = cv2.resize(cells, seen[2:], interpolation=cv2.INTER_CUBIC), 1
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
    # Plain black looks like nothing, though it may well be hair.
    shows = smoothstep(blurred(np.abs(level - blurred(level, 2)), 3), 1.2, 2.5)
    gone = smoothstep(blurred(cv2.dilate(logits, np.ones((3, 3))), 1.5), -1.8, -3.3) * shows
    return np.maximum(hair * (1 - gone), found).astype(np.float32)
