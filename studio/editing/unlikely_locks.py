"""Where a fine line is seldom a stray lock, from 0 to 1, in the small square around a head."""

import cv2
import numpy as np

from studio.faces.masks import blurred, fading_out, hull, smoothstep, with_forehead
from studio.faces.shape import spread

_REACH = (11, 30)  # pixels of the square, by which a lock may run on: elsewhere, and over the forehead


def far_or_on_features(hair: np.ndarray, skin: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Brows, lashes, a beard and the pattern on a wall are fine lines too."""
    away = cv2.distanceTransform((hair < 0.4).astype(np.uint8), cv2.DIST_L2, 5).clip(max=len(hair))
    forehead = fading_out(hull(np.vstack([with_forehead(points, 1.3)[68:], points[17:27]]), hair.shape), 6)
    far = smoothstep(away / np.interp(forehead * skin, (0, 1), _REACH), 0, 1)
    parts = (
        points[17:22],
        points[22:27],
        points[36:42],
        points[42:48],
        np.vstack([points[29:36], points[3:14]]),
    )
    features = fading_out(np.maximum.reduce([hull(each, hair.shape) for each in parts]), 0.2 * spread(points))
    return np.maximum(far, np.sqrt(features) * smoothstep(away, 0, 4)).astype(np.float32)


def on_a_rough_ground(
    pixels: np.ndarray, hair: np.ndarray, skin: np.ndarray, logits: np.ndarray
) -> np.ndarray:
    """Rock, foliage and print are full of lines that pass for stray locks."""
    away = cv2.distanceTransform((hair + skin < 0.4).astype(np.uint8), cv2.DIST_L2, 5).clip(max=len(hair))
    grey, beyond = pixels.mean(axis=2), smoothstep(away, 4, 7) * smoothstep(logits, -1.5, -3)
    rough = blurred(np.abs(grey - blurred(grey, 1.5)) * beyond, 8) / (blurred(beyond, 8) + 0.02)
    return smoothstep(rough, 3, 6) * smoothstep(logits, -0.5, -2.5) * smoothstep(away, 0, 2.5)
