"""Thin, dark locks that run on from the hair over skin or a bright ground, where the masks miss them."""

import cv2
import numpy as np

from studio.editing.colours import LUMINANCE
from studio.editing.unmixing import nearby, share_between
from studio.faces.masks import blurred, fading_out, smoothstep

_WIDEST, _LONGEST = 1 / 30, 1 / 6  # as shares of the head's size


def with_loose_locks(
    pixels: np.ndarray, hair: np.ndarray, hair_pixels: np.ndarray, allowed: np.ndarray, head: float
) -> tuple[np.ndarray, np.ndarray]:
    """The shares of `hair` and its `hair_pixels`, with the locks that are joined to it where `allowed`."""
    levels, width = pixels.astype(np.uint8), round(_WIDEST * head) | 1
    behind = np.maximum(
        levels, cv2.morphologyEx(cv2.medianBlur(levels, 3), cv2.MORPH_CLOSE, np.ones((width, width)))
    )
    own = nearby(hair_pixels, hair**4, head / 20)
    share, colours = share_between(pixels, own, behind)
    share = share.clip(max=1) * allowed * smoothstep((behind - own) @ LUMINANCE, 45, 80)
    share *= smoothstep(blurred(np.linalg.norm(colours - own, axis=2), head / 300), 30, 16)
    solid = hair > 0.5
    pieces = cv2.connectedComponents(((share > 0.3) | solid).astype(np.uint8))[1]
    joined = np.isin(pieces, np.unique(pieces[solid])) & ~solid
    share *= smoothstep(share, 0.03, 0.2) * fading_out(joined.astype(np.uint8), head / 60)
    share *= (2 * fading_out(solid.astype(np.uint8), _LONGEST * head)).clip(max=1)
    gained = smoothstep(share - hair, 0, 0.15)[..., None]
    return np.maximum(hair, share), hair_pixels + gained * (colours - hair_pixels)
