"""The thin creases that a smile cuts beside the mouth. With its cheeks gone, they would look like scars."""

import cv2
import numpy as np

from studio.editing.colours import LUMINANCE, log_gain, with_gain
from studio.faces.masks import blurred, fading_out, hull, smoothstep
from studio.faces.resample import Window
from studio.faces.shape import eye_span

# Lengths are in eye spans.
_WIDEST, _ALONG, _ACROSS = 0.06, 0.008, 0.002
_WHISKERS = (0.035, 0.065)  # the finest detail of the skin, in log units


def smoothed(pixels: np.ndarray, landmarks: np.ndarray, share: float, allowed: np.ndarray) -> np.ndarray:
    """Only what runs down the face is filled, so the line between the lips stays."""
    span, lower = eye_span(landmarks), landmarks[[*range(31, 36), *range(48, 60)]]
    window = Window.around(lower.min(axis=0) - 0.25 * span, lower.max(axis=0) + 0.25 * span, pixels)
    if not share or not (photo := pixels[window.slices]).size:
        return pixels
    across = (landmarks[45] - landmarks[36]) @ (1, 1j)
    steps = np.arange(-(reach := int(_WIDEST / 2 * span) + 1), reach + 1)
    places = (steps + 1j * steps[:, None]) / across
    streak = np.exp(-0.5 * ((places.imag / _ALONG) ** 2 + (places.real / (_ACROSS + 0.3 / span)) ** 2))
    bar = (np.abs(places.real) <= _WIDEST / 2) & (np.abs(places.imag) <= 0.6 / span)
    # Blurred along a crease, its core still counts, and the pores do not.
    along = cv2.filter2D(photo, -1, streak / streak.sum())
    gain = log_gain(along, cv2.morphologyEx(along, cv2.MORPH_CLOSE, bar.astype(np.uint8)))
    rough = blurred(np.abs(log_gain(photo @ LUMINANCE, along @ LUMINANCE)), 0.04 * span)
    where = _zone(landmarks - window[:2], across, photo.shape) * allowed[window.slices]
    where *= share * (1 - smoothstep(rough, *_WHISKERS)) * smoothstep(gain @ LUMINANCE, 0.01, 0.04)
    result = pixels.copy()
    result[window.slices] = with_gain(photo, 0.85 * where[..., None] * gain)
    return result


def _zone(landmarks: np.ndarray, across: complex, shape: tuple[int, ...]) -> np.ndarray:
    """From beside each wing of the nose to below the corner of the mouth, and clear of the cheek's edge."""
    points, span, zone = landmarks @ (1, 1j), abs(across), np.zeros(shape[:2], np.uint8)
    for wing, corner, out in ((31, 48, -1), (35, 54, 1)):
        offsets = np.array(
            [0.11 + 0.01j, 0.17 - 0.05j, 0.16 - 0.08j, 0.13 + 0.1j, -0.01 + 0.1j, -0.02 - 0.05j]
        )
        outline = points[[wing] * 2 + [corner] * 4] + across * (out * offsets.real + 1j * offsets.imag)
        zone |= hull(np.column_stack([outline.real, outline.imag]), shape)
    face = smoothstep(blurred(hull(landmarks, shape).astype(np.float32), 0.04 * span), 0.8, 0.98)
    return fading_out(zone, 0.04 * span) * face
