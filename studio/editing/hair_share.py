"""Each pixel's share of hair, at the photo's own size."""

import cv2
import numpy as np
import torch

from studio.devices import exclusive
from studio.faces.masks import smoothstep
from studio.models.hair_edges import HEAD_SIZES, hair_edges


def hair_share(
    pixels: np.ndarray, guide: np.ndarray, to_guide: np.ndarray, head: float, device: torch.device
) -> tuple[np.ndarray, np.ndarray]:
    """The share, and the hair's colour less that of what lies behind it.

    `guide` is a `rough_guide`, `to_guide` takes the `pixels` onto it, and `head` is the head's size in them.
    """
    size = np.array(pixels.shape[1::-1])
    seen = np.maximum(1, size * np.clip(head, *HEAD_SIZES) / head).round().astype(int)
    step, large = size / seen, head > HEAD_SIZES[1]
    small = cv2.resize(
        pixels, seen.tolist(), interpolation=cv2.INTER_AREA if large else cv2.INTER_CUBIC
    ).clip(0, 255)
    matrix = to_guide @ np.vstack([np.column_stack([np.diag(step), (step - 1) / 2]), (0, 0, 1)])
    flags, border = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, cv2.BORDER_REPLICATE
    guide = cv2.warpAffine(guide, matrix, seen.tolist(), flags=flags, borderMode=border)
    with exclusive(device):
        found = hair_edges(small, guide, device)
    found[..., 0] = np.maximum(found[..., 0], _plainly_hair(small, guide))
    found = cv2.resize(found, size.tolist(), interpolation=cv2.INTER_LINEAR if large else cv2.INTER_AREA)
    share, apart = found[..., 0], found[..., 1:]
    if large:  # What the network could not see is told by its colour, where hair and ground mix.
        finer = np.einsum("ijc,ijc->ij", pixels - cv2.resize(small, size.tolist()), apart)
        finer /= np.einsum("ijc,ijc->ij", apart, apart) + 900
        share = share + finer * smoothstep(share * (1 - share), 0.01, 0.12)
    return ((share - 0.02) / 0.9).clip(0, 1), apart


def _plainly_hair(pixels: np.ndarray, guide: np.ndarray) -> np.ndarray:
    """Before a vivid wall, the network can take solid hair for thin. So what has the hair's colour counts."""
    inside, outside, rough = guide[..., :3], guide[..., 3:6], guide[..., 6]
    between = inside - outside
    contrast = np.einsum("ijc,ijc->ij", between, between)
    share = np.einsum("ijc,ijc->ij", pixels / 255 - outside, between) / (contrast + 1e-4)
    return smoothstep(share, 0.6, 0.95) * smoothstep(contrast, 0.04, 0.12) * smoothstep(rough, 0.4, 0.8)
