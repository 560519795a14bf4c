"""A photo, changed as its decoded image changes when its codes do."""

from dataclasses import replace
from functools import cached_property

import cv2
import numpy as np

from studio.data.aligned_set import Squares
from studio.data.gallery import GALLERY_DIR
from studio.devices import exclusive
from studio.editing import feature_shifts, lips, mouth, texture_change
from studio.editing.background import face_alone, free_to_move
from studio.editing.colours import in_own_tones, log_gain, with_gain
from studio.editing.cover import Cover
from studio.editing.creases import Creases
from studio.editing.eyewear import wears_glasses
from studio.editing.hair import Hair, aimed_hair_colour, dyed_share
from studio.editing.hair_curves import HairCurves
from studio.editing.head_map import HeadMap, to_square
from studio.editing.lip_shapes import less_open, opening, past_a_frown
from studio.editing.mattes import Mattes
from studio.editing.other_face import fitted_move, with_complexion
from studio.editing.relighting import as_bright, light_gain, on_the_head, without_shine
from studio.editing.teeth import traced
from studio.editing.things import Overlay
from studio.editing.toning import retone, toning_of
from studio.errors import StudioError
from studio.faces.alignment import alignment_matrix
from studio.faces.face import Face
from studio.faces.masks import blurred, cheeks_shown, smoothstep
from studio.faces.resample import Window
from studio.faces.shape import invert, spread, transform
from studio.faces.shape_model import shape_model
from studio.faces.spline import ThinPlateSpline, offset_field, sample
from studio.faces.target import target_shape
from studio.faces.texture import reference_shape, with_border
from studio.faces.warp import FaceWarp
from studio.models.checkpoint import Checkpoint
from studio.models.encoder import Codes, Encoder
from studio.models.mouth_points import with_checked_mouth
from studio.models.network import Layers
from studio.models.teeth_light import teeth_light

_STRETCHED = (1.3, 1.6)  # a cheek's width over a frontal one's, across which its texture stops changing
_CLOSED_AND_SMILING = ("01-neutral.jpg", "01-smiling.jpg")
_LEAST_HAIR = 0.03  # a decoded image with less hair than this says nothing of the hair's colour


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
        self.head = HeadMap.of(original or face, network.device)
        self.mattes = Mattes.of(face, self.head)
        self.to_decoded = alignment_matrix(face.landmarks, preprocessing.size, preprocessing.align)
        self.to_decoded[:, 2] -= network.config.crop[:2]
        self.zoom = 1 / float(np.hypot(*self.to_decoded[0, :2]))

    def edited(self, codes: Codes, after: Layers | None = None) -> Face:
        """The whole photo for these codes, of one row each. Its landmarks are where the edit moved them.

        A caller that has decoded the codes already gives that as `after`.
        """
        before, window, shown = self.before, self.mattes.window, self.model.for_photo(self.codes, codes)
        if after is None or not all(np.allclose(shown[name], codes[name], atol=1e-4) for name in shown):
            after = self.model.layers(shown)
        pixels = self.face.image[window.slices].astype(np.float32)
        if after.landmarks is None:
            pixels = self._with_decoded_change(pixels, before.image, after.image)
        else:
            aim, dyed = aimed_hair_colour(before, after), dyed_share(before, after)
            self.hair.recolour(pixels, before.hair_colour, aim, dyed=dyed)
            pixels = with_complexion(
                pixels, self.mattes.skin, self.mattes.bare, before.skin_colour, after.skin_colour
            )
        image = self.face.image.copy()
        image[window.slices] = pixels.round().clip(0, 255)
        landmarks, undrawn = self.face.landmarks, image.copy() if self.cover else image
        if after.landmarks is not None:
            own_d, d = (np.ravel(each["d"]) for each in (self.codes, codes))
            moved = float(np.linalg.norm(d - own_d) / np.linalg.norm(own_d))
            landmarks = self._reshape(image, codes, after, other=min(1.0, moved))
        for number, (old, new) in enumerate(zip(before.things, after.things, strict=True)):
            # One that the photo shows stays, since the decoder does not know just where it lies.
            if (share := (new.amount - old.amount) / (1.001 - old.amount)) > 0.01 and old.amount < 0.5:
                self._put_on(image, landmarks, self.overlays[number], share)
        if self.cover:
            self.cover.put_back(image, undrawn)
        if self.toning is not None:
            retone(image, self.face.image, self.toning)
        return replace(self.face, image=image, landmarks=landmarks)

    @cached_property
    def cover(self) -> Cover | None:
        return Cover(self.face, self.head.in_front) if self.head.in_front.max() > 0.5 else None

    @cached_property
    def toning(self) -> np.ndarray | None:
        return toning_of(self.mattes.pixels[::4, ::4])

    @cached_property
    def yaw(self) -> float:
        return float(shape_model().split(self.face.landmarks[None]).pose[0, 0])

    @cached_property
    def on_face(self) -> np.ndarray:
        return self._everywhere(face_alone(self.mattes, self.face.landmarks))

    @cached_property
    def teeth_colour(self) -> np.ndarray:
        with exclusive(device := self.model.network.device):
            return teeth_light(self.face.image, self.face.landmarks, device)

    @cached_property
    def shows_teeth(self) -> float:
        return mouth.shows_teeth(self.face.image, self.face.landmarks)

    @cached_property
    def wears_glasses(self) -> bool:
        return wears_glasses(self.face, self.model.network.device)

    @cached_property
    def hair(self) -> Hair:
        return Hair(self.mattes, HairCurves(self.face, self.head, self.model.network.device))

    @cached_property
    def teeth(self) -> np.ndarray:
        """The codes of closed lips say nothing of teeth. So they come from a broad smile in an even light."""
        codes = self.model.encode_photos(GALLERY_DIR / name for name in _CLOSED_AND_SMILING)
        closed, smiling = codes["s"]
        broader = {"d": 0 * codes["d"][0], "s": (3 * smiling - 2 * closed).clip(0, 1), "l": codes["l"][1]}
        return traced(self.model.layers(broader).texture)

    @cached_property
    def overlays(self) -> list[Overlay]:
        return list(map(Overlay, self.before.things))

    @cached_property
    def creases(self) -> list[Creases]:
        # Each person gets their own lines, and the same ones every time.
        seed = int(np.packbits(np.ravel(self.codes["d"])[:3] > 0)[0])
        return [Creases(trait.effect, seed) for trait in self.before.traits]

    def _put_on(self, image: np.ndarray, landmarks: np.ndarray, overlay: Overlay, share: float) -> None:
        if overlay.ends and self.wears_glasses:
            return
        margin, upper = 0.6 * spread(landmarks), landmarks[[*range(4), *range(13, 48)]]
        window = Window.around(upper.min(axis=0) - margin, upper.max(axis=0) + margin, image)
        hair, skin = (self._everywhere(each)[window.slices] for each in (self.mattes.hair, self.mattes.skin))
        pixels = overlay.put_on(
            image[window.slices].astype(np.float32), landmarks - window[:2], hair, skin, share
        )
        image[window.slices] = pixels.round().clip(0, 255)

    def _everywhere(self, matte: np.ndarray) -> np.ndarray:
        whole = np.zeros(self.face.image.shape[:2], np.float32)
        whole[self.mattes.window.slices] = matte
        return whole

    def _reshape(self, image: np.ndarray, codes: Codes, after: Layers, other: float) -> np.ndarray:
        """Bends `image` in place, changes its face's texture, and returns its new landmarks.

        `other` is from 0 to 1: how far the face becomes someone else's.
        """
        before, own, to_photo = self.before, self.face.landmarks, invert(self.to_decoded)
        of_d = after.own_shape - before.own_shape
        move = (after.landmarks - before.landmarks - of_d) @ to_photo[:, :2].T
        # The decoder moves the landmarks alike in every pose.
        move = shape_model().turned_move(own[None], move[None])[0]
        if other:
            move += fitted_move(shape_model().own_move(own[None], reference_shape(len(before.texture)), of_d)[0], own, self.wears_glasses)
        target = target_shape(own, own + move, 1, real_goal=False)
        if (
            np.abs(target - own).max() < 0.02 * self.zoom
            and np.abs(after.texture - before.texture).max() < 0.5
        ):
            return own
        target = less_open(own, target + (1 - other) * (past_a_frown(own, target) - target))
        if self.cover and self.cover.hides_mouth:
            target[48:] = own[48:]
        side, warp = len(before.texture), FaceWarp(own, target)
        if self.cover:
            target = self.cover.reached(target)
        knots = transform(with_border(transform(target, self.to_decoded), side), to_photo)
        in_texture = with_border(reference_shape(side), side)
        changed = ThinPlateSpline(in_texture, knots)(texture_change.outline(before.texture, after.texture))
        window = Window.around(changed.min(axis=0), changed.max(axis=0), image)
        on_face, bent = self.on_face.copy(), warp.window(image)
        offsets = warp.offsets(bent) * free_to_move(self.mattes, own, bent, image.shape)
        if self.cover:
            offsets *= self.cover.free(bent)[..., None]
            on_face[bent.slices] *= self.cover.clear(bent)
        # Linear sampling would leave the face softer than the rest of the photo.
        for each, interpolation in ((image, cv2.INTER_CUBIC), (on_face, cv2.INTER_LINEAR)):
            each[bent.slices] = sample(each, offsets, bent.left, bent.top, interpolation)
        allowed = on_face[window.slices]
        # On the near cheek of a head that is turned far aside, a small crease would be drawn out into a scar.
        allowed *= cheeks_shown(reference_shape(side), target - window[:2], allowed.shape, _STRETCHED)
        places = offset_field(ThinPlateSpline(knots, in_texture), *window)
        allowed *= texture_change.off_a_turned_nose(places, side, self.yaw)
        parted = mouth.mouth_mask(opened := opening(own, target), window)
        pixels, allowed = image[window.slices].astype(np.float32), allowed * (1 - parted)
        pixels = self._retextured(pixels, after, target - window[:2], window, places, allowed, other)
        if (inside := parted * np.float32(mouth.drawn_share(own, target, self.shows_teeth))).max() > 0.05:
            pixels = mouth.drawn(pixels, self.teeth, opened - window[:2], inside, self.teeth_colour)
        image[window.slices] = pixels.round().clip(0, 255)
        return target

    def _retextured(
        self,
        pixels: np.ndarray,
        after: Layers,
        landmarks: np.ndarray,
        window: Window,
        places: np.ndarray,
        allowed: np.ndarray,
        other: float,
    ) -> np.ndarray:
        """The `pixels` of a `window` on the bent face. `places` is where each lies in the decoded texture."""
        before, side = self.before, len(after.texture)
        texture, (aim, of_lips) = before.texture, lips.parted_off(before.texture, after.texture, other)
        if other:
            shifts = other * feature_shifts.shifts_between(texture, aim)
            texture = sample(texture, shifts, interpolation=cv2.INTER_CUBIC)
            shifts = texture_change.carried(shifts, places, side) * blurred(allowed, 2 * self.zoom)[..., None]
            pixels = feature_shifts.bent(pixels, shifts, reference_shape(side), landmarks)
        photo = pixels
        for number, (old, new) in enumerate(zip(before.traits, after.traits, strict=True)):
            if abs(change := new.amount - old.amount) > 0.02 and self.creases[number].strength:
                skin = allowed * self._everywhere(self.mattes.skin)[window.slices]
                pixels = self.creases[number].deepened(pixels, places, change * skin, self.zoom)
        pixels = texture_change.change_texture(pixels, texture, aim, places, allowed, self.zoom, other, self.yaw)
        pixels = in_own_tones(photo, pixels, texture_change.bare_skin(places, side, allowed), 1 - 0.3 * other)
        return lips.coloured(pixels, landmarks, of_lips, allowed)

    def _with_decoded_change(self, pixels: np.ndarray, before: np.ndarray, after: np.ndarray) -> np.ndarray:
        """For a decoder of plain images: its change, kept to the head and carried on past its edges."""
        side, window, mattes = len(before), self.mattes.window, self.mattes
        from_square = self.to_decoded @ np.vstack([invert(to_square(self.face)), (0, 0, 1)])
        hair, skin = (
            cv2.warpAffine(each, from_square, (side, side)) for each in (self.head.hair, self.head.skin)
        )
        allowed = mattes.skin + mattes.hair
        # A grey model decodes shading alone.
        if shades := bool((before == before[..., :1]).all()):
            gain = light_gain(before, after, skin)
        else:
            if hair.mean() > _LEAST_HAIR:
                colours = (np.average(each, axis=(0, 1), weights=hair**2) for each in (before, after))
                self.hair.recolour(pixels, *colours)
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
        gain = on_the_head(as_bright(pixels, gain, mattes), mattes, self.face.landmarks)
        return with_gain(without_shine(pixels, gain, mattes), gain)
