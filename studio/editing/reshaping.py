"""Bending a photo's face, and changing its texture, as a decoder of landmarks and textures does."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter1d

from studio.data.gallery import GALLERY_DIR
from studio.editing import feature_shifts, lips, mouth, smile_lines, texture_change, zones
from studio.editing.background import free_to_move
from studio.editing.bare_lips import wiped
from studio.editing.brow_strip import Brow, measured
from studio.editing.closing import close_lips
from studio.editing.colours import in_own_tones
from studio.editing.creases import Creases
from studio.editing.head_map import from_square
from studio.editing.lip_change import LipChange
from studio.editing.lip_shapes import (
    opening,
    without_a_nod,
)
from studio.editing.other_brows import aimed_brow, with_brows
from studio.editing.other_face import Otherness, bolder_move, fitted_move
from studio.editing.resting_mouth import with_hollows
from studio.editing.subject import Subject
from studio.editing.teeth import traced
from studio.editing.undoing import Undone
from studio.faces.masks import blurred, cheeks_shown
from studio.faces.resample import Window
from studio.faces.shape import invert, transform
from studio.faces.shape_model import shape_model
from studio.faces.spline import ThinPlateSpline, sample
from studio.faces.target import target_shape
from studio.faces.texture import reference_shape, square_places, with_border
from studio.faces.warp import FaceWarp
from studio.models.checkpoint import Checkpoint
from studio.models.encoder import Codes
from studio.models.network import Layers

_STRETCHED = (1.3, 1.6)  # a cheek's width over a frontal one's, across which its texture stops changing
_CLOSED_AND_SMILING = ("01-neutral.jpg", "01-smiling.jpg")


@dataclass
class Reshaper:
    model: Checkpoint
    subject: Subject
    codes: Codes  # the photo's own
    before: Layers  # decoded from those
    to_decoded: np.ndarray
    zoom: float  # the photo's pixels to one decoded pixel

    def reshape(self, image: np.ndarray, after: Layers, other: Otherness, undone: Undone) -> np.ndarray:
        """Bends `image` in place, changes its face's texture, and returns its new landmarks."""
        subject, before, to_photo = self.subject, self.before, invert(self.to_decoded)
        own, cover = subject.face.landmarks, subject.cover
        still_open = own + self._move(undone.layers, after, other)
        target = target_shape(own, still_open + self._undoing(undone), 1, real_goal=False)
        if (
            np.abs(target - own).max() < 0.02 * self.zoom
            and np.abs(after.texture - before.texture).max() < 0.5
        ):
            return own
        for eye in subject.eye_makeup if undone.eye_makeup else ():
            eye.take_off(image, undone.eye_makeup * subject.on_painted_face[eye.window.slices])
        lips_wanted = LipChange.of(own, before, undone, after)
        if closing := lips_wanted.closing * (not subject.hides_mouth):
            own = close_lips(image, own, closing, lips_wanted.unsmiled)
        target, bared = lips_wanted.fitted(own, target, still_open, after)
        if cover:
            target[:17] = own[:17] + cover.free_jaw * (target - own)[:17]
        if subject.hides_mouth:
            target[48:] = own[48:]
        side, warp = len(before.texture), FaceWarp(own, target)
        if cover:
            target = cover.reached(target)
        knots = transform(with_border(transform(target, self.to_decoded), side), to_photo)
        in_texture = with_border(reference_shape(side), side)
        changed = ThinPlateSpline(in_texture, knots)(texture_change.outline(before.texture, after.texture))
        window = Window.around(changed.min(axis=0), changed.max(axis=0), image)
        on_face = (subject.on_painted_face if undone.makeup else subject.on_face).copy()
        bent = warp.window(image)
        offsets = warp.offsets(bent) * free_to_move(subject.mattes, own, bent, image.shape)
        offsets *= from_square(subject.off_straight_edges, subject.face, bent)[..., None]
        if cover:
            offsets *= cover.free(bent)[..., None]
            on_face[bent.slices] *= cover.clear(bent)
        # Linear sampling would leave the face softer than the rest of the photo.
        for each, interpolation in ((image, cv2.INTER_CUBIC), (on_face, cv2.INTER_LINEAR)):
            each[bent.slices] = sample(each, offsets, bent.left, bent.top, interpolation)
        # On the near cheek of a head that is turned far aside, a small crease would be drawn out into a scar.
        on_face = on_face[window.slices]
        allowed = on_face * cheeks_shown(
            reference_shape(side), target - window[:2], on_face.shape, _STRETCHED
        )
        places = self._in_texture(target, window)
        allowed *= texture_change.off_a_turned_nose(places, side, subject.yaw)
        parted = mouth.mouth_mask(opened := opening(own, target, subject.shows_teeth), window)
        pixels, with_lips, allowed = image[window.slices].astype(np.float32), allowed, allowed * (1 - parted)
        landmarks, start = target - window[:2], undone.layers
        if start is not before:
            # The decoded teeth that go lie elsewhere, and would stain the lips.
            around = texture_change.carried(zones.around_lips(side)[..., 0], places, side).clip(0, 1)
            skin = allowed * (1 - lips_wanted.resting * around)
            pixels = self._retextured(pixels, before, start, landmarks, window, places, skin, 0, undone)
            pixels = wiped(pixels, landmarks, undone.makeup, with_lips)
            pixels = smile_lines.smoothed(pixels, landmarks, undone.smile, on_face)
            pixels = with_hollows(pixels, landmarks, lips_wanted.unsmiled, on_face)
        if start is not after:
            pixels = self._retextured(pixels, start, after, landmarks, window, places, allowed, other.share)
        if other.share and not subject.wears_glasses:
            off_hair = 1 - subject.everywhere(subject.mattes.hair)[window.slices]
            hairs = texture_change.hairs_of_brows(places, side, self.zoom)
            pixels = with_brows(pixels, landmarks, self._brow(after), other.share, off_hair, hairs)
        inside = parted * np.float32(mouth.drawn_share(own, target, subject.shows_teeth, lips_wanted.parting))
        if inside.max() > 0.05 and not closing:
            pixels = mouth.drawn(pixels, self.teeth, opened - window[:2], inside, subject.teeth_colour, bared)
        image[window.slices] = pixels.round().clip(0, 255)
        return target

    def _brow(self, after: Layers) -> Brow:
        faces = (self.subject.face, self.before, after)
        return aimed_brow(*(measured(each.image, each.landmarks) for each in faces))

    def _in_texture(self, landmarks: np.ndarray, window: Window) -> np.ndarray:
        """Where each pixel of a `window` on a face with these landmarks lies in the decoded texture."""
        places = square_places(transform(landmarks, self.to_decoded), len(self.before.texture))
        local = np.column_stack([self.to_decoded[:, :2], transform(np.array(window[:2]), self.to_decoded)])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(places, local, window[2:], flags=flags, borderMode=cv2.BORDER_REPLICATE)

    def _undoing(self, undone: Undone) -> np.ndarray:
        """The move of the photo's landmarks, for what is taken off."""
        own = self.subject.face.landmarks
        if undone.layers is self.before:
            return np.zeros_like(own)
        return undone.move(own, self._on_the_photo(self.before, undone.layers, 0))

    def _move(self, start: Layers, after: Layers, other: Otherness) -> np.ndarray:
        """Of the photo's landmarks. The decoder moves them alike in every pose, and lets d tilt the head."""
        own, of_d = self.subject.face.landmarks, after.own_shape - self.before.own_shape
        move = self._on_the_photo(start, after, of_d)
        if not other.share:
            return move
        change = shape_model().own_change(reference_shape(len(after.texture)), of_d)
        of_d = bolder_move(change, own, other.stranger, texture_change.turned(self.subject.yaw))
        return move + fitted_move(of_d, own, self.subject.wears_glasses)

    def _on_the_photo(self, start: Layers, end: Layers, of_d: np.ndarray | float) -> np.ndarray:
        """The move between two decoded faces, without the part `of_d`."""
        move = end.landmarks - start.landmarks - of_d
        move = without_a_nod(move, start.typical_landmarks, end.typical_landmarks)
        move = move @ invert(self.to_decoded)[:, :2].T
        move = shape_model().turned_move(self.subject.face.landmarks[None], move[None])[0]
        # The jaw is one bone. An uneven move of it would put a wave in whatever lies beside it.
        move[:17] = gaussian_filter1d(move[:17], 2, axis=0, mode="nearest")
        return move

    def _retextured(
        self,
        pixels: np.ndarray,
        before: Layers,
        after: Layers,
        landmarks: np.ndarray,
        window: Window,
        places: np.ndarray,
        allowed: np.ndarray,
        other: float,
        undone: Undone | None = None,
    ) -> np.ndarray:
        """The `pixels` of a `window` on the bent face. `places` is where each lies in the decoded texture."""
        side = len(after.texture)
        texture, (aim, of_lips) = before.texture, lips.parted_off(before.texture, after.texture, other)
        if other:
            shifts = other * feature_shifts.shifts_between(texture, aim)
            texture = sample(texture, shifts, interpolation=cv2.INTER_CUBIC)
            shifts = texture_change.carried(shifts, places, side) * blurred(allowed, 2 * self.zoom)[..., None]
            pixels = feature_shifts.bent(pixels, shifts, reference_shape(side), landmarks)
        photo = pixels
        for number, (old, new) in enumerate(zip(before.traits, after.traits, strict=True)):
            if abs(change := new.amount - old.amount) > 0.02 and self.creases[number].strength:
                skin = allowed * self.subject.everywhere(self.subject.mattes.skin)[window.slices]
                pixels = self.creases[number].deepened(pixels, places, change * skin, self.zoom)
        changed = texture_change.change_texture(
            pixels, texture, aim, places, allowed, self.zoom, other, self.subject.yaw
        )
        pixels = undone.pixels(pixels, changed, places, allowed, side, self.zoom) if undone else changed
        pixels = in_own_tones(photo, pixels, texture_change.bare_skin(places, side, allowed), 1 - 0.3 * other)
        return lips.coloured(pixels, landmarks, of_lips, allowed)

    @cached_property
    def teeth(self) -> np.ndarray:
        """The codes of closed lips say nothing of teeth. So they come from a broad smile in an even light."""
        codes = self.model.encode_photos(GALLERY_DIR / name for name in _CLOSED_AND_SMILING)
        closed, smiling = codes["s"]
        broader = {"d": 0 * codes["d"][0], "s": (3 * smiling - 2 * closed).clip(0, 1), "l": codes["l"][1]}
        return traced(self.model.layers(broader).texture)

    @cached_property
    def creases(self) -> list[Creases]:
        # Each person gets their own lines, and the same ones every time.
        seed = int(np.packbits(np.ravel(self.codes["d"])[:3] > 0)[0])
        return [Creases(trait.effect, seed) for trait in self.before.traits]
