"""Where a photo shows the hair and the skin of one head, down to single strands."""

from dataclasses import dataclass

import cv2
import numpy as np

from studio.editing.colours import lab
from studio.editing.ears import as_red_as_skin, could_be_an_ear
from studio.editing.focus import blur_of
from studio.editing.foreign import foreign
from studio.editing.hair_share import hair_share
from studio.editing.head_map import HeadMap, size_of_head, to_square
from studio.editing.loose_locks import with_loose_locks
from studio.editing.pale_hairline import with_a_pale_hairline
from studio.editing.unmixing import unmixed
from studio.faces.face import Face
from studio.faces.masks import blurred, fading_out, polygon, smoothstep
from studio.faces.resample import Window
from studio.faces.shape import invert, transform

_FEATURES = (slice(36, 42), slice(42, 48), slice(48, 60))  # the eyes and the mouth


@dataclass(frozen=True)
class Regions:
    """For each pixel of a window of the photo, its share of hair and of skin."""

    window: Window
    hair: np.ndarray
    skin: np.ndarray
    bare: np.ndarray  # the skin, without the eyes and the mouth
    pixels: np.ndarray
    head_size: float  # in pixels


@dataclass(frozen=True)
class Mattes(Regions):
    """With what a dye must know as well."""

    hair_pixels: np.ndarray  # the colour of the hair alone, also where a pixel is only partly hair
    grain: np.ndarray  # its L*, with the strands that show only against what lies behind them
    contrast: np.ndarray  # in levels, between the hair and what lies behind it
    logits: np.ndarray  # of hair, from the closer look
    blur: float = 0.1  # of the photo, in pixels

    @classmethod
    def of(cls, face: Face, head: HeadMap) -> "Mattes":
        matrix, head_size = to_square(face), size_of_head(face)
        rows, columns = np.nonzero(head.hair + head.skin > 0.02)
        places = transform(np.column_stack([columns, rows]), invert(matrix))
        places = np.vstack([places, face.landmarks])
        margin = head_size / 16
        window = Window.around(places.min(axis=0) - margin, places.max(axis=0) + margin, face.image)
        local = np.column_stack([matrix[:, :2], transform(np.array(window[:2]), matrix)])
        flags, border = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, cv2.BORDER_REPLICATE
        skin, unlikely, inside, bare, hairline, locks, ears, solid, logits, loose = (
            cv2.warpAffine(each, local, window[2:], flags=flags, borderMode=border)
            for each in (
                head.skin,
                head.unlikely,
                255 * head.guide[..., :3],
                head.skin_colour,
                head.hairline,
                head.fringe,
                head.ears,
                head.solid,
                head.logits,
                head.loose,
            )
        )
        pixels = face.image[window.slices].astype(np.float32)
        found, apart = hair_share(pixels, head.guide, local, head_size, head.device)
        hair = ((found - unlikely) / (1.001 - unlikely)).clip(0, 1) * smoothstep(unlikely, 1, 0.6)
        on_skin = _thin_on_skin(pixels - bare, inside - bare, hairline, locks)
        hair, found = (np.maximum.reduce([each, on_skin, solid]) for each in (hair, found))
        hair_pixels = pixels + (1 - found[..., None]) * apart
        ears *= could_be_an_ear(hair_pixels, pixels, skin, logits, head_size)
        hair *= 1 - ears * blurred(as_red_as_skin(pixels, hair, skin, head_size), head_size / 160)
        skin = np.minimum(smoothstep(skin, 0.2, 0.7), 1 - hair)
        # A lock on the forehead has some of the skin's colour, and is no foreign thing.
        off_skin = smoothstep(blurred(skin, head_size / 60) + locks, 0.2, 0.05)
        hair *= 1 - off_skin * foreign(hair_pixels, hair, logits, head_size)
        grain = lab(hair_pixels)[..., 0]
        hair, hair_pixels = unmixed(pixels, hair, hair_pixels, skin, head_size)
        hair, hair_pixels = with_a_pale_hairline(
            pixels, hair, hair_pixels, skin, 1 - smoothstep(unlikely, 0.6, 1), head_size
        )
        hair, hair_pixels = with_loose_locks(pixels, hair, hair_pixels, loose, head_size)
        skin = np.minimum(skin, 1 - hair)
        features = np.maximum.reduce(
            [polygon(face.landmarks[each] - window[:2], skin.shape) for each in _FEATURES]
        )
        return cls(
            window,
            hair,
            skin,
            skin * (1 - fading_out(features, head_size / 60)),
            pixels,
            head_size,
            hair_pixels,
            grain,
            np.sqrt(np.einsum("ijc,ijc->ij", apart, apart) / 3),
            logits,
            blur_of(pixels, face.landmarks - window[:2]),
        )


def _thin_on_skin(
    own: np.ndarray, of_hair: np.ndarray, hairline: np.ndarray, locks: np.ndarray
) -> np.ndarray:
    """The network takes a soft lock for a shadow, which would stay dark. Colours are less the bare skin's."""
    apart = np.square(of_hair).sum(axis=2)
    thin, apart = (own * of_hair).sum(axis=2) / (apart + 1), np.sqrt(apart)
    return np.maximum.reduce(
        [
            0.85 * smoothstep(thin, 0.25, 1.0) * hairline * smoothstep(apart, 90, 150),
            # Right by the hair, even the faintest counts.
            0.8 * (thin - 0.05).clip(0, 1) * hairline**2 * smoothstep(apart, 70, 130),
            smoothstep(thin, 0.1, 0.8) * locks * smoothstep(apart, 40, 90),
        ]
    )
