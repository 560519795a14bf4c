"""A small working copy of a face, so that a preview costs the same for any size of photo."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from studio.data.aligning import square_around
from studio.faces.face import Face
from studio.faces.resample import rescale
from studio.faces.shape import spread, transform

_SPREAD = 84  # the size of the face in the copy, in pixels
_REDUCED = 0.8
_KEPT, _SHOWN, _RAISED = 3.8, 2.55, 0.4  # in spreads: what a warp may read, what is shown, and room for hair
_SLACK = 0.25  # in spreads: how far a face may move or grow before it needs another copy


@dataclass(frozen=True, eq=False)
class Portrait:
    whole: Face
    small: Face
    window: tuple[slice, slice]  # the rows and columns of the small copy that are shown
    matrix: np.ndarray  # from the whole photo's pixels to the small copy's

    @classmethod
    def of(cls, face: Face) -> "Portrait":
        size = spread(face.landmarks)
        rows, columns = square_around(face.landmarks.mean(axis=0), _KEPT * size, face.image)
        image, matrix = rescale(face.image[rows, columns], _SPREAD / size)
        landmarks = transform(face.landmarks - (columns.start, rows.start), matrix)
        window = square_around(landmarks.mean(axis=0) - (0, _RAISED * _SPREAD), _SHOWN * _SPREAD, image)
        matrix[:, 2] -= matrix[:, :2] @ (columns.start, rows.start)
        return cls(face, replace(face, image=image, landmarks=landmarks), window, matrix)

    @cached_property
    def reduced(self) -> "Portrait":
        """The same, with fewer pixels."""
        image, matrix = rescale(self.small.image, _REDUCED)
        small = Face(image, transform(self.small.landmarks, matrix), self.small.name)
        rows, columns = (
            slice(round(_REDUCED * part.start), round(_REDUCED * part.stop)) for part in self.window
        )
        return Portrait(self.whole, small, (rows, columns), matrix @ np.vstack([self.matrix, (0, 0, 1)]))

    def frames(self, face: Face) -> bool:
        """Whether the small copy also serves for other landmarks on the same photo."""
        old, new = self.whole.landmarks, face.landmarks
        change = max(
            float(np.linalg.norm(new.mean(axis=0) - old.mean(axis=0))), abs(spread(new) - spread(old))
        )
        return bool(change < _SLACK * spread(old))

    def with_face(self, face: Face) -> "Portrait":
        """For a face that this `frames`."""
        small = self.small.with_landmarks(transform(face.landmarks, self.matrix))
        return replace(self, whole=face, small=small)

    @property
    def picture(self) -> np.ndarray:
        return self.small.image[self.window]

    @property
    def picture_landmarks(self) -> np.ndarray:
        """The landmarks as `(x, y)` in `picture`."""
        return self.small.landmarks - (self.window[1].start, self.window[0].start)
