"""A photo that a model with a decoder has encoded, and the way to carry a decoded change back to it."""

from dataclasses import dataclass

import numpy as np

from studio.data.aligned_set import Squares
from studio.faces.alignment import alignment_matrix
from studio.faces.face import Face
from studio.faces.resample import cut, rescale, resize, square_matrix
from studio.faces.shape import LANDMARK_COUNT, invert
from studio.faces.transfer import with_change
from studio.models.encoder import Encoder
from studio.workspace.photo import Photo

_PREVIEW = 420


@dataclass(frozen=True, eq=False)
class Canvas:
    """A picture to draw a change on. `matrix` maps its `(x, y)` to the pixels that the model sees."""

    image: np.ndarray
    matrix: np.ndarray

    def cut_to(self, side: int, pixels: int | None = None) -> "Canvas":
        """Only the square of `side` that the model sees, by default as sharp as the photo has it."""
        pixels = pixels or max(side, round(side / np.hypot(*self.matrix[0, :2])))
        shrink = square_matrix(np.full(2, (pixels - 1) / 2), pixels, side)
        return Canvas(cut(self.image, invert(shrink) @ np.vstack([self.matrix, (0, 0, 1)]), pixels), shrink)


@dataclass(frozen=True, eq=False)
class EncodedImage:
    name: str
    seen: np.ndarray  # the model's input
    codes: dict[str, np.ndarray]  # one vector each
    reconstruction: np.ndarray
    whole: Canvas
    preview: Canvas  # small, so that it costs the same for any size of photo
    fades: bool  # whether the photo goes on beyond what the model sees

    def changed_to(self, decoded: np.ndarray, full_size: bool) -> np.ndarray:
        """The photo, with only the difference between its reconstruction and `decoded`."""
        canvas = self.whole if full_size else self.preview
        return with_change(canvas.image, canvas.matrix, self.reconstruction, decoded, self.fades)


def encoded_image(model: Encoder, photo: Photo) -> EncodedImage:
    return photo.derived(model, lambda: _encode(model, photo))


def _encode(model: Encoder, photo: Photo) -> EncodedImage:
    """A face is aligned. An image without landmarks is resized, which leaves a prepared square as it is."""
    assert model.preprocessing is not None
    size = model.preprocessing.size
    if is_face := model.preprocessing.finds_faces and isinstance(photo.content, Face):
        portrait = photo.portrait
        squares = Squares.of([model.preprocessing(portrait.whole)])
        copies = [
            (photo.image, alignment_matrix(portrait.whole.landmarks, size)),
            (portrait.picture, alignment_matrix(portrait.picture_landmarks, size)),
        ]
    else:
        square, matrix = resize(photo.image, size, size)
        squares = Squares(square[None], np.full((1, LANDMARK_COUNT, 2), np.nan))
        small = rescale(photo.image, _PREVIEW / max(photo.image.shape))[0]
        copies = [(photo.image, matrix), (small, resize(small, size, size)[1])]
    left, top, side = model.recipe.get("crop", (0, 0, size))
    whole, preview = (Canvas(image, matrix - [[0, 0, left], [0, 0, top]]) for image, matrix in copies)
    if side < size:  # A change to a part of a face would show as a box on the whole face.
        whole, preview = whole.cut_to(side), whole.cut_to(side, _PREVIEW)
    codes = {name: code[0] for name, code in model.encode_squares(squares).items()}
    seen, reconstruction = model.seen(squares.images)[0], model.decode(codes)[0]
    return EncodedImage(photo.name, seen, codes, reconstruction, whole, preview, is_face and side == size)
