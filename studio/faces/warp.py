"""Warping a photo from one set of landmarks to another, without folds. Points are `(x, y)`.

Warps map backwards: each pixel of the output has an offset to the place in the input that it shows.
"""

from typing import NamedTuple

import cv2
import numpy as np

from studio.faces.masks import smoothstep
from studio.faces.resample import Window, prefiltered
from studio.faces.shape import fit_similarity, invert, spread, transform
from studio.faces.spline import ThinPlateSpline, backward_spline, offset_field, sample

# In units of the face's radius: the warp starts to fade at the first, and is zero from the second on.
_FADE_FROM, REACH = 1.3, 1.7
RING = np.array([(np.cos(angle), np.sin(angle)) for angle in np.arange(16) * np.pi / 8])

# A spline's strain is how much it shortens distances in the direction where it does so most. At 1 it folds.
_ONE_SPLINE_STRAIN, _STEP_STRAIN = 0.85, 0.5
_MAX_STEPS = 10  # Landmarks that must pass through each other never arrive, so they stop where they meet.
_NEIGHBOURS, _MAX_SMOOTHINGS = 6, 100
_EDGE_FADE = 0.3  # in spreads


class _Step(NamedTuple):
    spline: ThinPlateSpline
    share: float  # of the spline's offsets


class FaceWarp:
    """Carries the `(K, 2)` landmarks `source` to `target`, and fades to nothing around the face.

    It is one thin-plate spline where that does not fold. Otherwise it is a chain of splines, each of which
    takes the landmarks as far as it can without folding; a chain of such maps cannot fold either.
    """

    def __init__(self, source: np.ndarray, target: np.ndarray) -> None:
        self.target, self.centre = target, source.mean(axis=0)
        self.radius = float(np.linalg.norm(np.vstack([source, target]) - self.centre, axis=1).max())
        self.reach = REACH * self.radius
        self.steps = self._plan(source, target) if np.abs(source - target).max() >= 1e-6 else []

    def window(self, image: np.ndarray) -> Window:
        """The part of `image` outside which nothing moves."""
        return Window.around(self.centre - self.reach, self.centre + self.reach, image)

    def offsets(self, window: Window) -> np.ndarray:
        """`(height, width, 2)` `float32`: from each pixel in `window` to the place that it shows."""
        if not self.steps or not (window.width and window.height):
            return np.zeros((window.height, window.width, 2), np.float32)
        if len(self.steps) > 1:
            return self._chained_offsets(window)
        offsets = offset_field(self.steps[0].spline, *window)
        return offsets * cv2.merge([self._fade(window.xs, window.ys[:, None])] * 2)

    def apply(self, image: np.ndarray, interpolation: int = cv2.INTER_LINEAR) -> np.ndarray:
        """A warped copy of the whole of `image`, which may have any type and up to four channels."""
        result, window = image.copy(), self.window(image)
        if self.steps:
            result[window.slices] = sample(
                image, self.offsets(window), window.left, window.top, interpolation
            )
        return result

    def _plan(self, source: np.ndarray, target: np.ndarray) -> list[_Step]:
        ring = self.centre + self.reach * RING
        steps: list[_Step] = []
        for _ in range(_MAX_STEPS):
            spline = backward_spline(np.vstack([source, ring]), np.vstack([target, ring]))
            strain = self._strain(spline, target)
            if strain <= (_STEP_STRAIN if steps else _ONE_SPLINE_STRAIN):
                return [*steps, _Step(spline, 1.0)]
            steps.append(_Step(spline, _STEP_STRAIN / strain))
            target = self._advance(target, steps[-1])
        return steps

    def _strain(self, spline: ThinPlateSpline, knots: np.ndarray) -> float:
        """The worst strain: at the knots, between near ones, and on circles out to where the warp ends."""
        nearest = np.linalg.norm(knots[:, None] - knots, axis=2).argsort(axis=1)[:, : _NEIGHBOURS + 1]
        between = (knots[:, None] + knots[nearest]) / 2
        circles = self.centre + self.radius * np.linspace(0.2, 1.6, 8)[:, None, None] * RING
        probes = np.vstack([between.reshape(-1, 2), circles.reshape(-1, 2)])
        nudge = self.radius / 200
        nudged = probes + nudge * np.array([(1, 0), (-1, 0), (0, 1), (0, -1)])[:, None]
        right, left, down, up = self._faded(spline, nudged.reshape(-1, 2)).reshape(4, -1, 2) / (2 * nudge)
        (xx, yx), (xy, yy) = (right - left).T, (down - up).T
        # This is minus the smaller eigenvalue of the symmetric part of the offsets' Jacobian.
        return float(np.max(np.hypot(xx - yy, xy + yx) - xx - yy) / 2)

    def _advance(self, points: np.ndarray, step: _Step) -> np.ndarray:
        return points + step.share * self._faded(step.spline, points)

    def _faded(self, spline: ThinPlateSpline, points: np.ndarray) -> np.ndarray:
        return spline.at_many(points) * self._fade(*points.T)[:, None]

    def _fade(self, xs: np.ndarray, ys: np.ndarray) -> np.ndarray:
        """The ring pins the picture only at its points; this pins it everywhere from the ring outwards."""
        across, down = (
            np.square(v - c, dtype=np.float32) for v, c in zip((xs, ys), self.centre, strict=True)
        )
        return smoothstep(self.reach - np.sqrt(across + down), 0, self.reach - _FADE_FROM * self.radius)

    def _chained_offsets(self, window: Window) -> np.ndarray:
        """The steps are followed from the nodes of a grid, and the pixels between them are interpolated."""
        spacing = float(np.clip(spread(self.target) / 42, 1, 4))
        (xs, across), (ys, down) = (
            _grid_lines(pixels, self.target[:, axis], spacing)
            for axis, pixels in enumerate((window.xs, window.ys))
        )
        nodes = places = np.stack(np.meshgrid(xs, ys), axis=2).reshape(-1, 2)
        for step in self.steps:
            places = self._advance(places, step)
        grid = len(ys), len(xs), 2
        coarse = _unfolded(nodes.reshape(grid), (places - nodes).astype(np.float32).reshape(grid))
        within_reach = self._fade(window.xs, window.ys[:, None]) > 0
        return cv2.merge([down @ channel @ across.T * within_reach for channel in cv2.split(coarse)])


def _grid_lines(pixels: np.ndarray, landmarks: np.ndarray, spacing: float) -> tuple[np.ndarray, np.ndarray]:
    """Along one axis: lines that lie closest across the landmarks, and the matrix that interpolates them."""
    low, high = landmarks.min() - 3 * spacing, landmarks.max() + 3 * spacing
    coarse = np.arange(pixels[0], pixels[-1], 4 * spacing)
    lines = np.concatenate(
        [coarse[coarse < low - spacing], np.arange(low, high, spacing), coarse[coarse > high]]
    )
    lines = np.concatenate(
        [[pixels[0] - 1], lines[(lines >= pixels[0]) & (lines <= pixels[-1])], [pixels[-1] + 1]]
    )
    position = np.interp(pixels, lines, np.arange(len(lines))).astype(np.float32)
    return lines, (1 - np.abs(position[:, None] - np.arange(len(lines), dtype=np.float32))).clip(min=0)


def _unfolded(nodes: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """A grid's offsets, smoothed around any cell that they turn over.

    The chain does not fold, but where it bends within one cell, straight lines between the nodes can.
    """
    for _ in range(_MAX_SMOOTHINGS):
        places = (nodes + offsets) @ (1, 1j)
        across, down = np.diff(places, axis=1), np.diff(places, axis=0)
        corners = [
            (a.conj() * d).imag for a in (across[:-1], across[1:]) for d in (down[:, :-1], down[:, 1:])
        ]
        folded = np.pad(np.min(corners, axis=0) <= 0, (0, 1))
        if not folded.any():
            break
        around = cv2.dilate(folded.view(np.uint8), np.ones((4, 4), np.uint8)).view(bool)
        offsets[around] = cv2.blur(offsets, (3, 3))[around]
    return offsets


def warp_into(
    image: np.ndarray, landmarks: np.ndarray, target: np.ndarray, window: Window
) -> tuple[np.ndarray, np.ndarray]:
    """A photo moved, turned, scaled and bent onto `target`, which lies in another photo's frame.

    Returns the pixels of `window` in that frame, and a mask that fades from 1 to 0 at the photo's edges.
    Beyond those, the edges repeat.
    """
    matrix = fit_similarity(landmarks, target)
    offsets = FaceWarp(transform(landmarks, matrix), target).offsets(window)
    x, y = (
        offsets[..., 0] + window.xs.astype(np.float32),
        offsets[..., 1] + window.ys[:, None].astype(np.float32),
    )
    (height, width), fade = image.shape[:2], _EDGE_FADE * spread(landmarks)
    across, down = _transformed(x, y, invert(matrix))
    inside = np.minimum(np.minimum(across, width - 1 - across), np.minimum(down, height - 1 - down)) + 0.5
    smaller, matrix = prefiltered(image, matrix, window.corners(margin=spread(target)))
    if smaller is not image:
        across, down = _transformed(x, y, invert(matrix))
    return cv2.remap(smaller, across, down, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE), smoothstep(
        inside, 0, fade
    )


def _transformed(x: np.ndarray, y: np.ndarray, matrix: np.ndarray) -> list[np.ndarray]:
    return [cv2.addWeighted(x, per_x, y, per_y, shift) for per_x, per_y, shift in matrix.tolist()]
