"""Keeping a hand, or whatever else covers part of a face, as it is while the face changes behind it."""

import cv2
import numpy as np
from scipy.ndimage import map_coordinates

from studio.editing.head_map import from_square, to_square
from studio.faces.face import Face
from studio.faces.masks import blurred, fading_out, hull
from studio.faces.resample import Window
from studio.faces.shape import invert, spread, transform

_GIVE = 0.3  # in spreads: the band beside the cover, across which the face comes to move freely
_HIDDEN = 0.2  # the share of the lips, from which their landmarks are a guess


class Cover:
    def __init__(self, face: Face, mask: np.ndarray) -> None:
        """`mask` is `in_front`'s."""
        self.face, self.own, self.to_square, self.mask = face, face.landmarks, to_square(face), mask
        points = transform(self.own, self.to_square)
        self.size = spread(points)
        self.freedom = blurred(1 - fading_out((mask > 0.5).astype(np.uint8), _GIVE * self.size), 1)
        # A jaw that is held on one side would be drawn out to a point on the other.
        self.free_jaw = 0.3 + 0.7 * self._free_at(points[4:13]).min()
        self.lips = hull(points[48:], mask.shape)
        self.hides_mouth = bool(np.average(mask, weights=self.lips + 1e-9) > _HIDDEN)

    def free(self, window: Window) -> np.ndarray:
        """The share of its move that each pixel may make."""
        return from_square(self.freedom, self.face, window)

    def clear(self, window: Window) -> np.ndarray:
        """From 0 to 1: where the face may be drawn on."""
        by_lips = self.hides_mouth * fading_out(self.lips, 0.4 * self.size)
        return from_square(np.sqrt(self.freedom) * (1 - by_lips), self.face, window)

    def reached(self, target: np.ndarray) -> np.ndarray:
        """Where the landmarks end, when the warp to `target` moves only as far as it is `free` to."""
        shares = np.linspace(0, 1, 21)[:, None]
        places = transform(
            (self.own + shares[..., None] * (target - self.own)).reshape(-1, 2), self.to_square
        )
        free = self._free_at(places).reshape(len(shares), -1)
        return self.own + shares[np.abs(free - shares).argmin(axis=0)] * (target - self.own)

    def _free_at(self, places: np.ndarray) -> np.ndarray:
        return map_coordinates(self.freedom, places.T[::-1], order=1, mode="nearest")

    def put_back(self, image: np.ndarray, photo: np.ndarray) -> None:
        """In place."""
        corners = transform(np.argwhere(self.mask > 0)[:, ::-1], invert(self.to_square))
        window = Window.around(corners.min(axis=0), corners.max(axis=0), image)
        if window.width and window.height:
            share = from_square(self.mask, self.face, window)
            image[window.slices] = cv2.blendLinear(
                photo[window.slices], image[window.slices], share, 1 - share
            )
