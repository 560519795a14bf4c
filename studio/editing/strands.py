"""The shading of a head of hair, split by scale into its light, its gloss and its strands."""

from typing import NamedTuple

import cv2
import numpy as np

from studio.faces.masks import blurred, smoothstep

_SOFTENING = 8.0  # in L*; keeps ratios tame near black
# As shares of the head's size: the widths of a lock and of a fall of light, and how far a strand is followed.
_LOCK, _LIGHT, _STRAND = 1 / 70, 1 / 12, 1 / 45
_STEPS = 5  # along a strand, each way
_NOISE = 0.025  # contrast below this is not raised to that of strands


class Shading(NamedTuple):
    """Each is a log ratio of lightness, for every pixel."""

    light: np.ndarray
    gloss: np.ndarray
    strands: np.ndarray  # in units of their usual contrast near each pixel


def shading_of(lightness: np.ndarray, hair: np.ndarray, head: float) -> Shading:
    """`hair` is each pixel's share of hair, and `head` the size of the head in pixels."""
    # The hair's edge is mixed with what lies behind it, which would show as a bright rim.
    weights = hair**2 * (0.02 + smoothstep(blurred(hair, _LOCK * head), 0.6, 0.95))

    def near(values: np.ndarray, width: float) -> np.ndarray:
        both = blurred(np.dstack([values * weights, weights]), width * head)
        return both[..., 0] / (both[..., 1] + 1e-5)

    level = np.log(lightness + _SOFTENING)
    level -= np.average(level, weights=weights + 1e-9).astype(np.float32)
    locks, light = near(level, _LOCK), near(level, _LIGHT)
    fine = (level - 0.35 * locks - 0.65 * near(level, _LOCK / 4)) * hair
    # In dark hair much of the fine detail is the camera's noise, which smoothing along the strands removes.
    # Frizzy or cropped hair has no one direction, and keeps its grain.
    step, agreement = _flow(level, weights, head)
    straight = smoothstep(agreement, 0.15, 0.5)
    fine += 0.65 * straight * (_along(fine, step) - fine)
    contrast = np.sqrt(near(fine**2, 3.5 * _LOCK).clip(0) + _NOISE**2)
    strands = fine / contrast
    # Deep shadows and the hairline show little but grain. Drawn out along the flow, it reads as strands.
    grain = level - blurred(level, max(0.8, head / 350))
    # Where a JPEG is flat, it has only the edges of its blocks, which would be drawn out into a maze.
    grainy = smoothstep(blurred(np.abs(grain) * (lightness + _SOFTENING), _LOCK * head), 0.25, 0.6)
    grain = np.tanh(grain / (blurred(np.abs(grain), 1.5) + 1e-3))
    grain = _along(blurred(grain, max(0.4, head / 900)), step * (0.4 + 0.8 * straight)[..., None])
    grain /= np.sqrt(blurred(grain**2, 2 * _LOCK * head)) + 0.02
    strands += 0.65 * grainy * grain * np.sqrt((0.8 - blurred(strands**2, _LOCK * head)).clip(0))
    return Shading(light, 0.6 * locks + 0.4 * near(level, _LOCK / 3) - light, 2.5 * np.tanh(strands / 2.5))


def _flow(level: np.ndarray, weights: np.ndarray, head: float) -> tuple[np.ndarray, np.ndarray]:
    """A step along the direction in which `level` changes least, and how clear that direction is."""
    smooth = cv2.GaussianBlur(level, (0, 0), max(0.7, head / 500))
    dx, dy = (cv2.Sobel(smooth, -1, *order) for order in ((1, 0), (0, 1)))
    # Doubled angles can be averaged, as a strand has no front or back. No one edge may outvote the rest.
    doubled = np.dstack([dx * dx - dy * dy, 2 * dx * dy]) * (weights / (np.hypot(dx, dy) + 0.05))[..., None]
    doubled = np.dstack([doubled, np.hypot(*cv2.split(doubled)) + 1e-6])
    doubled = blurred(doubled, 1.2 * _LOCK * head) + 0.7 * blurred(doubled, 4 * _LOCK * head)
    across = 0.5 * np.arctan2(doubled[..., 1], doubled[..., 0])
    step = np.dstack([-np.sin(across), np.cos(across)]) * np.float32(_STRAND * head / _STEPS)
    return step, np.hypot(doubled[..., 0], doubled[..., 1]) / doubled[..., 2]


def _along(values: np.ndarray, step: np.ndarray) -> np.ndarray:
    """The mean of `values` along each pixel's strand."""
    places = np.dstack(np.meshgrid(*(np.arange(n, dtype=np.float32) for n in values.shape[::-1])))
    total = sum(
        cv2.remap(values, places + turn * step, None, cv2.INTER_LINEAR) * (_STEPS + 1 - abs(turn))
        for turn in range(-_STEPS, _STEPS + 1)
    )
    return np.asarray(total) / (_STEPS + 1) ** 2
