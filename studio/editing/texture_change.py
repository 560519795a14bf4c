"""Carrying the change between two decoded textures onto the photo that they came from."""

from functools import cache

import cv2
import numpy as np

from studio.editing.colours import log_gain, with_gain
from studio.editing.mattes import spread_out
from studio.faces.masks import blurred, fading_in, fading_out, hull, polygon, smoothstep, with_forehead
from studio.faces.texture import reference_shape, with_border

_MAX_ZOOM = 8
_MEAN = np.full((1, 3), 1 / 3)
_USUAL_DIFFERENCE = 0.13  # between two people's textures, as the root mean square of their log ratio
_LIFTED = (0.2, 0.6)  # gains in log brightness
_EDGE_FROM, _EDGE_TO = 0.14, 0.38  # steps in log brightness between neighbouring pixels that count as an edge


def sharpened(values: np.ndarray, zoom: float) -> np.ndarray:
    """Log values, enlarged. An edge that is as sharp as the small image allows stays sharp."""
    if (zoom := int(np.clip(round(zoom), 1, _MAX_ZOOM))) == 1:
        return values
    whole = cv2.resize(values, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_CUBIC)
    # Only the part that has edges is worked on, which for a smile is the mouth.
    rise = cv2.morphologyEx(values.mean(axis=2), cv2.MORPH_GRADIENT, np.ones((5, 5)))
    left, top, width, height = cv2.boundingRect(
        cv2.dilate((rise > _EDGE_FROM).astype(np.uint8), np.ones((5, 5)))
    )
    if not width:
        return whole
    large = whole[top * zoom : (top + height) * zoom, left * zoom : (left + width) * zoom]
    grey, near = (
        cv2.transform(large, _MEAN),
        cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (3 * zoom | 1,) * 2),
    )
    low, high = (cv2.GaussianBlur(bound(grey, near), (0, 0), zoom / 2) for bound in (cv2.erode, cv2.dilate))
    steep = 0.5 * min(1.0, 1.2 / zoom + 0.12)
    stepped = low + (high - low) * smoothstep((grey - low) / (high - low + 1e-4), 0.5 - steep, 0.5 + steep)
    large += (smoothstep(high - low, _EDGE_FROM, _EDGE_TO) * (stepped - grey))[..., None]
    return whole


def carried(values: np.ndarray, places: np.ndarray, side: int) -> np.ndarray:
    """`values`, perhaps an enlarged copy of a texture of this `side`, read at `places` in the texture."""
    zoom = len(values) / side
    return cv2.remap(
        values, places * zoom + (zoom - 1) / 2, None, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE
    )


def outline(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """Points around the face, and around all else that differs between two textures."""
    side = len(before)
    rows, columns = np.nonzero(np.abs(after - before).max(axis=2) > 0.5)
    places = np.vstack([np.column_stack([columns, rows]), reference_shape(side)])
    low, high = (places.min(axis=0) - 3).clip(0), (places.max(axis=0) + 3).clip(max=side - 1)
    return low + with_border(np.empty((0, 2)), 2) * (high - low)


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
    # The jaw's line is the warp's to move. Drawn as well, it would be a stroke beside the photo's own.
    gain += _jaw(side) * (cv2.GaussianBlur(gain, (0, 0), side / 32) - gain)
    # A brow that loses all its darkness leaves a bare, pale ridge.
    gain -= (0.45 - 0.25 * other) * _brows(side) * gain.mean(axis=2, keepdims=True).clip(0)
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
    gain = carried(sharpened(gain, zoom), places, side) * allowed[..., None]
    changed = with_gain(pixels, gain)
    # A deep shadow has no colour worth keeping. Where one is lifted, the skin takes its place.
    lifted = np.nonzero(gain[..., 1] > _LIFTED[0])
    weights = carried(_inner_face(side), places[::8, ::8], side).clip(1e-6)
    skin = np.average(pixels[::8, ::8], axis=(0, 1), weights=weights) + 1
    new, old = (each[lifted].mean(axis=1, keepdims=True) for each in (changed, pixels))
    as_skin = np.minimum(new, np.maximum(1.1 * old, skin.mean())) * skin / skin.mean()
    changed[lifted] += smoothstep(gain[lifted][:, 1:2], *_LIFTED) * (as_skin - changed[lifted])
    # A brown brow that greys loses red. A black one has none to lose, and would turn blue.
    blue, was_blue = (np.maximum(each[..., 2] - each[..., 0], 0) for each in (changed, pixels))
    return changed + np.maximum(blue - was_blue, 0)[..., None] * np.array([0.5, 0, -0.5], np.float32)


@cache
def _jaw(side: int) -> np.ndarray:
    line = np.zeros((side, side), np.float32)
    cv2.polylines(line, [reference_shape(side)[:17].round().astype(np.int32)], False, 1, max(1, side // 14))
    return cv2.GaussianBlur(line, (0, 0), side / 100)[..., None]


@cache
def _eyes(side: int) -> np.ndarray:
    shape = reference_shape(side)
    eyes = polygon(shape[36:42], (side, side)) | polygon(shape[42:48], (side, side))
    return (2 * cv2.GaussianBlur(eyes.astype(np.float32), (0, 0), side / 128)).clip(0, 1)


@cache
def _brows(side: int) -> np.ndarray:
    brows = hull(reference_shape(side)[17:27], (side, side))
    return fading_out(cv2.dilate(brows, np.ones((3, 3))), side / 40)[..., None]


@cache
def _within_outline(side: int) -> np.ndarray:
    """At the face's outline, the decoded skin is mixed with what lay behind it."""
    return fading_in(hull(with_forehead(reference_shape(side), 0.9), (side, side)), side / 14)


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
    return held * ((1 - 0.8 * _eyes(side)) * _within_outline(side))[..., None]


def _without_own_marks(pixels: np.ndarray, decoded: np.ndarray, share: np.ndarray, zoom: float) -> np.ndarray:
    """The photo keeps its light and its grain. Between those, it loses `share` of what the decoder missed."""
    missed = log_gain(decoded, pixels).mean(axis=2)
    marks = blurred(missed, 0.7 * zoom) - blurred(missed, 4 * zoom)
    return with_gain(pixels, -(share * marks)[..., None])


def extended(gain: np.ndarray, known: np.ndarray, margin: int) -> np.ndarray:
    """A small image's `gain`, carried on from where it is `known` into a margin on every side."""
    gain, known = np.pad(gain, [(margin,) * 2] * 2 + [(0, 0)]), np.pad(known, margin)
    return gain * known[..., None] + spread_out(gain, known**2, finest=3) * (1 - known[..., None])
