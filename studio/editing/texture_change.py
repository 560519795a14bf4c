"""Carrying the change between two decoded textures onto the photo that they came from."""

import cv2
import numpy as np
from scipy.interpolate import PchipInterpolator

from studio.editing.colours import log_gain, with_gain
from studio.editing.mattes import spread_out
from studio.faces.masks import smoothstep
from studio.faces.resample import Window
from studio.faces.shape import eye_span

_UPPER_LIP, _LOWER_LIP = [60, 61, 62, 63, 64], [60, 67, 66, 65, 64]
_MAX_ZOOM = 8
_EDGE_FROM, _EDGE_TO = 0.14, 0.38  # steps in log brightness between neighbouring pixels that count as an edge


def sharpened(values: np.ndarray, zoom: float) -> np.ndarray:
    """Log values, enlarged. An edge that is as sharp as the small image allows stays sharp."""
    if (zoom := int(np.clip(round(zoom), 1, _MAX_ZOOM))) == 1:
        return values
    grey, near = values.mean(axis=2), cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (3 * zoom | 1,) * 2)
    large, grey = (
        cv2.resize(each, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_CUBIC) for each in (values, grey)
    )
    low, high = (cv2.GaussianBlur(bound(grey, near), (0, 0), zoom / 2) for bound in (cv2.erode, cv2.dilate))
    steep = 0.5 * min(1.0, 1.2 / zoom + 0.12)
    stepped = low + (high - low) * smoothstep((grey - low) / (high - low + 1e-4), 0.5 - steep, 0.5 + steep)
    return large + (smoothstep(high - low, _EDGE_FROM, _EDGE_TO) * (stepped - grey))[..., None]


def carried(values: np.ndarray, places: np.ndarray, side: int) -> np.ndarray:
    """`values`, perhaps an enlarged copy of a texture of this `side`, read at `places` in the texture."""
    zoom = len(values) / side
    return cv2.remap(
        values, places * zoom + (zoom - 1) / 2, None, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE
    )


def change_texture(
    pixels: np.ndarray,
    before: np.ndarray,
    after: np.ndarray,
    places: np.ndarray,
    allowed: np.ndarray,
    zoom: float,
) -> np.ndarray:
    """`places` is each pixel's place in the textures, and `zoom` the photo's pixels to one of theirs."""
    gain, side = log_gain(before, after), len(before)
    # Where the decoder takes a detail away, the photo's sharper copy must go too, or it stays as a ghost.
    old, new = (
        cv2.Laplacian(cv2.GaussianBlur(np.log(each.mean(axis=2).clip(0) + 25), (0, 0), 0.7), -1)
        for each in (before, after)
    )
    kept, total = (cv2.GaussianBlur(old * each, (0, 0), 1.2) for each in (new, old))
    gone = ((total - kept) / (total + 2e-3)).clip(0, 1)
    if gone.max() > 0.1 and zoom > 1.5:
        smooth = cv2.GaussianBlur(pixels, (0, 0), 0.5 * zoom)
        pixels = pixels + (carried(gone, places, side) * allowed)[..., None] * (smooth - pixels)
    return with_gain(pixels, carried(sharpened(gain, zoom), places, side) * allowed[..., None])


def mouth_gap(landmarks: np.ndarray) -> float:
    """In eye spans. It is negative where the lips cross."""
    across = (landmarks[45] - landmarks[36]) / eye_span(landmarks) ** 2
    return float(
        (landmarks[_LOWER_LIP[1:-1]] - landmarks[_UPPER_LIP[1:-1]]).mean(axis=0) @ (-across[1], across[0])
    )


def mouth_mask(landmarks: np.ndarray, window: Window, margin: float) -> np.ndarray:
    """The inside of the mouth, with soft edges. `margin` widens it, in eye spans."""
    steps = np.linspace(0, 4, 24)
    upper, lower = (PchipInterpolator(range(5), landmarks[lip])(steps) for lip in (_UPPER_LIP, _LOWER_LIP))
    outline = np.rint((np.vstack([upper, lower[::-1]]) - window[:2]) * 16).astype(np.int32)
    mask, span = np.zeros((window.height, window.width), np.uint8), eye_span(landmarks)
    cv2.fillPoly(mask, [outline], 255, cv2.LINE_AA, shift=4)
    cv2.polylines(mask, [outline], True, 255, max(1, round(2 * margin * span)), cv2.LINE_AA, shift=4)
    return cv2.GaussianBlur(mask.astype(np.float32) / 255, (0, 0), 0.006 * span)


def drawn(
    pixels: np.ndarray, after: np.ndarray, places: np.ndarray, mask: np.ndarray, zoom: float
) -> np.ndarray:
    """Within `mask`, the decoded texture takes the photo's place, in the light of what surrounds it."""
    left, top, width, height = cv2.boundingRect((mask > 0.01).astype(np.uint8))
    margin = round(6 * zoom)
    box = (
        slice(max(0, top - margin), top + height + margin),
        slice(max(0, left - margin), left + width + margin),
    )
    decoded = np.exp(carried(sharpened(np.log(after.clip(0) + 25), zoom), places[box], len(after))) - 25
    around = (mask[box] < 0.01).astype(np.float32)
    light = np.average(log_gain(decoded, pixels[box]), axis=(0, 1), weights=around + 1e-6)
    result = pixels.copy()
    result[box] += mask[box][..., None] * (with_gain(decoded, light.astype(np.float32)) - pixels[box])
    return result


def extended(gain: np.ndarray, known: np.ndarray, margin: int) -> np.ndarray:
    """A small image's `gain`, carried on from where it is `known` into a margin on every side."""
    gain, known = np.pad(gain, [(margin,) * 2] * 2 + [(0, 0)]), np.pad(known, margin)
    return gain * known[..., None] + spread_out(gain, known**2, finest=3) * (1 - known[..., None])
