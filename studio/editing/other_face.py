"""How much of another person's shape and complexion a photo can take, and still look like a photo."""

import math

import numpy as np

from studio.editing.colours import LUMINANCE, kept_like_skin, log_gain, with_gain
from studio.faces.masks import smoothstep
from studio.faces.shape import fitted_onto, spread
from studio.faces.target import Stretch, within_stretch

_USUAL_MOVE = 0.115  # of the landmarks, from one person to another: their root mean square, in spreads
_MOST_SKIN_GAIN, _MOST_PALLOR = 0.2, 0.08  # in log units
_NOT_ASHEN = 4.0  # levels of softening for the skin's colour; more would turn dark skin grey as it lightens
_UNNOTICED = Stretch(0.72, 1.36)  # Further, a squint or a frown that has got into d shows as one.
_BROWS, _EYES = (slice(17, 22), slice(22, 27)), (slice(36, 42), slice(42, 48))


def with_complexion(
    pixels: np.ndarray, skin: np.ndarray, bare: np.ndarray, before: np.ndarray, after: np.ndarray
) -> np.ndarray:
    """`pixels`, with their `skin` changed by the part of a change in its colour that is safe."""
    if np.abs(gain := log_gain(before, after, _NOT_ASHEN)).max() <= 1e-3:
        return pixels
    # A dim light passes for dark skin, and must stay dim.
    held = _MOST_SKIN_GAIN * np.tanh((level := gain.mean()) / _MOST_SKIN_GAIN)
    # Fair skin is bluer than dark skin, whose shine would turn blue with all of that tint.
    tint = (gain - level) * (1 - 0.6 * smoothstep(level, 0, 0.15))
    # The skin of a grey photo is no complexion.
    paler = max(float(tint[2] - tint[0]), 1e-6)
    gain = held + tint * _MOST_PALLOR * math.tanh(paler / _MOST_PALLOR) / paler
    if level < 0:  # A shine is the lamp's. Darkened with the skin, it would be a flat, grey patch.
        skin = skin * (1 - 0.8 * smoothstep(pixels @ LUMINANCE, 170, 250))
    else:  # The skin's mask runs onto a bright wall, which would get a halo.
        grey = pixels @ LUMINANCE
        skin = skin * smoothstep(grey - np.average(grey, weights=bare + 1e-9).astype(np.float32), 110, 60)
    changed = with_gain(pixels, skin[..., None] * gain, _NOT_ASHEN)
    return kept_like_skin(pixels, changed, bare) if level < 0 else changed


def fitted_move(move: np.ndarray, own: np.ndarray) -> np.ndarray:
    """Another person's features must fit the photo's skull and ears, which the decoder does not move."""
    move = move * np.append(1 - 0.5 * np.abs(np.linspace(-1, 1, 17)), np.ones(len(move) - 17))[:, None]
    size = np.sqrt(np.square(move).sum(axis=1).mean()) / spread(own) / _USUAL_MOVE
    goal = own + move / (1 + size**4) ** 0.25
    # A brow's landmarks are rough, so moving each on its own would put a kink in it.
    for brow in _BROWS:
        goal[brow] += 0.7 * (fitted_onto(own[brow], goal[brow]) - goal[brow])
    # How far the eyes are open is mostly the moment's, and the photo's gaze must survive.
    for eye in _EYES:
        goal[eye] += 0.6 * (fitted_onto(own[eye], goal[eye]) - goal[eye])
    return within_stretch(own, goal, _UNNOTICED) - own
