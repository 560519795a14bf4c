"""A head of bounded size, on which mattes are found and hair is dyed. A photo's own would take gigabytes."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import cv2
import numpy as np

from studio.editing.colours import LUMINANCE
from studio.editing.head_map import HeadMap, size_of_head
from studio.editing.mattes import Mattes, Regions
from studio.faces.face import Face
from studio.faces.masks import blurred
from studio.faces.resample import Window, rescale
from studio.faces.shape import invert, transform

_LARGEST_HEAD = 900  # pixels
_NOISE = 2.0  # levels
_SLOPES = (-1, 1.2)  # The finest detail may vanish, but with more gain the camera's grain would show.
_ROWS = 256  # of the photo at a time, which spares memory


class WorkingCopy:
    """Its `face` is the photo itself, unless that has a very large head. The `regions` are the photo's."""

    def __init__(self, photo: Face, head: HeadMap) -> None:
        if (scale := _LARGEST_HEAD / size_of_head(photo)) >= 1:
            self.face, self.mattes = photo, Mattes.of(photo, head)
            self.regions: Regions = self.mattes
            return
        image, matrix = rescale(photo.image, scale)
        self.face = replace(photo, image=image, landmarks=transform(photo.landmarks, matrix))
        self.mattes = mattes = Mattes.of(self.face, head)
        corners = transform(mattes.window.corners(margin=0.5), invert(matrix)) + 0.5
        window = Window.around(corners.min(axis=0), corners.max(axis=0), photo.image)
        origin = transform(np.array(window[:2]), matrix) - mattes.window[:2]
        self._to_copy = np.column_stack([matrix[:, :2], origin])
        hair, skin, bare = (
            self._enlarged(each, window.width, range(window.height), cv2.INTER_LINEAR)
            for each in (mattes.hair, mattes.skin, mattes.bare)
        )
        pixels = photo.image[window.slices].astype(np.float32)
        self.regions = Regions(window, hair, skin, bare, pixels, size_of_head(photo))

    @contextmanager
    def changing(self, pixels: np.ndarray) -> Iterator[np.ndarray]:
        """Gives the copy's pixels to change in place. The `pixels` of the photo's window then follow."""
        if self.regions is self.mattes:
            yield pixels
            return
        own = self.mattes.pixels
        yield (changed := own.copy())
        if (change := changed - own).any():
            self._carry(pixels, own, change)

    def _carry(self, pixels: np.ndarray, own: np.ndarray, change: np.ndarray) -> None:
        """Detail that the copy lacks grows or fades as the copy's finest does (He et al., 2010)."""
        old, gained = own @ LUMINANCE, change @ LUMINANCE
        mean, usual = blurred(old, 1.5), blurred(gained, 1.5)
        slope = (blurred(old * gained, 1.5) - mean * usual) / (blurred(old**2, 1.5) - mean**2 + _NOISE**2)
        known = np.dstack([change, blurred(slope.clip(*_SLOPES), 1) * change.any(axis=2)])
        for top in range(0, len(pixels), _ROWS):
            part = pixels[top : top + _ROWS]
            added, seen = (
                self._enlarged(each, part.shape[1], range(top, top + len(part)), cv2.INTER_CUBIC)
                for each in (known, old)
            )
            part += added[..., :3] + added[..., 3:] * (part @ LUMINANCE - seen)[..., None]

    def _enlarged(self, values: np.ndarray, width: int, rows: range, interpolation: int) -> np.ndarray:
        matrix = np.column_stack([self._to_copy[:, :2], transform(np.array([0, rows.start]), self._to_copy)])
        flags = interpolation | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(values, matrix, (width, len(rows)), None, flags, cv2.BORDER_REPLICATE)
