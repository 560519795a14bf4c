"""A small working copy of a face, so that a preview costs the same for any size of photo."""

from dataclasses import dataclass, replace

import numpy as np

from studio.data.aligning import square_around
from studio.faces.face import Face
from studio.faces.resample import rescale
from studio.faces.shape import spread, transform

_SPREAD = 84  # the size of the face in the copy, in pixels
_KEPT, _SHOWN, _RAISED = 3.8, 2.55, 0.4  # in spreads: what a warp may read, what is shown, and room for hair


@dataclass(frozen=True, eq=False)
class Portrait:
    whole: Face
    small: Face
    window: tuple[slice, slice]  # the rows and columns of the small copy that are shown

    @classmethod
    def of(cls, face: Face) -> "Portrait":
        size = spread(face.landmarks)
        rows, columns = square_around(face.landmarks.mean(axis=0), _KEPT * size, face.image)
        image, matrix = rescale(face.image[rows, columns], _SPREAD / size)
        landmarks = transform(face.landmarks - (columns.start, rows.start), matrix)
        window = square_around(landmarks.mean(axis=0) - (0, _RAISED * _SPREAD), _SHOWN * _SPREAD, image)
        return cls(face, replace(face, image=image, landmarks=landmarks), window)

    @property
    def picture(self) -> np.ndarray:
        return self.small.image[self.window]

    @property
    def picture_landmarks(self) -> np.ndarray:
        """The landmarks as `(x, y)` in `picture`."""
        return self.small.landmarks - (self.window[1].start, self.window[0].start)
