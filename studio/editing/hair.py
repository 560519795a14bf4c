"""Changing the colour of a photo's hair as the decoded colour changes, and keeping its strands."""

import cv2
import numpy as np

from studio.editing.colours import lab
from studio.editing.lamp import lamp_colour
from studio.editing.mattes import Mattes
from studio.editing.scalp import scalp_in
from studio.editing.strands import shading_of
from studio.faces.masks import blurred, smoothstep
from studio.models.network import Layers

# In a mean over many heads, skin and lamps give grey hair the first chroma, and dull brown to the second.
_CHROMA = (9.5, 14.0)
_STRANDS = 8.0  # the usual contrast of the strands of fair hair, in L*
_STREAKS = 12.0  # how far the a* and b* of natural hair stray from their mean
_BLACK_HAIR = 14.0  # its L*
_WELL_LIT = 80.0  # the L* of the brightest parts of a photo in good light


class Hair:
    """The pixels of a photo that are hair."""

    def __init__(self, mattes: Mattes) -> None:
        self.where = np.nonzero(mattes.hair > 0.01)
        self.pixels = mattes.hair_pixels[self.where].clip(0, 255)
        # Hair is lit as the rest of the photo is: dimly in a dim one, and without colour in a grey one.
        around = lab(mattes.pixels[::4, ::4])
        self.light = float(np.clip(np.quantile(around[..., 0], 0.98) / _WELL_LIT, 0.4, 1))
        self.colourful = float(smoothstep(np.quantile(np.hypot(around[..., 1], around[..., 2]), 0.95), 2, 6))
        if not len(self.pixels):
            return
        self.lab, own = lab(self.pixels), lab(mattes.hair_pixels)[..., 0]
        usual = np.average(self.lab[:, 0], weights=mattes.hair[self.where] ** 4)
        # By the face, a patch that is far lighter than the rest is skin. Elsewhere it is a shine.
        lighter = smoothstep(blurred(own, mattes.head_size / 70) - np.float32(usual), 32, 48)
        by_face = smoothstep(blurred(mattes.skin, mattes.head_size / 25), 0.02, 0.1)
        hair = mattes.hair * (1 - lighter * by_face)
        self.share, weights = hair[self.where][:, None], hair[self.where] ** 4 + 1e-9
        self.mean = np.average(self.lab, axis=0, weights=weights).astype(np.float32)
        self.lamp = lamp_colour(mattes)
        self._shade(mattes, own, hair, weights)

    def _shade(self, mattes: Mattes, own: np.ndarray, hair: np.ndarray, weights: np.ndarray) -> None:
        """Works out how this hair, whose L* is `own`, would look if it were fair, and if it were black."""
        light, gloss, strands = (each[self.where] for each in shading_of(own, hair, mattes.head_size))
        self.strands = _STRANDS * strands * np.sqrt(self.share[:, 0])
        # Where hair thins out, it does so strand by strand.
        self.share = (self.share * (1 + 0.7 * (1 - self.share) * strands[:, None])).clip(0, 1)
        # `fair` is the shading that this hair would have if it were fair, in L* from its mean. Light then
        # passes from strand to strand, which softens the gloss and leaves only the deepest shadows.
        depth = (light + gloss) / np.float32(
            np.sqrt(np.average((light + gloss) ** 2, weights=weights)) + 0.03
        )
        beside = blurred(lab(mattes.pixels)[..., 0], mattes.head_size / 14)[self.where]
        self.fair = 6 + 24 * np.tanh(light / 0.6) + 26 * np.tanh(gloss / 0.85) + self.strands
        self.fair -= 21 * smoothstep(depth, -0.1, -1.7) + 22 * smoothstep(beside, 16, 0)
        # What is light at the hair's edge is mostly skin or wall that shows through it, and not gloss.
        inner = smoothstep(blurred(hair, mattes.head_size / 45)[self.where], 0.55, 0.95)
        self.fair -= (1 - inner) * (0.85 * self.fair.clip(0) + 5)
        # Hair is darker at its roots, and where it meets the face. An even light band there looks painted.
        far, near = (blurred(mattes.skin, mattes.head_size / each)[self.where] for each in (32, 60))
        roots = smoothstep(far * (1 - 0.25 * strands), 0.02, 0.5)
        self.fair -= roots * (0.6 * self.fair.clip(0) + 16)
        undyed = 0.5 * roots * smoothstep(near - 0.13 * strands, 0.05, 0.75)
        # Where the photo is black beside hair that is not, it has no strands to lighten, and stays a shadow.
        crushed = smoothstep(blurred(own, mattes.head_size / 40)[self.where], 6, 1.5)
        unlit = 0.85 * crushed * smoothstep(np.quantile(self.lab[:, 0], 0.85), 12, 25)
        self.stays_dark = 1 - ((1 - np.maximum(unlit, scalp_in(mattes)[self.where])) * (1 - undyed))[:, None]
        # `dark` is the shading that it would have if it were black, as a factor: deep, with a narrow gloss.
        shine = gloss / np.float32(np.sqrt(np.average(gloss**2, weights=weights)) + 0.02)
        self.dark = np.exp(
            0.5 * np.tanh(depth) + 0.8 * inner * np.tanh(shine / 2) + 0.035 * self.strands - 0.3
        )
        # Between fair hair and skin no edge can be found. A dark one must fade in, strand by strand.
        by_skin = smoothstep(near, 0, 0.55)
        self.hairline = (0.85 * by_skin * (1 - 0.5 * (1 - by_skin) * strands)).clip(0, 1)[:, None]

    def recolour(self, image: np.ndarray, before: np.ndarray, after: np.ndarray) -> None:
        """In place, on the `float32` pixels of the mattes' window. `before` and `after` are RGB."""
        change = (lab(after) - lab(before)) * np.array([1, self.colourful, self.colourful])
        if change[0] > 0:  # A dim light holds this back, and no hair is made lighter to make it black.
            change *= self.light * smoothstep(lab(after)[0], _BLACK_HAIR, 1.5 * _BLACK_HAIR)
        if not len(self.pixels) or np.abs(change).max() < 0.3:
            return
        lightness, old = (
            float(np.clip(self.mean[0] + change[0], min(self.mean[0], _BLACK_HAIR * self.light) + 0.1, 82)),
            self.lab[:, 0] - self.mean[0],
        )
        strength = float(smoothstep(np.sqrt(np.square(change).sum()), 0, 16))
        lightened = float(smoothstep(change[0], 0, 30))
        stretched = old * np.clip(((lightness + 5) / (self.mean[0] + 5)) ** 0.55, 0.3, 1)
        darkened = float(smoothstep(-change[0], 5, 35) * smoothstep(np.array(lightness), 60, 25))
        stretched += darkened * (min(lightness, 24) * (self.dark - 1) - stretched)
        stretched += lightened * (self.fair - stretched)
        room = np.where(stretched > 0, 0.8 * (100 - lightness), lightness).astype(np.float32)
        new = lightness + stretched + strength * (room * np.tanh(stretched / room) - stretched)
        # Highlights are paler than the middle tones. Shadows are as vivid, and redder, until they near black.
        vividness = np.where(
            new > lightness, (100 - new) / (100 - lightness), (new / lightness).clip(0) ** 0.3
        )
        # The gloss of brown hair is golden.
        vividness += 0.25 * darkened * (new / lightness - 1).clip(0, 1.5)
        # Vivid hair that loses its colour must not overshoot into blue.
        aim = np.maximum(
            self.mean[1:] + change[1:],
            self.colourful * lab(after)[1:] * (0.8 + 0.15 * lightened) * self.light,
        )
        streaks = _STREAKS * np.tanh((self.lab[:, 1:] - self.mean[1:]) / _STREAKS)
        tint = aim * vividness[:, None] + 0.35 * (1 - 0.6 * lightened) * streaks
        tint[:, 0] += lightened * max(0, aim[1]) * 0.2 * (1 - new / lightness)
        shifted = self.lab[:, 1:] + change[1:]
        colours = np.column_stack([new, shifted + strength * (tint - shifted)]).astype(np.float32)
        share = self.share * (1 - lightened * self.stays_dark) * (1 - darkened * self.hairline)
        recoloured = (
            255 * cv2.cvtColor(colours[:, None], cv2.COLOR_Lab2RGB)[:, 0] * self.lamp ** (0.85 * strength)
        )
        image[self.where] += share * (recoloured - self.pixels)


def aimed_hair_colour(before: Layers, after: Layers) -> np.ndarray:
    """The further s changes the colour, the less is kept of the hair's own tint."""
    usual, typical = (_purer(lab(each.typical_hair_colour)) for each in (before, after))
    share = 0.85 * smoothstep(np.sqrt(np.square(typical - usual).sum()), 0, 8)
    aim = lab(after.hair_colour) * (1 - share) + share * typical
    return 255 * cv2.cvtColor(aim.astype(np.float32).reshape(1, 1, 3), cv2.COLOR_Lab2RGB)[0, 0]


def _purer(colour: np.ndarray) -> np.ndarray:
    vividness = 0.5 + np.interp(colour[0], (25, 50), (0.52, 0.72)) * smoothstep(
        np.hypot(*colour[1:]), *_CHROMA
    )
    # The skin that shows through hair makes its mean too pink.
    return colour * (1.05, 0.78 * vividness, 1.05 * vividness)
