"""The fine lines that run beside a trait's folds.

No two faces have them in the same places, so a decoded mean shows which way they run, but not where.
"""

import cv2
import numpy as np

from studio.editing.flow import along, direction, doubled_slopes
from studio.faces.masks import blurred, smoothstep
from studio.faces.texture import reference_shape

# How far apart and how long they are, in pixels of the texture, and how deep, in log brightness.
_FOREHEAD, _CHEEKS, _BY_THE_EYES = (2.1, 11, 0.165), (1.7, 5, 0.06), (0.85, 4, 0.19)


def fine_lines(effect: np.ndarray, face: np.ndarray, zoom: int, seed: int) -> np.ndarray:
    """A gain in log brightness, at `zoom` times the size of the `effect`. They follow its lines in `face`."""
    doubled = doubled_slopes(blurred(effect, 0.8)) * face[..., None]
    doubled /= np.sqrt(np.hypot(*cv2.split(doubled)) + 1e-4)[..., None]  # No one edge may outvote the rest.
    doubled = blurred(doubled, 2.5) + 0.6 * blurred(doubled, 7)
    step = direction(cv2.resize(doubled, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_CUBIC))
    random, (forehead, eyes) = np.random.default_rng(seed), _zones(len(step))
    kinds = ((_FOREHEAD, forehead), (_CHEEKS, 1 - forehead), (_BY_THE_EYES, 0.14 + 0.86 * eyes))
    return np.sum(
        [
            depth * zone * _lines(length * zoom * step, apart, zoom, random)
            for (apart, length, depth), zone in kinds
        ],
        axis=0,
    )


def _lines(reach: np.ndarray, apart: float, zoom: int, random: np.random.Generator) -> np.ndarray:
    """Noise is drawn out into waves, and a line lies wherever they pass through zero."""
    waves, fading, rough = random.standard_normal((3, *reach.shape[:2]), np.float32)
    waves, rough, width = blurred(waves, 0.75 * apart * zoom), blurred(rough, 0.4 * zoom), apart * zoom
    for _ in range(3):
        waves = blurred(along(waves - blurred(waves, 1.3 * width), reach), 0.2 * width)
    fading, slope = along(blurred(fading, width), reach), np.hypot(*np.gradient(waves))
    away = waves / (slope + 0.2 * slope.mean()) / zoom + 0.07 * rough / rough.std()
    lines = np.exp(-np.abs(away) / (0.14 + 0.17 * apart)) * smoothstep(slope / slope.mean(), 0.2, 1)
    lines *= smoothstep(fading / fading.std(), -1.6, 1.1)
    # The skin bulges between two lines, and its upper side catches the light.
    return np.roll(blurred(lines, 0.55 * width), round(0.45 * width), axis=0) - lines


def _zones(side: int) -> tuple[np.ndarray, np.ndarray]:
    """The forehead, and the thin skin below and beside the eyes."""
    shape, (rows, columns) = reference_shape(side), np.indices((side, side), np.float32)
    brows = float(shape[17:27, 1].min())
    forehead = smoothstep(rows, brows + side / 60, brows - side / 60) * (
        1 - 0.8 * smoothstep(rows, brows - side / 12, brows - side / 6)
    )
    places = (
        shape[[36, 45, 41, 46]] + side * np.array([(-0.03, 0.005), (0.03, 0.005), (0, 0.02), (0, 0.02)])
    ).tolist()
    away = np.min([np.hypot(columns - x, rows - y) for x, y in places], axis=0)
    return forehead, smoothstep(away, side / 15, side / 45)
