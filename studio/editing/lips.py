"""A change of the lips' colour, laid evenly on the photo's own, which the decoded ones fit only roughly."""

import cv2
import numpy as np
from scipy.interpolate import PchipInterpolator

from studio.editing import zones
from studio.editing.colours import log_gain, with_gain
from studio.editing.focus import blur_of
from studio.faces.masks import blurred, polygon, smoothstep, spread_out
from studio.faces.resample import Window
from studio.faces.shape import eye_span

_OUTLINES = ([48, 49, 50, 51, 52, 53, 54], [54, 55, 56, 57, 58, 59, 48])
_REDDER = (0.015, 0.05)  # gains in log red over green, across which a change comes to be lipstick
_REDDEST, _LIPSTICK = 0.2, np.array([0.05, -1.4, -0.9], np.float32)  # a limit, and a gain per channel
RED = np.array([0.78, -0.59, -0.19], np.float32)  # the hue of lips beside skin, at unit length
_LEEWAY = 0.016  # in eye spans: how far a lip's edge usually lies from its landmarks


def parted_off(before: np.ndarray, after: np.ndarray, other: float) -> tuple[np.ndarray, np.ndarray]:
    """The texture `after` with the lips of `before`, and the one `log_gain` that the lips take instead."""
    gain, around = log_gain(before, after), zones.around_lips(len(before))
    of_skin, colour = _of_skin_and_lips(gain)
    redder = (colour[0] - colour[1]).clip(0)
    share = max(other, float(smoothstep(redder, *_REDDER)))
    # A mean over many lipsticks is far paler than any one of them.
    lipstick = colour + _REDDEST * np.tanh(redder / _REDDEST) * _LIPSTICK
    # Another person's lips may be darker or redder. Any other change is a lamp's, and would leave them grey.
    theirs = np.clip(colour.mean(), -0.1, 0.04) + np.clip(1.5 * colour @ RED, -0.02, 0.09) * RED
    colour = share * (lipstick + other * (theirs - lipstick))
    return (after + 25) * np.exp(share * around * (of_skin - gain)) - 25, colour.astype(np.float32)


def paler(before: np.ndarray, after: np.ndarray) -> float:
    """From 0 to 1: whether the lips of the texture `after` have lost lipstick."""
    colour = _of_skin_and_lips(log_gain(before, after))[1]
    return float(smoothstep(colour[1] - colour[0], *_REDDER))


def _of_skin_and_lips(gain: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A texture's `gain`, carried from the skin across the lips; and the mean that the lips add to it."""
    side = len(gain)
    flesh, around = zones.lips(side) * (1 - zones.between_lips(side)) ** 2, zones.around_lips(side)
    of_skin = spread_out(gain, zones.inner_face(side) * (1 - around[..., 0]) ** 4)
    return of_skin, np.average(gain - of_skin, axis=(0, 1), weights=flesh[..., 0])


def coloured(pixels: np.ndarray, landmarks: np.ndarray, gain: np.ndarray, allowed: np.ndarray) -> np.ndarray:
    span, mouth = eye_span(landmarks), landmarks[48:]
    window = Window.around(mouth.min(axis=0) - 0.15 * span, mouth.max(axis=0) + 0.15 * span, pixels)
    if np.abs(gain).max() < 0.004 or not (photo := pixels[window.slices]).size:
        return pixels
    matte = _matte(photo, landmarks - window[:2], allowed[window.slices])
    matte = blurred(matte, blur_of(pixels, landmarks) + 0.003 * span) * allowed[window.slices]
    # A gloss lies on top of the colour.
    level = np.log(photo[..., 1].clip(0) + 25)
    matte *= 1 - 0.6 * smoothstep(level - np.average(level, weights=matte + 1e-9), 0.1, 0.45)
    result = pixels.copy()
    result[window.slices] = with_gain(photo, matte[..., None] * gain)
    return result


def _matte(photo: np.ndarray, landmarks: np.ndarray, allowed: np.ndarray) -> np.ndarray:
    """The landmarks say about where the lips end, and their red says just where."""
    span, steps = eye_span(landmarks), np.linspace(0, 6, 30)
    outline = np.vstack([PchipInterpolator(range(7), landmarks[each])(steps) for each in _OUTLINES])
    inside = polygon(outline, photo.shape)
    within, beyond = (cv2.distanceTransform(each, cv2.DIST_L2, 5) for each in (inside, 1 - inside))
    depth = (blurred(within - beyond, 0.01 * span) / (_LEEWAY * span)).clip(-9, 9)
    red = np.log(blurred(photo.clip(0), 0.006 * span) + 25) @ np.array([0.6, -1, 0.4], np.float32)
    core, ring = (each * allowed + 1e-9 for each in (depth > 0.7, (depth < -2) & (depth > -5)))
    of_lips, of_skin = (np.average(red, weights=each) for each in (core, ring))
    apart, mottled = max(of_lips - of_skin, 0), np.average((red - of_skin) ** 2, weights=ring)
    # On mottled skin, or in a grey photo, the colour says little.
    redness = ((red - of_skin - 0.5 * apart) * apart / (apart**2 + 4 * mottled + 1e-4)).clip(-0.6, 0.6)
    redness = blurred(redness, 0.012 * span)
    return smoothstep(depth + 5 * redness, -0.8, 1.2).astype(np.float32)
