"""Changing the colour of a photo's hair or skin as the decoded colour changes, and keeping its detail."""

import cv2
import numpy as np

from studio.editing.mattes import Mattes
from studio.faces.masks import smoothstep

_SOFTENING = 25.0  # levels; keeps ratios tame near black
_WELL_LIT = 80.0  # the L* of the brightest parts of a photo in good light


def lab(pixels: np.ndarray) -> np.ndarray:
    rgb = np.asarray(pixels, np.float32).clip(0, 255) / 255
    return cv2.cvtColor(rgb.reshape(-1, 1, 3), cv2.COLOR_RGB2Lab).reshape(rgb.shape)


class Hair:
    """The pixels of a photo that are hair."""

    def __init__(self, mattes: Mattes) -> None:
        self.where = np.nonzero(mattes.hair > 0.01)
        self.share, self.pixels = (
            mattes.hair[self.where][:, None],
            mattes.hair_pixels[self.where].clip(0, 255),
        )
        # Hair is lit as the rest of the photo is: dimly in a dim one, and without colour in a grey one.
        around = lab(mattes.pixels[::4, ::4])
        self.light = float(np.clip(np.quantile(around[..., 0], 0.98) / _WELL_LIT, 0.4, 1))
        self.colourful = float(smoothstep(np.quantile(np.hypot(around[..., 1], around[..., 2]), 0.95), 2, 6))
        if len(self.share):
            self.lab, weights = lab(self.pixels), self.share[:, 0] ** 4
            self.mean = np.average(self.lab, axis=0, weights=weights).astype(np.float32)
            self.spread = float(np.average(np.abs(self.lab[:, 0] - self.mean[0]), weights=weights)) + 1

    def recolour(self, image: np.ndarray, before: np.ndarray, after: np.ndarray) -> None:
        """In place, on the `float32` pixels of the mattes' window. `before` and `after` are RGB."""
        change = (lab(after) - lab(before)) * self.light * np.array([1, self.colourful, self.colourful])
        if not len(self.share) or np.abs(change).max() < 0.3:
            return
        lightness, old = float(np.clip(self.mean[0] + change[0], 5, 82)), self.lab[:, 0] - self.mean[0]
        strength = float(smoothstep(np.sqrt(np.square(change).sum()), 0, 25))
        # Light hair has more contrast than dark, but its highlights and shadows must not clip.
        stretched = old * np.clip(
            ((lightness + 5) / (self.mean[0] + 5)) ** 0.55, 0.3, max(1.0, 15 / self.spread)
        )
        room = np.where(old > 0, 0.8 * (100 - lightness), lightness).astype(np.float32)
        new = lightness + stretched + strength * (room * np.tanh(stretched / room) - stretched)
        # Highlights and deep shadows are greyer than the middle tones.
        vividness = (new * (100 - new) / (lightness * (100 - lightness))).clip(0, 1.3)[:, None]
        tint = (self.mean[1:] + change[1:]) * vividness + 0.35 * (self.lab[:, 1:] - self.mean[1:])
        colours = np.column_stack([new, self.lab[:, 1:] + strength * (tint - self.lab[:, 1:])]).astype(
            np.float32
        )
        image[self.where] += self.share * (
            255 * cv2.cvtColor(colours[:, None], cv2.COLOR_Lab2RGB)[:, 0] - self.pixels
        )


def log_gain(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    return np.log(
        (np.maximum(after, 0) + _SOFTENING) / (np.maximum(before, 0) + _SOFTENING), dtype=np.float32
    )


def with_gain(pixels: np.ndarray, gain: np.ndarray) -> np.ndarray:
    """`pixels` changed by a `log_gain`. What grows brighter nears white smoothly, and does not clip."""
    scaled = (pixels + _SOFTENING) * np.exp(gain) - _SOFTENING
    rise, room = np.maximum(scaled - pixels, 0), np.maximum(255 - pixels, 1)
    return scaled - rise + room * np.tanh(rise / room)
