"""A photo that a model with a decoder has encoded, and the way to carry a decoded change back to it."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from studio.data.aligned_set import Squares
from studio.data.aligning import square_around
from studio.faces.face import Face, remarks_on
from studio.faces.resample import rescale, resize
from studio.faces.shape import LANDMARK_COUNT, spread
from studio.faces.transfer import with_change
from studio.models.encoder import Codes, Encoder
from studio.pages.codes.framing import beyond_the_photo, framed
from studio.workspace.photo import Photo
from studio.workspace.portrait import Portrait

if TYPE_CHECKING:
    from studio.editing.photo_editor import PhotoEditor

_PREVIEW = 420
_SHOWN, _RAISED = 3.1, 0.3  # in spreads of the landmarks: half the side of a face's preview, and its shift
_HEAD = 2.2  # likewise, the least that holds a head


@dataclass(frozen=True, eq=False)
class EncodedImage:
    """An image without landmarks, such as a digit, or a square that was cut from a public set."""

    model: Encoder
    photo: Photo
    seen: np.ndarray  # the model's input
    codes: Codes  # one vector each
    blank: np.ndarray  # the share of each of its pixels that lies beyond the photo

    @property
    def name(self) -> str:
        return self.photo.name

    @cached_property
    def reconstruction(self) -> np.ndarray:
        return framed(self.model.decode(self.codes)[0], self.blank)

    def preview(self, codes: Codes | None = None) -> np.ndarray:
        """A small copy, edited for these codes if any are given. It costs the same for any size of photo."""
        return self._small if codes is None else self.decoded_and_preview(codes)[1]

    def decoded_and_preview(self, codes: Codes) -> tuple[np.ndarray, np.ndarray, list[str]]:
        """Both from one decoding, for a slider. Last comes what the edit could not do."""
        decoded = self.model.decode(codes)[0]
        return decoded, with_change(self._small, self.reconstruction, decoded), []

    def edited(self, codes: Codes) -> np.ndarray:
        """The photo at its full size, with only the difference that these codes make to its decoded image."""
        return with_change(self._part_seen, self.reconstruction, self.model.decode(codes)[0])

    @cached_property
    def _part_seen(self) -> np.ndarray:
        assert self.model.preprocessing is not None
        size, (height, width) = self.model.preprocessing.size, self.photo.image.shape[:2]
        left, top, side = np.array(self.model.recipe.get("crop", (0, 0, size))) / size
        rows, columns = (
            slice(int(start * length), max(round((start + side) * length), int(start * length) + 1))
            for start, length in ((top, height), (left, width))
        )
        return self.photo.image[rows, columns]

    @cached_property
    def _small(self) -> np.ndarray:
        return rescale(self._part_seen, _PREVIEW / max(self._part_seen.shape))[0]


@dataclass(frozen=True, eq=False)
class EncodedFace(EncodedImage):
    portrait: Portrait  # the photo's, with the landmarks that an edit takes

    def decoded_and_preview(self, codes: Codes) -> tuple[np.ndarray, np.ndarray, list[str]]:
        layers = self._small_editor.model.layers(codes)
        edited = self._small_editor.edited(codes, layers)
        return layers.image, self._shown(edited.image), remarks_on(edited)

    @cached_property
    def _small(self) -> np.ndarray:
        return self._shown(self.portrait.small.image)

    def _shown(self, image: np.ndarray) -> np.ndarray:
        size = spread(landmarks := self.portrait.small.landmarks)
        # A square lines up with the others in a figure, but must not cut into the head.
        half = float(np.clip(min(image.shape[:2]) / 2, _HEAD * size, _SHOWN * size))
        # The middle of a turned head lies between its ears, and well behind its face.
        middle = np.array([landmarks[[0, 16], 0].mean(), landmarks[:, 1].mean() - _RAISED * size])
        return image[square_around(middle, half, image)]

    def edited(self, codes: Codes) -> np.ndarray:
        return self._editor(self.portrait.whole).edited(codes).image

    @cached_property
    def _small_editor(self) -> "PhotoEditor":
        editor = self._editor(self.portrait.small)
        _ = editor.subject.hair  # Worked out now, so that no slider waits for it.
        return editor

    def _editor(self, copy: Face) -> "PhotoEditor":
        from studio.editing.photo_editor import PhotoEditor  # late: torch would slow the swap page's start

        return PhotoEditor(self.model, copy, self.codes, original=self.portrait.whole)


def encoded_image(model: Encoder, photo: Photo) -> EncodedImage:
    return photo.derived(model, lambda: _encode(model, photo))


def _encode(model: Encoder, photo: Photo) -> EncodedImage:
    """A face is aligned. An image without landmarks is resized, which leaves a prepared square as it is."""
    from studio.editing.photo_editor import to_be_edited

    def encoded(squares: Squares, face: Face | None = None) -> tuple[np.ndarray, Codes, np.ndarray]:
        codes, seen = model.encode_squares(squares), model.seen(squares.images)[0]
        blank = beyond_the_photo(model, face)
        return framed(seen, blank), {name: code[0] for name, code in codes.items()}, blank

    preprocessing = model.preprocessing
    assert preprocessing is not None
    if preprocessing.finds_faces and isinstance(photo.content, Face):
        face = to_be_edited(model, photo.face)
        portrait = photo.portrait if face is photo.face else photo.portrait.with_face(face)
        return EncodedFace(model, photo, *encoded(Squares.of([preprocessing(face)]), face), portrait)
    square = resize(photo.image, preprocessing.size, preprocessing.size)[0]
    return EncodedImage(
        model, photo, *encoded(Squares(square[None], np.full((1, LANDMARK_COUNT, 2), np.nan)))
    )
