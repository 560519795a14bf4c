"""The photo's own brows, made as thick and as dark as another person's."""

from dataclasses import dataclass

import cv2
import numpy as np

from studio.editing.brow_strip import ALONG, DOWN, MIDDLE, Brow, Strip, measured
from studio.faces.masks import smoothstep
from studio.faces.resample import Window
from studio.faces.spline import sample

_MOST = Brow(0.55, 0.6)  # changes, in log units
# In eye spans. Past these, a brow is a pencil line, or a shadow was measured with it.
_THIN, _THICK = 0.085, 0.11
_BOLDER = 1.5  # The decoder's blur adds the same to every thickness.
_FAINT = 0.05  # the darkness that noise alone gives


def aimed_brow(own: Brow, before: Brow, after: Brow) -> Brow:
    """The photo's `own`, changed as the decoded ones are."""
    thickness = own.thickness * (after.thickness / before.thickness) ** _BOLDER
    least, most = max(0.7 * own.thickness, min(own.thickness, _THIN)), max(own.thickness, _THICK)
    return Brow(
        float(np.clip(thickness, least, most)),
        own.darkness * (after.darkness + _FAINT) / (before.darkness + _FAINT),
    )


def with_brows(
    pixels: np.ndarray, landmarks: np.ndarray, aim: Brow, share: float, allowed: np.ndarray, hairs: np.ndarray
) -> np.ndarray:
    """`pixels`, whose brows have gone this `share` of the way to the `aim`. `hairs` are streaks of size 1."""
    now, result = measured(pixels, landmarks), pixels.copy()
    thicker, darker = np.exp(share * np.multiply(_MOST, np.tanh(np.log(np.divide(aim, now)) / _MOST)))
    for strip in Strip.both(landmarks):
        corners = strip.points(ALONG, DOWN[[0, -1], None]).reshape(-1, 2)
        window = Window.around(corners.min(axis=0), corners.max(axis=0), pixels)
        if min(window.width, window.height) < 4:
            continue
        brow = _OnPhoto.of(pixels, strip, window, now, allowed[window.slices])
        part = result[window.slices]
        logs = np.log(part.clip(0) + 25)
        change = brow.paler(logs) if darker < 1 else brow.darker(logs, hairs[window.slices])
        part[:] = np.exp(logs + np.float32(abs(darker - 1)) * change) - 25
        part[:] = sample(result, brow.offsets(thicker), window.left, window.top, cv2.INTER_CUBIC)
    return result


@dataclass(frozen=True)
class _OnPhoto:
    """One brow. Each array has a value for every pixel of a window."""

    strip: Strip
    size: Brow
    off: np.ndarray  # below the brow's middle, in eye spans
    free: np.ndarray  # from 0 to 1: away from the lashes, the hair and the window's edge
    skin: np.ndarray  # the log brightness of what lies under the brow
    depth: np.ndarray  # the brow's darkness, without single hairs
    tint: np.ndarray  # of the forehead, in log units
    evenness: float  # from 0 to 1: whether it runs all along, as a shadow or a furrow does not

    @classmethod
    def of(
        cls, pixels: np.ndarray, strip: Strip, window: Window, size: Brow, allowed: np.ndarray
    ) -> "_OnPhoto":
        dark = strip.darkness(logs := strip.logs(pixels))
        weights = dark**3 * np.exp(-((DOWN[:, None] / 0.09) ** 2)) * ((ALONG > 0) & (ALONG < 1)) + 1e-9
        middle = np.polyfit(ALONG, DOWN @ weights / weights.sum(axis=0), 2, w=weights.sum(axis=0) ** 0.25)
        along, down = strip.places(window.xs, window.ys[:, None])
        free = smoothstep(np.abs(along - 0.5), 0.72, 0.45) * smoothstep(down, DOWN[0], DOWN[0] + 0.06)
        free *= smoothstep(np.minimum(strip.room(along), DOWN[-1] - 0.01) - down, -0.01, 0.04) * allowed
        skin, depth = cv2.split(strip.read(np.dstack([logs.mean(axis=2) + dark, dark]), along, down))
        forehead, columns = logs[: len(DOWN) // 5, MIDDLE].mean(axis=(0, 1)), dark[:, MIDDLE].max(axis=0)
        evenness = float(smoothstep(np.quantile(columns, 0.25) / (columns.max() + _FAINT), 0.15, 0.4))
        off = down - np.polyval(middle, along.clip(0, 1))
        return cls(strip, size, off, free, skin, depth, forehead - forehead.mean(), evenness)

    def paler(self, logs: np.ndarray) -> np.ndarray:
        """The change of the window's `logs` that would take all of it away."""
        return self._matte * (self.skin[..., None] + self.tint - logs)

    def darker(self, logs: np.ndarray, hairs: np.ndarray) -> np.ndarray:
        """The change that would make it twice as dark. Without more hairs, it would look like crayon."""
        own = (self.skin - logs.mean(axis=2)).clip(-0.05, 0.5)
        return -self.evenness * self._matte * (own + 0.35 * self.depth * hairs)[..., None]

    def offsets(self, thicker: float) -> np.ndarray:
        shift = (
            self.free
            * self.off
            * (1 / thicker - 1)
            * np.exp(-((self.off / (0.9 * self.size.thickness)) ** 2))
        )
        return (shift[..., None] * np.linalg.inv(self.strip.upright)[:, 1]).astype(np.float32)

    @property
    def _matte(self) -> np.ndarray:
        near = np.exp(-((self.off / (0.7 * self.size.thickness)) ** 4))
        return (self.free * near * smoothstep(self.depth / self.size.darkness, 0, 0.4))[..., None]
