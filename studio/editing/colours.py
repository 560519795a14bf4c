"""Changing the colour of a photo's hair or skin as the decoded colour changes, and keeping its detail."""

import cv2
import numpy as np

from studio.editing.mattes import Mattes
from studio.faces.masks import blurred, smoothstep
from studio.models.network import Layers

_SOFTENING = 25.0  # levels; keeps ratios tame near black
# In a mean over many heads, every colour of hair has this much chroma from skin and lamps, and is dulled.
_CAST, _VIVID = 7.0, 1.55
_STRANDS = 0.9  # how much of their contrast is added to the strands of hair whose lightness changes much
_BLACK_HAIR = 14.0  # its L*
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
            near = blurred(lab(mattes.pixels)[..., 0], len(mattes.pixels) / 200)
            self.visible = 0.15 + 0.85 * smoothstep(near[self.where], 0.5, 6)
            both = blurred(np.dstack([near * mattes.hair, mattes.hair]), len(mattes.pixels) / 70)[self.where]
            self.strands = (self.lab[:, 0] - both[:, 0] / (both[:, 1] + 1e-6)).clip(-12, 12) * weights
            self.mean = np.average(self.lab, axis=0, weights=weights).astype(np.float32)
            self.spread = float(np.average(np.abs(self.lab[:, 0] - self.mean[0]), weights=weights)) + 1

    def recolour(self, image: np.ndarray, before: np.ndarray, after: np.ndarray) -> None:
        """In place, on the `float32` pixels of the mattes' window. `before` and `after` are RGB."""
        change = (lab(after) - lab(before)) * self.light * np.array([1, self.colourful, self.colourful])
        if not len(self.share) or np.abs(change).max() < 0.3:
            return
        lightness, old = (
            float(np.clip(self.mean[0] + change[0], min(self.mean[0], _BLACK_HAIR) + 0.1, 82)),
            self.lab[:, 0] - self.mean[0],
        )
        strength = float(smoothstep(np.sqrt(np.square(change).sum()), 0, 25))
        # Light hair has more contrast than dark, but its highlights and shadows must not clip.
        stretched = old * np.clip(
            ((lightness + 5) / (self.mean[0] + 5)) ** 0.55, 0.3, max(1.0, 15 / self.spread)
        )
        stretched += _STRANDS * self.strands * min(1.0, abs(change[0]) / 35) * (1 if change[0] > 0 else 0.4)
        room = np.where(stretched > 0, 0.8 * (100 - lightness), lightness).astype(np.float32)
        new = lightness + stretched + strength * (room * np.tanh(stretched / room) - stretched)
        # Where the photo is quite black there is nothing to light up, and a new colour would be flat paint.
        new = self.lab[:, 0] + (new - self.lab[:, 0]) * np.maximum(self.visible, change[0] < 0)
        # Highlights and deep shadows are greyer than the middle tones.
        vividness = (new * (100 - new) / (lightness * (100 - lightness))).clip(0, 1.3)[:, None]
        tint = (self.mean[1:] + change[1:]) * vividness + 0.35 * (self.lab[:, 1:] - self.mean[1:])
        colours = np.column_stack([new, self.lab[:, 1:] + strength * (tint - self.lab[:, 1:])]).astype(
            np.float32
        )
        image[self.where] += self.share * (
            255 * cv2.cvtColor(colours[:, None], cv2.COLOR_Lab2RGB)[:, 0] - self.pixels
        )


def aimed_hair_colour(before: Layers, after: Layers) -> np.ndarray:
    """The further s changes the colour, the less is kept of the hair's own tint."""
    usual, typical = (_purer(lab(each.typical_hair_colour)) for each in (before, after))
    share = 0.85 * smoothstep(np.sqrt(np.square(typical - usual).sum()), 0, 12)
    aim = lab(after.hair_colour) * (1 - share) + share * typical
    return 255 * cv2.cvtColor(aim.astype(np.float32).reshape(1, 1, 3), cv2.COLOR_Lab2RGB)[0, 0]


def _purer(colour: np.ndarray) -> np.ndarray:
    vividness = _VIVID * max(0.0, 1 - _CAST / (np.hypot(*colour[1:]) + 1e-6))
    return colour * (1.05, vividness, vividness)


def log_gain(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    return np.log(
        (np.maximum(after, 0) + _SOFTENING) / (np.maximum(before, 0) + _SOFTENING), dtype=np.float32
    )


def with_gain(pixels: np.ndarray, gain: np.ndarray) -> np.ndarray:
    """`pixels` changed by a `log_gain`. What grows brighter nears white smoothly, and does not clip."""
    scaled = (pixels + _SOFTENING) * np.exp(gain) - _SOFTENING
    rise, room = np.maximum(scaled - pixels, 0), np.maximum(255 - pixels, 1)
    return scaled - rise + room * np.tanh(rise / room)
