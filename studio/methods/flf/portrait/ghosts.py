"""The encoder takes the usual frames off a face, not its own. That leaves pale ones in d, once s has none."""

import cv2
import numpy as np
import torch
from torch import Tensor

from studio.faces.masks import blurred, smoothstep, spread_out

# How much lighter than around them a thing's lines are: on bare faces, nearly always less; on wearers, more.
_FAINT, _PLAIN = 0.05, 0.1


def ghosts(textures: Tensor, worn: Tensor, bare: Tensor, skin: Tensor) -> Tensor:
    """What to take from `textures` without the thing. `worn` and `bare` are the average face's."""
    own, *average = (each.movedim(1, -1).float().cpu().numpy() for each in (textures, worn, bare))
    found = [
        _ghost(face, average[0][0], average[1][0], mask)
        for face, mask in zip(own, skin.float().cpu().numpy(), strict=True)
    ]
    return torch.from_numpy(np.stack(found)).to(textures).movedim(-1, 1)


def _ghost(texture: np.ndarray, worn: np.ndarray, bare: np.ndarray, skin: np.ndarray) -> np.ndarray:
    lines, own = _lines(bare - worn).clip(0), texture - bare
    size = np.average(_lines(own), weights=lines**2 + 1e-12)
    if size <= _FAINT:
        return np.zeros_like(texture)
    # The real frames lie near the usual ones, and would stay as dark lines. The eyes keep some of theirs.
    frames = smoothstep(lines / lines.max(), 0.2, 0.4)
    frames = cv2.dilate(frames, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (7, 7)))
    lenses = cv2.morphologyEx(frames, cv2.MORPH_CLOSE, np.ones((21, 21)))
    zone = smoothstep(blurred(np.maximum(frames, 0.6 * lenses), 1.3), 0.05, 0.85)
    share = float(smoothstep(size, _FAINT, _PLAIN)) * zone * skin
    return share[..., None] * (own - spread_out(own, (1.15 - frames) * skin + 1e-6, 4))


def _lines(image: np.ndarray) -> np.ndarray:
    grey = image.mean(axis=2)
    return grey - blurred(grey, 2)
