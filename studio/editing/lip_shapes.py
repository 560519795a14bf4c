"""Fitting a decoded move of the lips to one photo's mouth."""

import numpy as np

from studio.editing.mouth import mouth_gap
from studio.editing.shutting import JAW_SWING
from studio.editing.teeth import LOWER_LIP, UPPER_LIP
from studio.faces.masks import smoothstep
from studio.faces.shape import eye_span
from studio.faces.shape_model import shape_model

_UPTURN, _MOST_LIFT = 0.025, 0.05  # in eye spans: how far a smile's corners lie above its middle
_PLAINLY_OPEN = 0.08  # the gap between the lips, in eye spans
# The share of a decoded opening that a photo takes. Without a smile, all of it looks like a snarl.
_OPENING, _SMILES_OPENING = 0.75, 1.15
_BROAD_SMILE = 0.115  # a little under the usual gap in CelebA's smiles. With less, the teeth look clenched.
_SKULL = np.r_[0, 1, 15, 16, 27:31, 33, 36, 39, 42, 45]  # landmarks that no expression moves
_EXPRESSED = (0.5, 0.04)  # a plain change of the smile, and of the opening
_THIN = (0.1, 0.18)  # the heights of both lips together
_NARROWEST = 0.55  # of mouths at rest
_SAG, _SAG_PER_DEGREE = 0.004, 0.003  # of the line between lips at rest, as the head is lowered
_MOST_SAG = 0.085  # in eye spans. Corners that came down further would drag the cheeks along.
_HOOK = 0.008  # in eye spans
_CLOSED = 0.015  # the gap that landmarks give to closed lips
_MOUTH_AND_JAW = np.r_[48:68, :17]
# The corners of the mouth drop half as far.
_DROPS = np.r_[[0.5, 0.8, 1, 1, 1, 0.8] * 2, [0.5, 1, 1, 1] * 2, JAW_SWING]


def without_a_nod(move: np.ndarray, before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """An upright `move` of the landmarks, in which the mouth does not tilt the head.

    In photos, open mouths go with raised heads. An edit that followed that would turn the nose up.
    `before` and `after` are the typical landmarks for the two codes s.
    """
    still, tilted = shape_model().pose.mean_face(np.array([(0, 0), (0, 0.1)]))[..., 1]
    ways = np.column_stack([np.ones(len(move)), tilted - still])
    nod = ways @ np.linalg.lstsq(ways[_SKULL], move[_SKULL, 1])[0]
    # Any other attribute may be meant to tilt it.
    change = np.ptp(shape_model().split(np.stack([before, after])).expression, axis=0)
    return move - np.outer(nod, (0, 1)) * smoothstep((change / _EXPRESSED).max(), 0.4, 1)


def past_a_frown(own: np.ndarray, target: np.ndarray) -> np.ndarray:
    """`target`, whose new smile turns up. The decoded one is alike for all, and makes a frown a snarl."""
    before, after = shape_model().split(np.stack([own, target])).expression[:, 0]
    points = target @ (1, 1j)
    across = points[45] - points[36]
    lips = (points[48:] - points[62]) / across
    lacking = np.clip(_UPTURN + lips[[0, 6, 12, 16]].imag.mean(), 0, _MOST_LIFT)
    out = lips.real / (np.where(lips.real < 0, abs(lips[0].real), abs(lips[6].real)) + 0.01)
    points[48:] -= (
        1j * across * lacking * smoothstep(after - before, 0.4, 0.75) * (np.abs(out).clip(max=1) ** 3 - 0.3)
    )
    return np.column_stack([points.real, points.imag])


def parted_naturally(own: np.ndarray, target: np.ndarray, bared: float = 0) -> np.ndarray:
    """`target`, with its lips parted less than the decoder parts them, or more if the teeth are `bared`."""
    across, parted = target[45] - target[36], max(0, mouth_gap(target) - max(0, mouth_gap(own)))
    kept = parted * smoothstep(np.array(parted), 0.02, 0.08)  # A smile alone would leave a slit.
    gap = mouth_gap(own)
    # The model may read an open mouth as closed. All of the move would make it gape, or stretch its teeth.
    least = max(0, _OPENING * kept - 0.8 * max(0, gap - _CLOSED))
    # Thin lips bare less. Drawn as far back, they would vanish.
    lips = np.linalg.norm(own[[51, 57]] - own[[62, 66]], axis=1).sum() / eye_span(own)
    wanted = _BROAD_SMILE * np.interp(lips, _THIN, (0.78, 1))
    broad = np.clip(wanted - max(0, gap), least, _SMILES_OPENING * kept)
    kept = np.interp(bared, (0, 1), (least, broad))
    # Lips that are just parted are read as half open, and would then open too little to be seen.
    ajar = smoothstep(np.array(gap), 0.02, 0.03) * smoothstep(np.array(parted), 0.018, 0.03)
    kept = max(kept, ajar * (_PLAINLY_OPEN - gap))
    back, target = (parted - kept) * np.array([across[1], -across[0]]), target.copy()
    target[[55, 56, 57, 58, 59, 65, 66, 67]] += back * np.array([0.6, 1, 1, 1, 0.6, 1, 1, 1])[:, None]
    target[:17] += 0.4 * np.outer(JAW_SWING, back) * (parted > kept)
    return target


def with_a_dropped_jaw(own: np.ndarray, target: np.ndarray, bared: float = 0) -> np.ndarray:
    """`target`, whose lips part mostly downwards. Without a smile, a lifted upper lip is a snarl."""
    across = target[45] - target[36]
    down = np.array([-across[1], across[0]])
    lift = (own - target)[UPPER_LIP[1:-1]].mean(axis=0) @ down / (down @ down)
    # Another d may move the lip too, so only what comes with an opening counts.
    lift = np.clip(0.8 * lift, 0, 0.4 * max(0, mouth_gap(target) - max(0, mouth_gap(own))))
    lift *= 1 - bared  # A real smile does lift it.
    dropped = target.copy()
    dropped[_MOUTH_AND_JAW] += np.outer(_DROPS, down) * lift
    return dropped


def opening(own: np.ndarray, landmarks: np.ndarray, own_teeth: float) -> np.ndarray:
    """The new `landmarks`, with their inner lips where the edge of a drawn mouth should lie."""
    points = landmarks @ (1, 1j)
    left, right = points[[60, 64]]
    # The three points of the lower lip crowd its middle, so a smile through them would be a V.
    inner = (points[LOWER_LIP[1:-1]] - left) / (right - left + 1e-6)
    depths = 0.95 * np.maximum(inner.imag, 0.8 * inner.imag[1])
    places = inner.real + (np.array([0, inner.real[1], 1]) - inner.real) * 0.22
    share = smoothstep(np.array(mouth_gap(landmarks)), 0.03, 0.07)
    smile = smoothstep(shape_model().split(landmarks[None]).expression[0, 0], 0, 0.7)
    points[LOWER_LIP[1:-1]] += share * (0.3 + 0.7 * smile) * (places + 1j * depths - inner) * (right - left)
    # A gap that the photo has may reach past its landmarks, and its teeth would stay as a second row.
    share *= (0.12 + 0.23 * own_teeth) * smoothstep(np.array(mouth_gap(own)), 0.01, 0.03)
    points[61:64] += share * (points[50:53] - points[61:64])
    return np.column_stack([points.real, points.imag])


def with_lips_of(closed: np.ndarray, target: np.ndarray, unsmiled: float) -> np.ndarray:
    """`target`, whose lips are only as far apart as those that have been `closed`."""
    points, own = target @ (1, 1j), closed @ (1, 1j)
    across = points[45] - points[36]
    new, old = (points[48:] - points[48]) / across, (own[48:] - own[48]) / (own[45] - own[36])
    # The corners lead. Between them, the lips keep the shape that closing gave them, and only bend.
    along = old.real / old[6].real
    arch, heights = 4 * along * (1 - along), old.imag - along * old[6].imag
    sag = (0.6 * heights[14] + 0.4 * heights[18]) / max(arch[14], 0.5)
    _, pose, expression = shape_model().split(target[None])
    least = np.interp(expression[0, 0], (0, 0.8), (0, 0.045))
    # Over teeth that still show, lips that turn down are a snarl.
    ajar = smoothstep(np.array(mouth_gap(closed)), 0.015, 0.04)
    at_rest = _SAG + _SAG_PER_DEGREE * np.clip(pose[0, 1], -6, 10) + 0.008 * ajar
    wanted = np.interp(unsmiled, (0, 1), (np.clip(sag, least, 0.07), max(at_rest, sag - _MOST_SAG)))
    heights += along * new[6].imag + (wanted - sag) * arch
    # A smile hooks the very corners up, and that alone would leave a smirk.
    heights += unsmiled * (1 - 0.7 * ajar) * _HOOK * (1 - arch.clip(0)) ** 2
    # Another d may narrow the mouth too, and both together would purse it.
    wider = max(0, min(_NARROWEST, 0.8 * old[6].real) - new[6].real)
    points[48:] = points[48] + across * (new.real + (along - 0.5) * wider + 1j * heights)
    return np.column_stack([points.real, points.imag])
