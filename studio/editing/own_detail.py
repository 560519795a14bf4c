"""The shadows, strands and tints that well-exposed hair shows, and keeps when it is dyed."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from studio.editing.mattes import Mattes
from studio.faces.masks import blurred

# Tones for a unit of log lightness, for each of `hair-light`'s kinds. Dark hair is all gloss and shadow.
_LOCKS, _SHADOWS = np.array([(6.0, 3.8, 1.6, 1.6), (3.6, 3.2, 2.7, 2.7)])[..., None]
_USUAL = 0.2  # the size of a head's locks and strands, in log lightness
_MOST_WARMTH = 0.06  # in log units


@dataclass(frozen=True)
class OwnDetail:
    """Each has a value for every pixel of the hair."""

    shadows: np.ndarray  # in log lightness
    locks: np.ndarray  # likewise
    size: np.ndarray  # of the strands nearby, as the photo has them
    tints: np.ndarray  # log gains of RGB: how a lock's hue strays from that of all the hair
    broad: Callable[..., np.ndarray]  # blurs columns of such values, over so many parts of the head

    @classmethod
    def of(
        cls,
        mattes: Mattes,
        own: np.ndarray,
        hair: np.ndarray,
        where: tuple[np.ndarray, ...],
        edge: np.ndarray,
    ) -> "OwnDetail":
        """`own` is the L*. `where` picks the pixels, and `edge` is how near each is to the hair's edge."""
        weights = hair[where][:, None] ** 2 + 1e-6

        def near(values: np.ndarray, per_head: float = 22) -> np.ndarray:
            layers = np.zeros((*hair.shape, values.shape[1] + 1), np.float32)
            layers[where] = np.hstack([values * weights, weights])
            sums = blurred(layers, mattes.head_size / per_head)[where]
            return sums[:, :-1] / sums[:, -1:]

        def mean(values: np.ndarray) -> np.ndarray:
            return np.average(values, axis=0, weights=weights[:, 0] ** 2).astype(np.float32)

        pixels = mattes.hair_pixels[where].clip(0, 255)
        level = np.log(own[where][:, None] + 8)
        usual = near(level)[:, 0]
        locks = level[:, 0] - usual
        # What is light at the hair's edge is mostly skin or wall.
        locks -= 0.6 * edge * locks.clip(0)
        # Dye changes the contrast too: fair hair that shows little gains some, and a gloss loses much.
        fine = np.sqrt(near((level - near(level, 110)) ** 2, 40))[:, 0]
        size = np.sqrt(0.6 * near(locks[:, None] ** 2)[:, 0] + 0.4 * mean(locks**2)) + 0.02
        locks *= np.minimum(np.sqrt(_USUAL / size), _USUAL / size)
        shadows = 0.36 * np.tanh((usual - mean(usual)) / 0.6)
        # Only warmth varies within a head of hair. Any other hue is the camera's noise.
        warmth = np.log(near(pixels, 200) + 25) @ np.array([0.5, 0, -0.5], np.float32)
        warmth = _MOST_WARMTH * np.tanh(0.7 * (warmth - mean(warmth)) / _MOST_WARMTH) * (1 - edge)
        tints = warmth[:, None] * np.array([0.75, -0.15, -1.25], np.float32)
        return cls(shadows - 0.6 * shadows.clip(0), locks, fine, tints, near)

    @property
    def strands(self) -> np.ndarray:
        """In units of their usual contrast. The tone curves flatten what is bright, so these carry half."""
        return 5.5 * self.locks

    def in_place_of(self, tones: np.ndarray) -> np.ndarray:
        return 0.7 * self.broad(tones.T).T + _LOCKS * self.locks + _SHADOWS * self.shadows
