"""Carrying the change between two decoded textures onto the photo that they came from."""

from functools import cache

import cv2
import numpy as np
from scipy.interpolate import PchipInterpolator

from studio.editing.colours import log_gain, with_gain
from studio.editing.mattes import spread_out
from studio.faces.masks import blurred, polygon, smoothstep
from studio.faces.resample import Window
from studio.faces.shape import eye_span
from studio.faces.texture import reference_shape

_UPPER_LIP, _LOWER_LIP = [60, 61, 62, 63, 64], [60, 67, 66, 65, 64]
_MAX_ZOOM = 8
_TEETH = 0.8  # their least brightness, as a share of the brightest parts around the face
_USUAL_DIFFERENCE = 0.13  # between two people's textures, as the root mean square of their log ratio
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
    other: float,
) -> np.ndarray:
    """`places` is each pixel's place in the textures, and `zoom` the photo's pixels to one of theirs."""
    gain, side = log_gain(before, after), len(before)
    if other:
        gain = gain + other * (_tamed(gain) - gain)
        share = other * 0.7 * carried(_inner_face(side), places, side) * allowed
        pixels = _without_own_marks(pixels, carried(before, places, side), share, zoom)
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
    changed = with_gain(pixels, carried(sharpened(gain, zoom), places, side) * allowed[..., None])
    # A brown brow that greys loses red. A black one has none to lose, and would turn blue.
    blue, was_blue = (np.maximum(each[..., 2] - each[..., 0], 0) for each in (changed, pixels))
    return changed + np.maximum(blue - was_blue, 0)[..., None] * np.array([0.5, 0, -0.5], np.float32)


@cache
def _eyes(side: int) -> np.ndarray:
    shape = reference_shape(side)
    eyes = polygon(shape[36:42], (side, side)) | polygon(shape[42:48], (side, side))
    return (2 * cv2.GaussianBlur(eyes.astype(np.float32), (0, 0), side / 128)).clip(0, 1)


@cache
def _inner_face(side: int) -> np.ndarray:
    """From the brows to the chin, without the eyes, whose gaze is the photo's."""
    shape = reference_shape(side)
    face = polygon(
        cv2.convexHull(np.vstack([shape[2:15], shape[17:27] - (0, side / 20)]).astype(np.int32))[:, 0],
        (side, side),
    )
    return smoothstep(cv2.GaussianBlur(face.astype(np.float32), (0, 0), side / 40), 0.5, 1) * (
        1 - _eyes(side)
    )


def _tamed(gain: np.ndarray) -> np.ndarray:
    """A harsh light gets into d. So the change between two people is held to what faces really differ by."""
    side = len(gain)
    size = np.sqrt(np.average(np.square(gain).mean(axis=2), weights=_inner_face(side)))
    limit = 3.5 * _USUAL_DIFFERENCE
    held = limit * np.tanh(gain * min(1.0, _USUAL_DIFFERENCE / float(size + 1e-6)) / limit)
    return held * (1 - 0.8 * _eyes(side))[..., None]


def _without_own_marks(pixels: np.ndarray, decoded: np.ndarray, share: np.ndarray, zoom: float) -> np.ndarray:
    """The photo keeps its light and its grain. Between those, it loses `share` of what the decoder missed."""
    missed = log_gain(decoded, pixels)
    marks = blurred(missed, 0.7 * zoom) - blurred(missed, 4 * zoom)
    return with_gain(pixels, -share[..., None] * marks)


def drawn_share(own: np.ndarray, target: np.ndarray) -> float:
    """The photo's own teeth serve, unless the mouth opens much further, or closes on them."""
    before, after = (np.maximum(0, _mouth_gap(each)) + 0.03 for each in (own, target))
    closed = 1 - smoothstep(after, 0.05, 0.075) if after < before else 1
    return float(smoothstep(np.abs(np.log(after / before)), 0.3, 0.6) * closed)


def _mouth_gap(landmarks: np.ndarray) -> float:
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
    light = light.mean() + 0.6 * (light - light.mean())  # the rest of the tint is the lips' own
    skin = float(np.quantile(pixels[box].mean(axis=2), 0.8))
    inside = _with_clear_teeth(with_gain(decoded, light.astype(np.float32)), mask[box], pixels, skin, zoom)
    result = pixels.copy()
    result[box] += mask[box][..., None] * (inside - pixels[box])
    return result


def _with_clear_teeth(
    mouth: np.ndarray, mask: np.ndarray, photo: np.ndarray, skin: float, zoom: float
) -> np.ndarray:
    """Decoded teeth are two or three pixels high, so the lips tint and dim them, and their gaps fade.

    They are lit as the `photo` is, and keep a share of its warmth. They are never darker than the `skin`.
    """
    grey, (red, _, blue) = mouth.mean(axis=2, keepdims=True), mouth.mean(axis=(0, 1))
    brightest = float(np.quantile(grey[mask > 0.5 * mask.max()], 0.95)) + 1
    # Smoothed along the row, so that its edge is even.
    row = cv2.GaussianBlur(grey, (0, 1), sigmaX=1.6 * zoom)[..., None] / brightest
    inside = smoothstep(mask / mask.max(), 0.5, 1)[..., None]
    teeth, hollow = smoothstep(row, 0.6, 0.9) * inside, 0.4 * smoothstep(row, 0.62, 0.35) * inside
    lit = max(_TEETH * np.quantile(photo[::4, ::4].mean(axis=2), 0.97), min(1.2 * skin, 242))
    lift = float(np.clip(lit / brightest, 1, 2.4))
    even = np.sqrt(grey.clip(0) * brightest)
    enamel = lift * even * (1 + 0.42 * (red - blue) / (red + blue + 1) * np.array([1, 0, -1], np.float32))
    gaps = (grey - cv2.GaussianBlur(grey, (0, 1), sigmaX=1.2 * zoom)[..., None]).clip(max=0)
    return mouth * (1 - hollow) + teeth * (0.85 * (enamel - mouth) + 2 * gaps)


def extended(gain: np.ndarray, known: np.ndarray, margin: int) -> np.ndarray:
    """A small image's `gain`, carried on from where it is `known` into a margin on every side."""
    gain, known = np.pad(gain, [(margin,) * 2] * 2 + [(0, 0)]), np.pad(known, margin)
    return gain * known[..., None] + spread_out(gain, known**2, finest=3) * (1 - known[..., None])
