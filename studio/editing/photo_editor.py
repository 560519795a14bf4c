"""A photo, changed as its decoded image changes when its codes do."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

import cv2
import numpy as np

from studio.data.aligned_set import Squares
from studio.editing import texture_change
from studio.editing.colours import log_gain, with_gain
from studio.editing.finish import Finish
from studio.editing.hair_aim import aimed_hair_colour, dyed_share
from studio.editing.head_map import to_square
from studio.editing.other_face import Otherness, with_complexion
from studio.editing.relighting import as_bright, light_gain, without_shine
from studio.editing.reshaping import Reshaper
from studio.editing.subject import Subject
from studio.editing.things import Overlay
from studio.editing.toning import retone
from studio.editing.undoing import Undone
from studio.errors import StudioError
from studio.faces.alignment import alignment_matrix
from studio.faces.face import Face
from studio.faces.masks import smoothstep
from studio.faces.resample import Window
from studio.faces.shape import invert, spread, transform
from studio.models.checkpoint import Checkpoint
from studio.models.encoder import Codes, Encoder
from studio.models.mouth_points import with_checked_mouth
from studio.models.network import Layers

_LEAST_HAIR = 0.03  # a decoded image with less hair than this says nothing of the hair's colour
_SAME_S = 0.05
_SAME_COLOUR = 0.5  # levels


def edits_photos(model: Encoder) -> bool:
    return isinstance(model, Checkpoint) and model.decodes and model.preprocessing.finds_faces


def checked_editor(model: Encoder) -> Checkpoint:
    if isinstance(model, Checkpoint) and edits_photos(model):
        return model
    raise StudioError(
        f"{model.name} cannot edit a photo: use a model of faces that decodes, such as flf-portraits."
    )


def to_be_edited(model: Encoder, face: Face) -> Face:
    """The face as an edit takes it. A model that moves the lips must know just where they are."""
    if isinstance(model, Checkpoint) and model.preprocessing.align == "head":
        return with_checked_mouth(face, model.network.device)
    return face


def stays_on(photo: str) -> str:
    return f"Glasses and the like cannot be taken off {photo}."


class PhotoEditor:
    """What is slow is done once, so that a slider can call `edited` again and again."""

    def __init__(
        self, model: Encoder, face: Face, codes: Codes | None = None, original: Face | None = None
    ) -> None:
        """If `face` is a small copy, give the `original` from `to_be_edited`, and its `codes`."""
        self.model = checked_editor(model)
        self.face = face = face if original else to_be_edited(model, face)
        preprocessing, network = self.model.preprocessing, self.model.network
        self.codes = codes or model.encode_squares(Squares.of([preprocessing(face)]))
        self.before = self.model.layers(self.codes)
        self.subject = Subject(face, original or face, network.device)
        self.mattes, self.finish = self.subject.mattes, Finish(self.subject, self.before.hair_colour)
        self.to_decoded = alignment_matrix(face.landmarks, preprocessing.size, preprocessing.align)
        self.to_decoded[:, 2] -= network.config.crop[:2]
        zoom = 1 / float(np.hypot(*self.to_decoded[0, :2]))
        self.reshaper = Reshaper(self.model, self.subject, self.codes, self.before, self.to_decoded, zoom)

    def edited(self, codes: Codes, after: Layers | None = None) -> Face:
        """The whole photo for these codes, of one row each. Its landmarks are where the edit moved them.

        A caller that has decoded the codes already gives that as `after`.
        """
        before, window, shown = self.before, self.mattes.window, self.model.for_photo(self.codes, codes)
        # A slider need not wait for a second decoding that would look the same.
        close = (np.allclose(shown[n], codes[n], atol=_SAME_S if n == "s" else 1e-4) for n in shown)
        if after is None or not all(close):
            after = self.model.layers(shown)
        pixels, dyed, unworn = self.face.image[window.slices].astype(np.float32), 0.0, False
        if after.landmarks is None:
            pixels = self._with_decoded_change(pixels, before.image, after.image)
        else:
            aim, dyed = aimed_hair_colour(before, after), dyed_share(before, after)
            if dyed or np.abs(aim - before.hair_colour).max() > _SAME_COLOUR:
                self._dye(pixels, aim, dyed)
            pixels = with_complexion(
                pixels, self.mattes.skin, self.mattes.bare, before.skin_colour, after.skin_colour
            )
        image = self.face.image.copy()
        image[window.slices] = pixels.round().clip(0, 255)
        landmarks, undrawn = self.face.landmarks, image.copy() if self.subject.cover else image
        if after.landmarks is not None:
            other = Otherness.between(self.codes["d"], codes["d"])
            landmarks = self.reshaper.reshape(image, after, other, self._undone(shown, after))
        for number, (old, new) in enumerate(zip(before.things, after.things, strict=True)):
            # One that the photo shows stays, since the decoder does not know just where it lies.
            if (share := (new.amount - old.amount) / (1.001 - old.amount)) > 0.01 and old.amount < 0.5:
                unworn |= not self._put_on(image, landmarks, self.overlays[number], share)
        if self.subject.cover:
            self.subject.cover.put_back(image, undrawn)
        if self.subject.toning is not None:
            retone(image, self.face.image, self.subject.toning)
        remarks = self._remarks(after, landmarks is not self.face.landmarks, dyed > 0.5, unworn)
        return replace(
            self.face,
            image=image,
            landmarks=landmarks,
            _remarks=tuple(remarks),
            _was_doubtful=self.face.doubtful,
        )

    def _undone(self, codes: Codes, after: Layers) -> Undone:
        """Taking off and putting on need different care, so an edit that does both is split in two."""
        lowered = self.codes | {"s": np.minimum(self.codes["s"], codes["s"])}
        hair = (self.before.hair_kinds - after.hair_kinds).clip(0)
        if (self.codes["s"] - lowered["s"]).sum() - hair.sum() < _SAME_S:
            return Undone(self.before)
        is_all = all(np.allclose(lowered[name], codes[name]) for name in codes)
        return Undone.between(self.before, after if is_all else self.model.layers(lowered))

    def _dye(self, pixels: np.ndarray, aim: np.ndarray, dyed: float) -> None:
        with self.subject.working.changing(pixels) as copy:
            if lightened := self.subject.hair.recolour(copy, self.before.hair_colour, aim, dyed=dyed):
                self.finish.apply(copy, aim, lightened)

    def _remarks(self, after: Layers, moved: bool, dyed: bool, unworn: bool) -> Iterator[str]:
        """What was asked for, and could not be done."""
        name = self.face.name
        if moved and self.subject.hides_mouth:
            yield f"Something hides the mouth in {name}, so the mouth stays as it is."
        if dyed and self.mattes.hair.max() < 0.3:
            yield f"No hair was found in {name}, so none was dyed."
        elif dyed and self.subject.toning is not None:
            yield f"{name} lacks colour, so a dye only lightens or darkens."
        if unworn:
            yield f"{name} seems to show glasses already, so none were added."
        things = zip(self.before.things, after.things, strict=True)
        if any(new.amount < min(0.5, old.amount - _SAME_S) and self.wears(new.column) for old, new in things):
            yield stays_on(name)

    def wears(self, column: int) -> bool:
        """Whether this column of s is a thing that the photo shows, even if the model does not read it."""
        return any(
            thing.amount >= 0.5 or (self.overlays[number].ends and self.subject.wears_glasses)
            for number, thing in enumerate(self.before.things)
            if thing.column == column
        )

    @cached_property
    def overlays(self) -> list[Overlay]:
        return list(map(Overlay, self.before.things))

    def _put_on(self, image: np.ndarray, landmarks: np.ndarray, overlay: Overlay, share: float) -> bool:
        """In place. Returns whether it did, as no second pair of glasses goes on."""
        if overlay.ends and self.subject.wears_glasses:
            return False
        margin, upper = 0.6 * spread(landmarks), landmarks[[*range(4), *range(13, 48)]]
        window = Window.around(upper.min(axis=0) - margin, upper.max(axis=0) + margin, image)
        hair, skin = (
            self.subject.everywhere(each)[window.slices] for each in (self.mattes.hair, self.mattes.skin)
        )
        pixels = overlay.put_on(
            image[window.slices].astype(np.float32), landmarks - window[:2], hair, skin, share
        )
        image[window.slices] = pixels.round().clip(0, 255)
        return True

    def _with_decoded_change(self, pixels: np.ndarray, before: np.ndarray, after: np.ndarray) -> np.ndarray:
        """For a decoder of plain images: its change, kept to the head and carried on past its edges."""
        side, window, mattes = len(before), self.mattes.window, self.mattes
        from_square = self.to_decoded @ np.vstack([invert(to_square(self.face)), (0, 0, 1)])
        hair, skin = (
            cv2.warpAffine(each, from_square, (side, side))
            for each in (self.subject.head.hair, self.subject.head.skin)
        )
        allowed = mattes.skin + mattes.hair
        # A grey model decodes shading alone.
        if shades := bool((before == before[..., :1]).all()):
            gain = light_gain(before, after, skin)
        else:
            if hair.mean() > _LEAST_HAIR:
                colours = (np.average(each, axis=(0, 1), weights=hair**2) for each in (before, after))
                with self.subject.working.changing(pixels) as copy:
                    self.subject.hair.recolour(copy, *colours)
                allowed = mattes.skin
            edge = smoothstep(np.minimum(np.arange(side), np.arange(side)[::-1]), 0, side / 8).astype(
                np.float32
            )
            gain = cv2.GaussianBlur(log_gain(before, after), (0, 0), 1.0)
            gain = texture_change.extended(gain, skin * np.outer(edge, edge), margin=side)
        local = np.column_stack(
            [self.to_decoded[:, :2], transform(np.array(window[:2]), self.to_decoded) + side]
        )
        flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
        gain = cv2.warpAffine(gain, local, window[2:], flags=flags, borderMode=cv2.BORDER_REPLICATE)
        if not shades:
            return with_gain(pixels, gain * allowed[..., None])
        gain = self.subject.reach.applied(as_bright(pixels, gain, mattes))
        return with_gain(without_shine(pixels, gain, mattes), gain)
