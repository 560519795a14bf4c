"""Closing a photo's lips over its teeth. A warp could only squeeze those into a white line."""

from typing import NamedTuple

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter1d

from studio.editing.colours import LUMINANCE, redness
from studio.editing.focus import blur_of
from studio.editing.lip_edges import COLUMNS, inner_edges, mouth_frame
from studio.editing.mouth import mouth_gap
from studio.editing.shutting import Shutting
from studio.faces.masks import blurred, smoothstep
from studio.faces.resample import Window
from studio.faces.spline import sample

# Lengths are in eye spans.
UNMEANT_CLOSING, _WHOLE_CLOSING = 0.015, (0.04, 0.085)  # moves of the decoded lips
_DECODED_SHUT = 0.1  # the gap that the typical landmarks give to a code s with closed lips
_OPEN = (0.02, 0.04)  # The landmarks of closed lips leave a gap too.
_AJAR = 0.048  # the gap of an open mouth that does not smile
_TO_NOSE, _TO_CHIN = 0.27, 0.46
_BOW = 0.0035
# No real lips meet along a ruler, or are pressed together evenly.
_RIPPLE, _PRESSED = gaussian_filter1d(np.random.default_rng(0).normal(size=(2, len(COLUMNS))), 2.5)
_SEAM = 0.17  # how far the shading of the lips reaches from where they meet
_WIDEST_LINE = 0.022
_UNDER_LIP = 0.04  # Its shadow goes with it, and would be a stain if it were stretched.
_FULL = (0.075, 0.125)  # the upper lip and the lower one, at rest
_TAPERS = {-1: (0.72, 0.87), 1: (0.6, 0.74)}  # by side: what is left near a corner, and further in
_UPPER, _LOWER = [49, 50, 51, 52, 53, 61, 62, 63], [55, 56, 57, 58, 59, 65, 66, 67]
_FLESH = np.array([-0.3, 0.2, 0.15], np.float32)  # A shadow on the lips loses red last.


class _Lip(NamedTuple):
    """Each array has a value for each of `COLUMNS`."""

    side: int  # -1 for the upper lip
    edge: np.ndarray  # in the photo
    shift: np.ndarray  # of that edge, downwards
    thickness: np.ndarray  # afterwards
    gained: np.ndarray  # the share of that which is new
    reach: float

    def source(self, depths: np.ndarray, across: np.ndarray) -> np.ndarray:
        """How far down the photo has what now lies so deep in this lip, or in the skin beyond it."""
        shift, thickness, gained = (_at(across, each) for each in (self.shift, self.thickness, self.gained))
        gained *= depths.clip(0, thickness)
        return -(shift + self.side * gained) * smoothstep(
            depths - thickness, self.reach - thickness.max(), _UNDER_LIP * (self.side > 0) - 0.01
        )


def closed_share(own: np.ndarray, start: float, lowered: float, unsmiled: float) -> float:
    """How much of the gap between the lips goes, as the decoded gap falls from `start` to `lowered`.

    Bared teeth without a smile are a snarl, so the lips close some of the way as the smile goes.
    """
    gap, whole = mouth_gap(own), np.clip(0.9 * (start - _DECODED_SHUT), *_WHOLE_CLOSING)
    asked_for = np.interp(start - lowered, (UNMEANT_CLOSING, whole), (0, 1))
    with_smile = unsmiled * (1 - _AJAR / max(gap, _AJAR))
    return float(max(asked_for, with_smile) * smoothstep(np.array(gap), *_OPEN))


def close_lips(image: np.ndarray, landmarks: np.ndarray, share: float, unsmiled: float) -> np.ndarray:
    """In place. Returns the landmarks, with those of the lips where they now lie."""
    origin, unit = mouth_frame(landmarks)
    local = (landmarks @ (1, 1j) - origin) / unit
    along = ((COLUMNS - local[48].real) / (local[54].real - local[48].real)).clip(0, 1)
    of_upper = min(0.5, Shutting.of(landmarks, 1, unsmiled).drop / max(mouth_gap(landmarks), 0.01))
    lips = _lips(local, along, inner_edges(image, landmarks), share, unsmiled, of_upper)

    reach = np.array([-0.7 - 0.5j, 0.7 - 0.5j, -0.7 + 0.85j, 0.7 + 0.85j]) * unit + origin
    corners = np.column_stack([reach.real, reach.imag])
    window = Window.around(corners.min(axis=0), corners.max(axis=0), image)
    places = (window.xs + 1j * window.ys[:, None] - origin) / unit
    xs, ys, span = places.real.astype(np.float32), places.imag.astype(np.float32), abs(unit)
    depths = [lip.side * (ys - _at(xs, lip.edge + lip.shift)) for lip in lips]
    arch, photo = _at(xs, 4 * along * (1 - along)), image[window.slices].astype(np.float32)
    colourful = float(smoothstep(np.abs(redness(photo)).mean(), 0.005, 0.04))
    strength = smoothstep(np.array(share), 0, 0.7) * smoothstep(arch, 0, 0.25)

    # Teeth that still show lie in the shadow of the upper lip, and of the corners.
    light = (
        0.85 * (0.55 + 0.45 * smoothstep(-depths[0], 0, 0.022)) * (0.35 + 0.65 * smoothstep(arch, 0.4, 0.95))
    )
    result = _dimmed(photo, 1 + share * strength * (light - 1), 0.6 * colourful)
    soft = 0.003 + float(np.hypot(0.5, 0.7 * blur_of(image, landmarks))) / span
    for lip, depth in zip(lips[::-1], depths[::-1], strict=True):
        offsets = lip.source(depth, xs)[..., None] * (-unit.imag, unit.real)
        moved = sample(photo, offsets.astype(np.float32), interpolation=cv2.INTER_CUBIC)
        result += smoothstep(depth, -2 * soft, 0)[..., None] * (moved - result)
    upper = smoothstep(depths[0] / (_at(xs, lips[0].thickness) + 1e-3), 1.1, 0.55)
    x, y, width, height = cv2.boundingRect(((np.maximum(*depths) < _SEAM) & (arch > 0)).astype(np.uint8))
    if width:
        box = np.s_[y : y + height, x : x + width]
        near = [depth[box] for depth in depths]
        pressed = strength[box] * _at(xs[box], 1 + 0.7 * _PRESSED)
        result[box] = _with_a_seam(
            result[box], near, upper[box], arch[box], strength[box], pressed, span, soft, colourful
        )
    # The dark of the mouth outlasts the slide at the corners, and would be a blot of ink.
    corner = smoothstep(np.minimum(*(np.abs(places - local[at]) for at in (48, 54))) - soft, 0.07, 0.03)
    result += (
        (share * corner)[..., None] * 0.75 * (0.85 * blurred(result, max(1, 0.018 * span)) - result).clip(0)
    )
    image[window.slices] = result.round().clip(0, 255)

    for points, lip in zip((_UPPER, _LOWER), lips, strict=True):
        heights = lip.edge + lip.shift + lip.side * np.array([lip.thickness] * 5 + [0.002 + 0 * along] * 3)
        wanted = [np.interp(x, COLUMNS, each) for x, each in zip(local[points].real, heights, strict=True)]
        carried = local[points].imag + np.interp(local[points].real, COLUMNS, lip.shift)
        local[points] = local[points].real + 1j * (carried + share * (wanted - carried))
    moved_points = local * unit + origin
    return np.column_stack([moved_points.real, moved_points.imag])


def _lips(
    local: np.ndarray,
    along: np.ndarray,
    edges: list[np.ndarray],
    share: float,
    unsmiled: float,
    of_upper: float,
) -> list[_Lip]:
    """They meet in an even curve. A smile has stretched them thin, so they fill out again."""
    arch, chord = 4 * along * (1 - along), local[48].imag + along * (local[54].imag - local[48].imag)
    middle = edges[0] + of_upper * (edges[1] - edges[0])
    seam = chord + arch * ((middle - chord) @ arch) / (arch @ arch)
    # The middle of the upper lip hangs a little, and the lower one rises on both sides of it.
    aside = np.interp(COLUMNS, np.sort(local[[48, 51, 54]].real), (-1, 0, 1))
    seam += _BOW * np.cos(2.5 * np.pi * aside) * (1 - aside**2)
    seam += 0.0027 * _RIPPLE * arch**0.5
    lips = []
    for side, edge, outer, full, reach in zip(
        (-1, 1), edges, (local[50:53], local[56:59]), _FULL, (_TO_NOSE, _TO_CHIN), strict=True
    ):
        own = float(np.clip(side * (outer.imag - np.interp(outer.real, COLUMNS, edge)).mean(), 0.025, 0.16))
        fuller = 1 + (0.6 + 0.4 * unsmiled) * (np.clip(full / own, 1.1 if side > 0 else 1, 1.7) - 1)
        # Stretched lips are bands of one width. At rest, they taper to the corners.
        taper = np.interp(arch, (0, 0.1, 0.45, 0.9), (1 / fuller, *_TAPERS[side], 1))
        fuller = 1 + share * (fuller * taper - 1)
        thickness = own * arch**0.4 * fuller
        shift = share * (seam - edge)
        # The further a lip slides, the more skin must give, or that would be drawn out into streaks.
        lips.append(
            _Lip(side, edge, shift, thickness, 1 - 1 / fuller, reach + 0.9 * (side > 0) * np.abs(shift).max())
        )
    return lips


def _at(xs: np.ndarray, values: np.ndarray) -> np.ndarray:
    return np.interp(xs, COLUMNS, values).astype(np.float32)


def _dimmed(pixels: np.ndarray, light: np.ndarray, colourful: float) -> np.ndarray:
    return pixels * light[..., None].astype(np.float32) ** (1 + colourful * _FLESH)


def _with_a_seam(
    pixels: np.ndarray,
    depths: list[np.ndarray],
    upper: np.ndarray,
    arch: np.ndarray,
    strength: np.ndarray,
    pressed: np.ndarray,
    span: float,
    soft: float,
    colourful: float,
) -> np.ndarray:
    """Each lip darkens as it rolls in. Slivers of tooth that came along with it take its colour."""
    (above, below), depth = depths, np.maximum(*depths)
    flesh = strength**4 * smoothstep(below, 0.01, 0.02) * smoothstep(below, 0.06, 0.04) + 1e-9
    colour = np.average(pixels, axis=(0, 1), weights=flesh).astype(np.float32) + 1
    level = pixels @ LUMINANCE / (colour @ LUMINANCE)
    paler = smoothstep(level, 1.05, 1.35) * smoothstep(
        redness(pixels) - redness(colour[None, None]), 0.02, -0.03
    )
    paler = np.maximum(paler, (1 - colourful) * smoothstep(level, 1.1, 1.4))
    sliver = (2 * blurred(paler, 0.004 * span)).clip(0, 1) * smoothstep(np.abs(depth - 0.012), 0.03, 0.018)
    # Near the corners, what is paler than the lips is skin, and painting it would blunt them.
    sliver *= smoothstep(depth - 0.05 * arch, 0.002, -0.008)
    pixels = pixels + (strength * sliver)[..., None] * (0.9 * colour - pixels)
    # The upper lip now faces down, and shows the red that the smile had rolled away.
    upper = upper * strength * smoothstep(above, -0.006, 0)
    pixels += 0.5 * upper[..., None] * (level.clip(max=1)[..., None] * colour - pixels)
    width, met = 0.002 + 1.3 * soft, smoothstep(above + below, -0.03, -0.01)
    roll = 0.17 * np.exp(-above.clip(0) / 0.03) * smoothstep(above, -width, 0)
    roll += 0.14 * np.exp(-below.clip(0) / 0.016) * smoothstep(below, -width, 0) * smoothstep(above, width, 0)
    thinned = min(1, _WIDEST_LINE / width)  # In a small or blurred photo, a thin line is faint, not wide.
    # The line takes the place of the ragged shadow that the teeth left there.
    beside = blurred(pixels, max(1, 0.018 * span))
    line = strength * np.exp(-np.square(above / (1.6 * width))) * (0.35 + 0.5 * met) * thinned
    pixels += line[..., None] * (np.minimum(beside, 0.5 * (beside + colour)) - pixels)
    line = np.exp(-np.square(above / width)) * (0.22 + 0.13 * met) * thinned
    return _dimmed(pixels, (1 - pressed * line) * (1 - strength * thinned * roll), colourful)
