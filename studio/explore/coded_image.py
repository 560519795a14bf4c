"""An image that an FLF model has encoded, with the way back to its photo."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from studio.data.aligned_set import Squares
from studio.explore.photo import Photo
from studio.explore.portrait import Portrait
from studio.faces.alignment import alignment_matrix
from studio.faces.face import Face
from studio.faces.resample import cut, rescale, resize, square_matrix
from studio.faces.shape import invert
from studio.faces.transfer import with_change

if TYPE_CHECKING:
    from studio.models.checkpoint import Checkpoint

_PREVIEW = 420


@dataclass(frozen=True, eq=False)
class Placed:
    """A photo, and the matrix from its pixels to those that the model sees."""

    image: np.ndarray
    matrix: np.ndarray

    def cut_to(self, side: int, pixels: int | None = None) -> "Placed":
        """Only the square of `side` that the model sees, by default as sharp as the photo has it."""
        pixels = pixels or max(side, round(side / np.hypot(*self.matrix[0, :2])))
        shrink = square_matrix(np.full(2, (pixels - 1) / 2), pixels, side)
        return Placed(cut(self.image, invert(shrink) @ np.vstack([self.matrix, (0, 0, 1)]), pixels), shrink)


@dataclass(frozen=True, eq=False)
class CodedImage:
    source: Photo
    seen: np.ndarray
    codes: dict[str, np.ndarray]  # one vector each
    reconstruction: np.ndarray
    whole: Placed
    preview: Placed  # small, so that it costs the same for any size of photo
    fades: bool  # whether the photo goes on beyond what the model sees

    @classmethod
    def of(cls, model: "Checkpoint", source: Photo) -> "CodedImage":
        """A `Face` is aligned. An array is resized, which leaves a prepared square as it is."""
        photo = source.content if model.preprocessing.align == "face" else source.image
        size, (left, top, side) = model.preprocessing.size, model.network.config.crop
        if isinstance(photo, Face):
            square, portrait = model.preprocessing(photo).square, Portrait.of(photo)
            rows, columns = portrait.window
            copies = [
                (photo.image, alignment_matrix(photo.landmarks, size)),
                (
                    portrait.small.image[rows, columns],
                    alignment_matrix(portrait.small.landmarks - (columns.start, rows.start), size),
                ),
            ]
        else:
            square, matrix = resize(photo, size, size)
            small = rescale(photo, _PREVIEW / max(photo.shape))[0]
            copies = [(photo, matrix), (small, resize(small, size, size)[1])]
        whole, preview = (Placed(image, matrix - [[0, 0, left], [0, 0, top]]) for image, matrix in copies)
        if side < size:  # a change to a part of a face would show as a box on the whole of it
            whole, preview = whole.cut_to(side), whole.cut_to(side, _PREVIEW)
        codes = {
            key: code[0]
            for key, code in model.encode_squares(Squares(square[None], np.full((1, 68, 2), np.nan))).items()
        }
        fades = isinstance(photo, Face) and side == size
        return cls(source, model.seen(square[None])[0], codes, model.decode(codes)[0], whole, preview, fades)

    @property
    def name(self) -> str:
        return self.source.name

    def changed_to(self, decoded: np.ndarray, full_size: bool) -> np.ndarray:
        """The photo, with only the difference between its reconstruction and `decoded`."""
        photo = self.whole if full_size else self.preview
        return with_change(photo.image, photo.matrix, self.reconstruction, decoded, self.fades)

    def __deepcopy__(self, memo: dict) -> "CodedImage":
        return self  # it never changes
