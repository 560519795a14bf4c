"""Measuring colours, and changing a photo's by a ratio, which keeps its detail."""

import cv2
import numpy as np

LUMINANCE = np.array([0.3, 0.59, 0.11], np.float32)
USUAL_SKIN = np.array([1.24, 0.95, 0.81], np.float32)  # its colour in white light, over its own mean
WARM_SHADE = np.array([0.16, -0.04, -0.2], np.float32)  # the hue of skin, for a unit of log shadow
_NEW_SKIN = 0.2  # the gain in log brightness after which little of a pixel's own colour is left
_LEVELS_APART = np.subtract.outer(range(256), range(256))
_SOFTENING = 25.0  # levels; keeps ratios tame near black


def lab(pixels: np.ndarray) -> np.ndarray:
    shares = np.asarray(pixels, np.float32).clip(0, 255) / 255
    return cv2.cvtColor(shares.reshape(-1, 1, 3), cv2.COLOR_RGB2Lab).reshape(shares.shape)


def rgb(colours: np.ndarray) -> np.ndarray:
    """The inverse of `lab`."""
    return 255 * cv2.cvtColor(colours.astype(np.float32).reshape(-1, 1, 3), cv2.COLOR_Lab2RGB).reshape(
        colours.shape
    )


def redness(pixels: np.ndarray) -> np.ndarray:
    """Of `(H, W, 3)` pixels, however bright: 0 for grey, and about 0.1 for skin."""
    return pixels @ np.array([1, -0.7, -0.3], np.float32) / (pixels.sum(axis=2) + 20)


def log_level(pixels: np.ndarray) -> np.ndarray:
    """The brightness of `(H, W, 3)` pixels, in the units of `log_gain`."""
    return np.log(pixels.mean(axis=2).clip(0) + _SOFTENING)


def log_gain(before: np.ndarray, after: np.ndarray, softening: float = _SOFTENING) -> np.ndarray:
    return np.log((np.maximum(after, 0) + softening) / (np.maximum(before, 0) + softening), dtype=np.float32)


def hue_of(gain: np.ndarray) -> np.ndarray:
    """A `log_gain`, without its change of brightness."""
    return gain - (gain @ LUMINANCE)[..., None]


def with_gain(pixels: np.ndarray, gain: np.ndarray, softening: float = _SOFTENING) -> np.ndarray:
    """`pixels` changed by a `log_gain`. What grows brighter nears white smoothly, and does not clip."""
    scaled = (pixels + softening) * np.exp(gain) - softening
    rise, room = np.maximum(scaled - pixels, 0), np.maximum(255 - pixels, 1)
    return scaled - rise + room * np.tanh(rise / room)


def kept_like_skin(before: np.ndarray, after: np.ndarray, skin: np.ndarray) -> np.ndarray:
    """`after`, in which a shine that was dimmed, or a brow that was lightened, does not stay grey."""
    usual = np.average(after[::4, ::4], axis=(0, 1), weights=skin[::4, ::4] + 1e-9).astype(np.float32) + 1
    old, new = (each @ LUMINANCE for each in (before, after))
    like_skin = np.minimum(new[..., None] * usual / (usual @ LUMINANCE), 255)
    # Only what is paler than the skin changes, so that lips and a blush keep their red.
    lacking = (like_skin[..., 0] - like_skin[..., 2]) - (after[..., 0] - after[..., 2])
    share = skin * (np.abs(log_gain(old, new)) / _NEW_SKIN).clip(max=0.85) * (lacking / 12).clip(0, 1)
    return after + share[..., None] * (like_skin - after)


def tints_by_level(pixels: np.ndarray, weights: np.ndarray, width: float = 16) -> np.ndarray:
    """`(256, 3)`: how the pixels within about `width` of each level of brightness differ from its grey."""
    levels = (pixels @ LUMINANCE).clip(0, 255).ravel()
    tints, levels = pixels.reshape(-1, 3).T - levels, levels.astype(np.uint8)
    each_level = np.column_stack([np.bincount(levels, weights.ravel() * each, 256) for each in (*tints, 1)])
    sums = (np.exp(-((_LEVELS_APART / width) ** 2)) + 1e-9) @ each_level
    return (sums[:, :3] / (sums[:, 3:] + 1e-12)).astype(np.float32)


def in_own_tones(before: np.ndarray, after: np.ndarray, skin: np.ndarray, dyed: float = 0) -> np.ndarray:
    """`after`, in which skin that grew darker or lighter has the tint that `before` has at that level.

    The share `dyed` of its own change of hue stays.
    """
    old, new = (cv2.transform(each, LUMINANCE[None]).clip(0, 255) for each in (before, after))
    table = tints_by_level(before[::3, ::3], skin[::3, ::3])[None]
    was, now = (
        cv2.LUT(cv2.cvtColor(each.astype(np.uint8), cv2.COLOR_GRAY2RGB), table) for each in (old, new)
    )
    shaded = (before + _SOFTENING) * ((new + _SOFTENING) / (old + _SOFTENING))[..., None] - _SOFTENING
    wanted = before + (new - old)[..., None] + now - was + dyed * (after - shaded)
    return after + (0.8 * skin)[..., None] * (wanted - after)
