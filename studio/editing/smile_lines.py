"""The creases and dimples that a smile cuts around the mouth. With its cheeks gone, they look like scars."""

from itertools import pairwise

import numpy as np

from studio.editing.colours import LUMINANCE, with_gain
from studio.editing.unmixing import nearby
from studio.faces.masks import blurred, fading_out, hull, smoothstep
from studio.faces.resample import Window
from studio.faces.shape import eye_span

# Lengths are in eye spans.
_REACH = 0.75
_BANDS = ((0.007, 1), (0.02, 0.95), (0.05, 0.7))  # the blur at which each ends, and the share that goes
_KEPT = 1.2  # the depth that a crease keeps, over the mean of the detail elsewhere
_WHISKERS, _HAIR = (0.022, 0.036), 0.06  # the finest detail of the skin, in log units
_DEEPEST, _SOFTENING = 0.6, 25  # in log units, and in levels


def smoothed(pixels: np.ndarray, landmarks: np.ndarray, share: float, allowed: np.ndarray) -> np.ndarray:
    """Only what runs around the mouth goes. Without its pores and blotches, skin would look airbrushed."""
    span, middle = eye_span(landmarks), landmarks[[48, 54, 62, 66]].mean(axis=0)
    window = Window.around(middle - _REACH * span, middle + _REACH * span, pixels)
    if not share or min((photo := pixels[window.slices]).shape) < 2:
        return pixels
    outwards = np.angle(window.xs + 1j * window.ys[:, None] - middle @ (1, 1j)).astype(np.float32)
    turn = np.cos(2 * outwards), np.sin(2 * outwards)
    landmarks = landmarks - window[:2]
    skin = _skin(landmarks, photo.shape) * allowed[window.slices] + 1e-5
    zone, level = _zone(landmarks, photo.shape), np.log(photo.clip(0) + _SOFTENING)
    weighted = np.dstack([level * skin[..., None], skin])
    sums = (blurred(weighted, blur * span) for blur, _ in _BANDS)
    levels = [level] + [each[..., :3] / each[..., 3:] for each in sums]
    bands = [finer - coarser for finer, coarser in pairwise(levels)]
    gain, elsewhere = np.zeros_like(photo), skin * (1 - zone) + 1e-9
    for band, (blur, filled) in zip(bands, _BANDS, strict=True):
        grey = band @ LUMINANCE
        # As much stays as the rest of the skin has, so a lined face stays lined.
        usual = _KEPT * np.average(np.abs(grey), weights=elsewhere) + 1e-4
        depth = np.abs(grey) / np.float32(usual) + 1e-6
        excess = filled * (1 - np.tanh(depth) / depth)
        gain -= (excess * _rings(grey, skin, turn, (1.5 * blur + 0.008) * span))[..., None] * band
    # The edge of a beard runs around the mouth too. Its hairs are many, and a crease is one.
    rough = nearby(np.abs(bands[0] @ LUMINANCE)[..., None].clip(max=_HAIR), skin, 0.04 * span)[..., 0]
    where = share * zone * skin * (1 - smoothstep(rough, *_WHISKERS))
    result = pixels.copy()
    result[window.slices] = with_gain(
        photo, where[..., None] * _DEEPEST * np.tanh(gain / _DEEPEST), _SOFTENING
    )
    return result


def _rings(
    band: np.ndarray, skin: np.ndarray, turn: tuple[np.ndarray, np.ndarray], reach: float
) -> np.ndarray:
    """From 0 to 1: how far the detail runs one way, and that way around the mouth."""
    down, across = (each * skin for each in np.gradient(band))
    xx, yy, xy = (blurred(each, reach) for each in (across**2, down**2, across * down))
    one_way, around = np.hypot(xx - yy, 2 * xy), (xx - yy) * turn[0] + 2 * xy * turn[1]
    return smoothstep((0.6 * one_way + 0.4 * around) / (xx + yy + 1e-12), 0.15, 0.55)


def _skin(landmarks: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Clear of the nose, the lips and the face's edge."""
    points = landmarks @ (1, 1j)
    across = points[45] - points[36]
    wings = points[[31, 31, 35, 35]] + across * np.array([-0.08, -0.07 - 0.1j, 0.08, 0.07 - 0.1j])
    nose = np.vstack([landmarks[27:36], np.column_stack([wings.real, wings.imag])])
    face = smoothstep(blurred(hull(landmarks, shape).astype(np.float32), 0.03 * abs(across)), 0.65, 0.95)
    return face * (1 - fading_out(hull(nose, shape) | hull(landmarks[48:], shape), 0.04 * abs(across)))


def _zone(landmarks: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """From beside each wing of the nose, over the cheek, to below the corner of the mouth."""
    points, zone = landmarks @ (1, 1j), np.zeros(shape[:2], np.uint8)
    across = points[45] - points[36]
    for wing, corner, out in ((31, 48, -1), (35, 54, 1)):
        offsets = np.array([0.08 - 0.04j, 0.16 - 0.08j, 0.3 - 0.13j, 0.3 + 0.1j, 0.03 + 0.22j, -0.02 - 0.05j])
        outline = points[[wing] * 2 + [corner] * 4] + across * (out * offsets.real + 1j * offsets.imag)
        zone |= hull(np.column_stack([outline.real, outline.imag]), shape)
    return fading_out(zone, 0.08 * abs(across))
