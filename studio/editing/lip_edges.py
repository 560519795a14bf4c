"""Just where the lips end and the open mouth begins. The landmarks say that only roughly."""

import cv2
import numpy as np
from scipy.interpolate import PchipInterpolator
from scipy.ndimage import gaussian_filter

from studio.editing.colours import lab
from studio.editing.teeth import LOWER_LIP, UPPER_LIP

# Lengths are in eye spans.
COLUMNS = np.linspace(-0.7, 0.7, 141)
_STEP = 0.002
_OFFSETS = np.arange(-0.04, 0.07, _STEP)  # from a rough edge into its lip
_LEEWAY = np.where(_OFFSETS < 0, 0.016, 0.026)  # A sliver of tooth shows more than a thinner lip.
_MARGIN = 0.004


def mouth_frame(landmarks: np.ndarray) -> tuple[complex, complex]:
    """Its origin in the photo, and its unit across."""
    points = landmarks @ (1, 1j)
    return points[[60, 64]].mean(), points[45] - points[36]


def inner_edges(image: np.ndarray, landmarks: np.ndarray) -> list[np.ndarray]:
    """The height of the upper lip's inner edge, and of the lower lip's, in each of `COLUMNS`."""
    origin, across = mouth_frame(landmarks)
    local = (landmarks @ (1, 1j) - origin) / across
    left, right = local[[48, 54]]
    along = ((COLUMNS - left.real) / (right.real - left.real)).clip(0, 1)
    chord, arch = left.imag + along * (right.imag - left.imag), np.sin(np.pi * along).clip(0)
    edges = []
    for lip, outer, side in ((UPPER_LIP, 51, -1), (LOWER_LIP, 57, 1)):
        inner = local[lip[1:-1]]
        xs = np.maximum.accumulate([left.real, *inner.real, right.real]) + 1e-4 * np.arange(5)
        edge = PchipInterpolator(xs, [left.imag, *inner.imag, right.imag])(COLUMNS.clip(xs[0], xs[-1]))
        if side > 0:  # The lower lip's landmarks crowd its middle, and a smile is rounder than they say.
            edge = np.maximum(edge, chord + (edge - chord).max() * arch)
        places = (COLUMNS + 1j * (edge + side * _OFFSETS[:, None])) * across + origin
        where = np.dstack([places.real, places.imag]).astype(np.float32)
        strip = cv2.remap(image, where, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        offset = _offset(lab(strip), abs(local[outer] - inner[1]), arch) + _MARGIN
        # A lip's edge is one smooth curve, whatever gloss or gap lies beside it.
        terms = arch[:, None] ** 0.8 * np.vander(along - 0.5, 4)
        edges.append(chord + terms @ np.linalg.lstsq(terms, edge + side * offset - chord)[0])
    return edges


def _offset(strip: np.ndarray, thickness: float, arch: np.ndarray) -> np.ndarray:
    """For each column, where the colour of teeth or of the dark gives way to the lip's."""
    flesh = np.median(
        strip[np.abs(_OFFSETS - np.clip(0.6 * thickness, 0.035, 0.05)) < 0.01][:, arch > 0.6], axis=(0, 1)
    )
    unlike = np.linalg.norm((strip - flesh) * (0.7, 1.5, 1), axis=2).clip(max=28)
    fall = -gaussian_filter(unlike, (0.005 / _STEP, 4), order=(1, 0))
    weights = (fall.clip(0) + 0.05) ** 4 * np.exp(-0.5 * np.square(_OFFSETS / _LEEWAY))[:, None]
    return _OFFSETS @ weights / weights.sum(axis=0)
