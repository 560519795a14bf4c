"""How sharp and how grainy a photo of a face is, so that what an edit draws on it matches."""

import cv2
import numpy as np

from studio.editing.colours import LUMINANCE, with_gain
from studio.faces.masks import blurred, smoothstep
from studio.faces.resample import Window
from studio.faces.shape import eye_span

_MOST_GRAIN = 1.8  # levels
_MOST_SHARPENING = 1.7


def blur_of(pixels: np.ndarray, landmarks: np.ndarray) -> float:
    """In pixels, judged by the fine detail around the eyes."""
    span, eyes = eye_span(landmarks), landmarks[36:48]
    window = Window.around(eyes.min(axis=0) - 0.1 * span, eyes.max(axis=0) + 0.1 * span, pixels)
    grey = pixels[window.slices] @ LUMINANCE
    if not grey.size:
        return 0.1
    fine, coarse = ((grey - blurred(grey, width * span)).std() + 1e-6 for width in (0.008, 0.03))
    return 0.1 + 0.016 * span * float(smoothstep(fine / coarse, 0.26, 0.12))


def grain_like(pixels: np.ndarray, grittiest: float = _MOST_GRAIN) -> np.ndarray:
    """Noise for each of these pixels, as strong as their own. It is the same every time.

    It is at most `grittiest` levels, in a photo where even the smoothest parts have as much.
    """
    noise = blurred(np.random.default_rng(0).standard_normal(pixels.shape[:2], np.float32), 0.6)
    own, made = (np.abs(each - blurred(each, 1.2)) for each in (pixels @ LUMINANCE, noise))
    # Much of what is stronger in places is stubble or pores, and not the camera's.
    sizes = np.array([np.median(own[::3, ::3]), 0.85 * np.quantile(blurred(own, 3)[::3, ::3], 0.15)])
    most = np.array([_MOST_GRAIN, grittiest])
    size = np.max(most * np.tanh(sizes / most))
    return noise * np.float32(size / (np.median(made[::3, ::3]) + 1e-6))


def as_crisp(photo: np.ndarray, changed: np.ndarray, where: np.ndarray, zoom: float) -> np.ndarray:
    """`changed`, with as much contrast at each scale as the `photo` had there. Less looks like wax."""
    levels = np.dstack([np.log(each.clip(0) @ LUMINANCE + 25) for each in (photo, changed)])
    gain = np.zeros_like(where)
    for width in (0.8, 2.2, 6):
        smooth = blurred(levels, width * zoom)
        band, levels = levels - smooth, smooth
        old, new = cv2.split(blurred(band**2 * where[..., None], 9 * zoom) + 1e-5)
        gain += (np.sqrt(old / new).clip(0.85, _MOST_SHARPENING) - 1) * band[..., 1]
    return with_gain(changed, (gain * where)[..., None])
