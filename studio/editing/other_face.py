"""How much of another person's shape and complexion a photo can take, and still look like a photo."""

import math
from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d

from studio.editing.colours import LUMINANCE, kept_like_skin, log_gain, with_gain
from studio.editing.proportions import within_real_proportions
from studio.faces.masks import smoothstep
from studio.faces.shape import eye_span, spread
from studio.faces.shape_model import shape_model
from studio.faces.target import Stretch, within_stretch

_USUAL_MOVE = 0.115  # of the landmarks, from one person to another: their root mean square, in spreads
_MOST_SKIN_GAIN, _MOST_PALLOR = 0.2, 0.08  # in log units
_NOT_ASHEN = 4.0  # levels of softening for the skin's colour; more would turn dark skin grey as it lightens
_UNNOTICED = Stretch(0.7, 1.4)  # Further, a squint or a frown that has got into d shows as one.
# The hair, the neck and the skin stay the photo's, so the features must say more than the decoded ones.
_BOLDER, _BOLDER_JAW = (1.3, 2.4), np.array([1.5, 1.1])
_PLAIN = 10.0  # the length of a change of own components that plainly makes another face
_USUAL_RELIABILITY = 0.4
_COSINES = (0.4, 0.12)  # between two d's: above the first they are one person's, and below the second two's
_MOST_RAISED, _PAST_TEMPLES = 0.08, 0.025  # moves of the brows, in eye spans
_BROW = 0.11  # from its landmarks down to its lower edge, in eye spans
_JAW, _UNDER_GLASSES = slice(17), np.r_[17:29, 36:48]
# The brows, the nose and the eyes: how much wider and taller each grows in one piece, and the rest's share.
# How far the eyes are open is mostly the moment's, and the photo's gaze must survive.
_FEATURES = (
    (slice(17, 22), (0.14, 0.12), 0.6),
    (slice(22, 27), (0.14, 0.12), 0.6),
    (slice(27, 36), (0.2, 0.17), 0.7),
    (slice(36, 42), (0.12, 0.17), 0.8),
    (slice(42, 48), (0.12, 0.17), 0.8),
)


class Otherness(NamedTuple):
    """Of a new d. Both are from 0 to 1."""

    share: float  # how far the face becomes someone else's
    stranger: float  # how surely d is not just that of another photo of the same person

    @classmethod
    def between(cls, own: np.ndarray, d: np.ndarray) -> "Otherness":
        own, d, norm = np.ravel(own), np.ravel(d), np.linalg.norm
        cosine = own @ d / (norm(own) * norm(d) + 1e-9)
        return cls(min(1.0, float(norm(d - own) / norm(own))), float(smoothstep(cosine, *_COSINES)))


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
    # The skin of a grey photo is no complexion. Real skin that is greyer is lighter too.
    paler, most = max(float(tint[2] - tint[0]), 1e-6), float(np.interp(level, (0, 0.1), (0.01, _MOST_PALLOR)))
    gain = held + tint * most * math.tanh(paler / most) / paler
    if level < 0:  # A shine is the lamp's. Darkened with the skin, it would be a flat, grey patch.
        skin = skin * (1 - 0.8 * smoothstep(pixels @ LUMINANCE, 170, 250))
    else:  # The skin's mask runs onto a bright wall, which would get a halo.
        grey = pixels @ LUMINANCE
        skin = skin * smoothstep(grey - np.average(grey, weights=bare + 1e-9).astype(np.float32), 110, 60)
    changed = with_gain(pixels, skin[..., None] * gain, _NOT_ASHEN)
    return kept_like_skin(pixels, changed, bare) if level < 0 else changed


def bolder_move(change: np.ndarray, own: np.ndarray, stranger: float, turned: float) -> np.ndarray:
    """A `change` of the shape model's own components, as a move of the landmarks `own` that shows."""
    model = shape_model()
    # What varies between photos of one person would show as a grimace.
    change = change * np.sqrt(model.reliability / _USUAL_RELIABILITY)
    bolder = np.clip(_PLAIN / (np.linalg.norm(change) + 1e-9), *_BOLDER)
    # On a turned head, the shape makes up for the shading that is held back.
    change *= (_BOLDER[0] + stranger * (bolder - _BOLDER[0])) * (1 + 0.2 * turned)
    return model.own_move(own[None], within_real_proportions(change, model.own_components(own[None])[0]))[0]


def fitted_move(move: np.ndarray, own: np.ndarray, glasses: bool = False) -> np.ndarray:
    """Another person's features must fit the photo's skull and ears, which the decoder does not move."""
    size = np.sqrt(np.square(move).sum(axis=1).mean()) / spread(own) / _USUAL_MOVE
    across = (own[45] - own[36]) / eye_span(own)
    upright = np.array([across, (-across[1], across[0])]).T
    points, move = own @ upright, move @ upright / (1 + size**4) ** 0.25
    # A feature mostly grows and shifts in one piece. Bent or slanted, it would scowl, or look like rubber.
    for feature, most, bent in _FEATURES:
        offsets, shift = points[feature] - points[feature].mean(axis=0), move[feature].mean(axis=0)
        growth = (offsets * move[feature]).sum(axis=0) / (np.square(offsets).sum(axis=0) + 1e-9)
        whole = shift + offsets * most * np.tanh(growth / most)
        move[feature] = whole + bent * (move[feature] - whole)
    # A brow's landmarks are rough, so moving each on its own would put a kink in it.
    for brow, *_ in _FEATURES[:2]:
        move[brow] = gaussian_filter1d(move[brow], 0.8, axis=0, mode="nearest")
    # How far a donor raises the brows is mostly the moment's.
    raised, limit = move[17:27, 1].mean() - move[36:48, 1].mean(), _MOST_RAISED * eye_span(own)
    move[17:27, 1] += limit * np.tanh(raised / limit) - raised
    for brow, eye in ((slice(17, 22), slice(36, 42)), (slice(22, 27), slice(42, 48))):
        # A low brow has no lid under it to take the stretch, and would itself be smeared.
        lid = points[eye, 1].min() - points[brow, 1][1:4].mean() - _BROW * eye_span(own)
        limit, lift = max(0.5 * lid, 0.02 * eye_span(own)), (move[eye, 1].mean() - move[brow, 1]).clip(0)
        move[brow, 1] += lift - limit * np.tanh(lift / limit)
    # Brows that grow out past the temples would push the skull out with them.
    past = max(0, (move[26, 0] - move[17, 0] - move[16, 0] + move[0, 0]) / 2 - _PAST_TEMPLES * eye_span(own))
    move[17:27, 0] -= past * np.linspace(-1, 1, 10)
    # A mouth that turns down is the donor's pout.
    outwards = np.square(points[48:, 0] - points[48:, 0].mean())
    outwards -= outwards.mean()
    move[48:, 1] -= 0.8 * max(0, move[48:, 1] @ outwards / (outwards @ outwards + 1e-9)) * outwards
    if glasses:  # They would bend with the eyes, the brows and the bridge of the nose.
        move[_UNDER_GLASSES] += 0.75 * (move[36:48].mean(axis=0) - move[_UNDER_GLASSES])
    off_the_ears = 1 - 0.5 * np.abs(np.linspace(-1, 1, 17))[:, None]
    move[_JAW] = _BOLDER_JAW * off_the_ears * gaussian_filter1d(move[_JAW], 1.5, axis=0)
    return within_stretch(own, own + move @ upright.T, _UNNOTICED) - own
