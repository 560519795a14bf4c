"""The creases that a trait such as age adds to bare skin, as narrow and as deep as one face has them.

The decoder gives the mean of many faces, whose creases lie a little apart. So they come out broad and faint.
"""

import cv2
import numpy as np

from studio.editing import zones
from studio.editing.colours import with_gain
from studio.editing.fine_lines import fine_lines
from studio.editing.texture_change import carried
from studio.faces.masks import blurred, fading_in, fading_out, hull, smoothstep
from studio.faces.texture import reference_shape

_FEATURES = (range(17, 22), range(22, 27), range(36, 42), range(42, 48), range(27, 36), range(48, 60))
_ZOOM = 4  # they are traced at this many times the texture's size
_WIDTH = 0.46  # of a crease, in pixels of the texture
_FOLDS, _DEPTH, _DEEPEST = 1.7, 24.0, 0.14  # gains on the folds and their creases, and a limit in log units
_WASHED_OUT = np.log([165 + 25, 235 + 25]).tolist()
_SOFT_SHADING = 0.062  # on a face in a studio's light, in log units
_OWN = 0.7  # how much deeper the photo's own fine lines grow
_MORE_VALLEYS = (1.15, 1.5)  # than ridges, by their squared depth. Age has 1.8 times, and makeup 0.5.
_SHADE = np.array([0.78, 1.07, 1.15], np.float32)  # Red light passes through skin, so a crease is reddish.


class Creases:
    """Those of a trait whose `effect` is mostly valleys. Any other trait has none."""

    def __init__(self, effect: np.ndarray, seed: int = 0) -> None:
        """The `seed` says where the fine lines fall."""
        self.side, skin = len(effect), _bare_skin(len(effect))
        # Only the skin is smoothed, or a brow that fades would be ringed by a crease.
        fine, coarse = (blurred(effect * skin, sigma) / (blurred(skin, sigma) + 1e-6) for sigma in (0.7, 3))
        fine, coarse, skin = (
            cv2.resize(each, None, fx=_ZOOM, fy=_ZOOM, interpolation=cv2.INTER_CUBIC)
            for each in (fine, coarse, skin)
        )
        (depth, away), (height, _) = (_valleys(blurred(sign * fine, 0.4 * _ZOOM), _ZOOM) for sign in (1, -1))
        ratio = np.average(depth**2, weights=skin) / (np.average(height**2, weights=skin) + 1e-12)
        self.strength = float(smoothstep(ratio, *_MORE_VALLEYS))
        valleys = (
            _DEEPEST
            * np.tanh(_DEPTH * depth * smoothstep(depth, 0.0003, 0.002) / _DEEPEST)
            * np.exp(-0.5 * (away / _WIDTH) ** 2)
        )
        valleys = (0.55 * blurred(valleys, 0.8) + 0.9 * blurred(valleys, 0.8 * _ZOOM)) * skin
        # Skin bulges beside a crease, so the face grows no darker.
        gain = _FOLDS * (fine - coarse) * skin + blurred(valleys, 2.2 * _ZOOM) - valleys
        if self.strength:
            gain += fine_lines(effect, zones.within_outline(self.side) ** 4, _ZOOM, seed) * np.sqrt(
                skin.clip(0)
            )
        # A mean over older faces has fewer fringes and lashes, which must not pass for paler skin.
        gain -= 0.35 * gain.clip(0) + 0.8 * coarse.clip(0) * skin
        self.layers = np.dstack([gain, skin]).astype(np.float32)

    def deepened(self, pixels: np.ndarray, places: np.ndarray, amount: np.ndarray, zoom: float) -> np.ndarray:
        """`amount` is the trait's change at each pixel. Below 0, it smooths the photo's own lines away."""
        # Lines that are finer than the photo's pixels must fade, and not break up.
        layers = blurred(self.layers, 0.35 * _ZOOM / zoom) if zoom < _ZOOM else self.layers
        gain, skin = cv2.split(carried(layers, places, self.side))
        grey = cv2.log(cv2.transform(pixels.clip(0), np.full((1, 3), 1 / 3)) + 25)
        detail = blurred(grey, max(0.6, 0.22 * zoom)) - (around := blurred(grey, 1.3 * zoom))
        # A camera flattens the shading of skin that is nearly white, where a crease would look pencilled.
        gain *= 1 - 0.4 * smoothstep(around, *_WASHED_OUT)
        # A hard light, which shows in the face's own shading, deepens every line.
        shading = np.average(np.abs(around - blurred(around, 4 * zoom)), weights=skin.clip(1e-9))
        gain *= np.float32(np.clip(shading / _SOFT_SHADING, 0.6, 1.8) ** 0.85)
        # A strong edge is that of a feature, a lock or a pair of glasses.
        own = _OWN * skin * detail * smoothstep(blurred(np.abs(detail), 0.7 * zoom), 0.09, 0.03)
        gain = self.strength * (gain * amount.clip(0, 1.35) + own * amount.clip(-1, 1.3))
        # On the far cheek of a turned head, a fold is squeezed into a pen line.
        squeezed = zoom * np.hypot(*np.gradient(places[..., 0]))
        gain *= 1 - 0.7 * smoothstep(squeezed, 1.1, 1.7)
        return with_gain(pixels, gain[..., None] * _SHADE)


def _valleys(values: np.ndarray, zoom: float) -> tuple[np.ndarray, np.ndarray]:
    """How sharply each place curves up across a line, and how far it is from the line's middle."""
    dy, dx = np.gradient(values, 1 / zoom)
    (dxy, dxx), dyy = np.gradient(dx, 1 / zoom), np.gradient(dy, 1 / zoom, axis=0)
    mean, uneven = (dxx + dyy) / 2, np.hypot((dxx - dyy) / 2, dxy)
    across = 0.5 * np.arctan2(2 * dxy, dxx - dyy)
    slope = dx * np.cos(across) + dy * np.sin(across)
    # A pit curves along the line too, and is no crease.
    depth = (mean + uneven - np.abs(mean - uneven)).clip(0)
    return depth, slope / ((mean + uneven).clip(0) + 1e-5)


def _bare_skin(side: int) -> np.ndarray:
    """In a texture: the face, without its features and its outline."""
    shape, size = reference_shape(side), (side, side)
    skin = fading_in(hull(np.vstack([shape[1:16], shape[17:27] - (0, side / 5.5)]), size), side / 20) ** 2
    for feature in _FEATURES:
        skin *= 1 - fading_out(cv2.dilate(hull(shape[feature], size), np.ones((3, 3))), side / 45)
    return skin
