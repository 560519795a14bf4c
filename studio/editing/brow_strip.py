"""A brow, straightened into a strip, in which its thickness and darkness can be measured."""

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from studio.faces.shape import eye_span

_BROWS = ((slice(17, 22), [37, 38]), (slice(22, 27), [43, 44]))  # each with the top of its eye
ALONG = np.linspace(-0.25, 1.25, 32)  # a strip's columns, from 0 to 1 between the brow's landmarks
DOWN = np.linspace(-0.13, 0.19, 48)  # its rows, in eye spans below them
MIDDLE = (ALONG > 0.15) & (ALONG < 0.85)
_LASHES, _LEAST_ROOM = 0.035, 0.06  # in eye spans


class Brow(NamedTuple):
    thickness: float  # in eye spans
    darkness: float  # in log units


@dataclass(frozen=True)
class Strip:
    upright: np.ndarray  # from an image's pixels to eye spans, across and down
    start: float
    length: float
    curve: np.ndarray  # a polynomial of `ALONG`
    lid: float

    @classmethod
    def both(cls, landmarks: np.ndarray) -> list["Strip"]:
        # The eyes of a turned head seem nearer to each other.
        span = max(eye_span(landmarks), 0.78 * float(np.linalg.norm(landmarks[27] - landmarks[8])))
        across = (landmarks[45] - landmarks[36]) / eye_span(landmarks) / span
        upright = np.array([across, (-across[1], across[0])])
        points, strips = landmarks @ upright.T, []
        for brow, lid in _BROWS:
            (xs, ys), length = points[brow].T, np.ptp(points[brow, 0]) + 1e-3
            terms = np.vander((xs - xs.min()) / length, 3)
            # The landmarks arch more than the brow does.
            curve = np.linalg.lstsq(terms, 0.7 * ys + 0.3 * np.linspace(ys[:2].mean(), ys[3:].mean(), 5))[0]
            strips.append(cls(upright, xs.min(), length, curve, points[lid, 1].mean()))
        return strips

    def line(self, along: np.ndarray) -> np.ndarray:
        return np.polyval(self.curve, along.clip(-0.1, 1.1))

    def room(self, along: np.ndarray) -> np.ndarray:
        """Down to the lashes."""
        return np.maximum(self.lid - _LASHES - self.line(along), _LEAST_ROOM)

    def points(self, along: np.ndarray, down: np.ndarray) -> np.ndarray:
        places = np.broadcast_arrays(self.start + self.length * along, self.line(along) + down)
        return (np.dstack(places) @ np.linalg.inv(self.upright).T).astype(np.float32)

    def places(self, xs: np.ndarray, ys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The inverse of `points`."""
        across, down = (xs * row[0] + ys * row[1] for row in self.upright)
        return (along := (across - self.start) / self.length), down - self.line(along)

    @staticmethod
    def read(values: np.ndarray, along: np.ndarray, down: np.ndarray) -> np.ndarray:
        """A strip of `values`, at these `places`."""
        columns, rows = ((at - axis[0]) / (axis[1] - axis[0]) for at, axis in ((along, ALONG), (down, DOWN)))
        cells = np.dstack([columns, rows]).astype(np.float32)
        return cv2.remap(values, cells, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)

    def logs(self, image: np.ndarray) -> np.ndarray:
        """The strip, with the lid carried on down over the eye."""
        points = self.points(ALONG, np.minimum(DOWN[:, None], self.room(ALONG)))
        cut = cv2.remap(image, points, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        return cv2.GaussianBlur(np.log(cut.clip(0).astype(np.float32) + 25), (0, 0), 1.2)

    def darkness(self, logs: np.ndarray) -> np.ndarray:
        """How far each pixel lies below a string that is pulled tight over its column's brightness."""
        level, rows = logs.mean(axis=2), np.arange(len(DOWN))[:, None]
        last, string = np.searchsorted(DOWN, self.room(ALONG)), logs.mean(axis=2)
        for reach in (16, 8, 4, 2, 1) * 3:
            middle = (string[: -2 * reach] + string[2 * reach :]) / 2
            inner = string[reach:-reach]
            np.maximum(inner, middle, out=inner, where=rows[2 * reach :] <= last)
        return cv2.GaussianBlur(string - level, (0, 0), 1.0)


def measured(image: np.ndarray, landmarks: np.ndarray) -> Brow:
    """The mean of both brows."""
    dark = np.hstack([each.darkness(each.logs(image))[:, MIDDLE] for each in Strip.both(landmarks)]) + 1e-6
    darkness = float(np.average(dark, weights=dark))
    return Brow(float(dark.sum(axis=0).mean() * (DOWN[1] - DOWN[0]) / darkness), darkness)
