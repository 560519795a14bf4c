"""The shading of a head of hair, split by scale into its light, its gloss and its strands."""

from typing import NamedTuple

import cv2
import numpy as np

from studio.editing.flow import along, direction, doubled_slopes
from studio.faces.masks import blurred, smoothstep

_SOFTENING = 8.0  # in L*; keeps ratios tame near black
# As shares of the head's size: the widths of a lock and of a fall of light, and how far a strand is followed.
_LOCK, _LIGHT, _STRAND = 1 / 70, 1 / 12, 1 / 45
_CLEAR = (0.9, 2.0)  # fine contrast in L*, across which it turns from the camera's grain into hair
_NOISE = 0.025  # contrast below this is not raised to that of strands


class Shading(NamedTuple):
    """Each is a log ratio of lightness, for every pixel."""

    light: np.ndarray
    gloss: np.ndarray
    strands: np.ndarray  # in units of their usual contrast near each pixel
    locks: np.ndarray  # likewise
    detail: np.ndarray  # the gloss and the locks, as the photo has it
    wisps: np.ndarray  # noise of size 1, drawn out along the flow


def shading_of(
    lightness: np.ndarray, seen: np.ndarray, hair: np.ndarray, skin: np.ndarray, head: float, blur: float
) -> Shading:
    """`hair` is each pixel's share of hair. The size of the `head` and the photo's `blur` are in pixels.

    The flow goes by the lightness that is `seen`, in which thin hair still shows against the skin.
    """
    # The hair's edge is mixed with what lies behind it, which would show as a bright rim.
    weights = hair**2 * (0.02 + smoothstep(blurred(hair, 1.5 * _LOCK * head), 0.65, 0.97))

    def near(values: np.ndarray, width: float) -> np.ndarray:
        both = blurred(np.dstack([values * weights, weights]), width * head)
        return both[..., 0] / (both[..., 1] + 1e-5)

    level = np.log(lightness + _SOFTENING)
    level -= np.average(level, weights=weights + 1e-9).astype(np.float32)
    locks, light = near(level, _LOCK), near(level, _LIGHT)
    fine = (level - 0.35 * locks - 0.65 * near(level, _LOCK / 4)) * hair
    # In dark hair much of the fine detail is the camera's noise, which smoothing along the strands removes.
    # Frizzy or cropped hair has no one direction, and keeps its grain.
    shown = np.log(seen + _SOFTENING)
    plain = (shown - 0.35 * near(shown, _LOCK) - 0.65 * near(shown, _LOCK / 4)) * hair * (seen + _SOFTENING)
    clear = smoothstep(np.sqrt(near(plain**2, 2 * _LOCK).clip(0)), *_CLEAR)
    step, agreement = _flow(shown, weights, skin, clear, head)
    straight = np.maximum(smoothstep(agreement, 0.15, 0.5), 1 - clear)
    fine += 0.65 * straight * (along(fine, step) - fine)
    contrast = np.sqrt(near(fine**2, 3.5 * _LOCK).clip(0) + _NOISE**2)
    strands = fine / contrast
    # Towards the skin, hair grows lighter by degrees. That is no strand, and would be a pale rim.
    strands -= blurred(strands * hair, 0.6 * _LOCK * head) / (blurred(hair, 0.6 * _LOCK * head) + 0.02)
    # Deep shadows and the hairline show little but grain. Drawn out along the flow, it reads as strands.
    grain = level - blurred(level, max(0.8, head / 350))
    # Where a JPEG is flat, it has only the edges of its blocks, which would make a maze. Noise serves.
    grainy = smoothstep(blurred(np.abs(grain) * (lightness + _SOFTENING), _LOCK * head), 0.25, 0.6)
    grain = np.tanh(grain / (blurred(np.abs(grain), 1.5) + 1e-3))
    noise = np.random.default_rng(0).standard_normal(grain.shape, np.float32)
    grain = grainy * grain + (1 - grainy) * 1.5 * blurred(noise, max(0.5, head / 450))
    grain = along(blurred(grain, max(0.4, head / 900)), step * (0.4 + 0.8 * straight)[..., None])
    grain /= np.sqrt(blurred(grain**2, 2 * _LOCK * head)) + 0.02
    grain = blurred(grain, 0.6 * blur)  # Nothing that is drawn may be sharper than the photo.
    strands += (1.05 - 0.4 * grainy) * grain * np.sqrt((0.8 - blurred(strands**2, _LOCK * head)).clip(0))
    # Blotches that do not follow the strands are mostly the JPEG's.
    gloss = 0.6 * locks + 0.4 * near(level, _LOCK / 3) - light
    gloss += 0.6 * (along(gloss * weights, 3.5 * step) / (along(weights, 3.5 * step) + 1e-5) - gloss)
    # Fair hair shows its locks more plainly than dark hair does.
    streaks = (near(level, _LOCK / 3.5) - near(level, 1.2 * _LOCK)) * hair
    streaks /= np.sqrt(near(streaks**2, 3 * _LOCK).clip(0) + (0.5 * _NOISE) ** 2)
    wisps = blurred(noise, max(0.3, head / 1100))
    wisps = along(along(wisps, step * (0.2 + 0.25 * straight)[..., None]), step * (0.2 + straight)[..., None])
    wisps -= 0.85 * blurred(wisps, max(1.0, head / 330))
    wisps /= np.sqrt(blurred(wisps**2, 2 * _LOCK * head)) + 1e-4
    noise = blurred(noise, _LOCK / 2.8 * head)
    streaks += 0.8 * noise / noise.std()
    for _ in range(2):
        streaks = along(streaks, step * (0.5 + 2.2 * straight)[..., None])
    streaks -= blurred(streaks, 1.4 * _LOCK * head)
    streaks /= np.sqrt(near(streaks**2, 4 * _LOCK).clip(0) + 0.01)
    return Shading(
        light,
        gloss,
        (0.75 + 0.25 * clear) * 2.5 * np.tanh(strands / 2.5),
        streaks * (0.3 + 0.7 * straight),
        near(level, _LOCK / 4) - 0.25 * locks - 0.75 * light,
        blurred(wisps, 0.6 * blur),
    )


def _flow(
    level: np.ndarray, weights: np.ndarray, skin: np.ndarray, clear: np.ndarray, head: float
) -> tuple[np.ndarray, np.ndarray]:
    """A step along the direction in which `level` changes least, and how clear that direction is."""
    doubled = doubled_slopes(cv2.GaussianBlur(level, (0, 0), max(0.7, head / 500)))
    # No one edge may outvote the rest.
    doubled *= (weights / (np.sqrt(np.hypot(*cv2.split(doubled))) + 0.05))[..., None]
    # Plain black shows only the blocks of a JPEG, and goes by the strands around it.
    doubled = np.dstack([doubled, np.hypot(*cv2.split(doubled)) + 1e-6]) * (0.1 + clear[..., None])
    close, wide, far = (blurred(doubled, width * _LOCK * head) for width in (1.2, 4, 9))
    doubled = close + 0.9 * wide + 0.2 * far
    # Where no strands show, hair is taken to run along the head's outline, and down the rest.
    outline = blurred(doubled_slopes(blurred(weights + skin, 4 * _LOCK * head)), 3 * _LOCK * head)
    outline[..., 0] += 0.02 * np.abs(outline).max()
    agreement = np.hypot(doubled[..., 0], doubled[..., 1]) / doubled[..., 2]
    doubled[..., :2] += (
        outline * (0.45 * (1 - clear) * doubled[..., 2] / (np.hypot(*cv2.split(outline)) + 1e-9))[..., None]
    )
    return direction(doubled) * np.float32(_STRAND * head), agreement
