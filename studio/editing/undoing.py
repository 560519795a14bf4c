"""Taking a smile or makeup off a photo. The decoder takes off an average one, which lies elsewhere."""

from dataclasses import dataclass

import cv2
import numpy as np

from studio.editing import zones
from studio.editing.closing import UNMEANT_CLOSING
from studio.editing.colours import LUMINANCE, WARM_SHADE, hue_of, log_gain, with_gain
from studio.editing.lips import paler
from studio.editing.mouth import mouth_gap
from studio.editing.texture_change import carried
from studio.editing.unmixing import nearby
from studio.faces.masks import blurred, smoothstep
from studio.faces.shape import eye_span
from studio.faces.shape_model import shape_model
from studio.models.network import Layers

_SMILE_LOST, _TRAIT_LOST = (0.22, 0.75), (0.05, 0.95)  # in the shape model's measure, and in s
_LINED = (0.06, 0.15)  # gains in log brightness around the eyes, as a whole trait goes
_WHOLE_SMILE = 0.95  # Taking off more than this pinches the nose.
_AT_REST = (0.56, 0.61)  # the usual widths of a mouth, in eye spans
_WHISKERS = (0.04, 0.075)  # the finest detail of the skin, in log units
# In eye spans, beyond the decoded move: how far the jaw's landmarks fall, and the lower nose's rise.
_JOWLS = 0.014 * np.exp(-np.square((np.abs(np.arange(17) - 8) - 2.7) / 1.7))
_NOSE_LIFT = (0.004, 0.009, 0.002, 0.004, 0.005, 0.004, 0.002)
_HELD_BACK = np.r_[[0.55] * 36, [0.8] * 12, [0.55] * 20][:, None]  # of each landmark's move, as makeup goes


@dataclass(frozen=True)
class Undone:
    """What an edit takes off. The rest of it starts from `layers`."""

    layers: Layers
    lost_smile: float = 0.0  # in the shape model's measure
    makeup: float = 0.0  # from 0 to 1, of any trait that colours the lips
    eye_makeup: float = 0.0  # no more than that, and none of a trait that leaves the decoded eyes alone

    @classmethod
    def between(cls, before: Layers, lowered: Layers) -> "Undone":
        """`lowered` is decoded with only those changes of s that go down."""
        typical = np.stack([before.typical_landmarks, lowered.typical_landmarks])
        old, new = shape_model().split(typical).expression[:, 0]
        lost = [was.amount - now.amount for was, now in zip(before.traits, lowered.traits, strict=True)]
        makeup = float(np.interp(max(lost, default=0), _TRAIT_LOST, (0, 1)))
        makeup = makeup and makeup * paler(before.texture, lowered.texture)
        eyes = makeup and makeup * np.interp(_lids_lightened(before, lowered) / max(lost), _LINED, (0, 1))
        undone = cls(lowered, float(old - new), makeup, float(eyes))
        closes = mouth_gap(typical[0]) - mouth_gap(typical[1]) > UNMEANT_CLOSING
        return undone if undone.smile or undone.makeup or closes else cls(before)

    @property
    def smile(self) -> float:
        """From 0 to 1."""
        return float(np.interp(self.lost_smile, _SMILE_LOST, (0, 1)))

    @property
    def _unpainting(self) -> float:
        """From 0 to 1: whether any makeup goes, however little."""
        return min(1.0, 4 * self.makeup)

    def move(self, own: np.ndarray, move: np.ndarray) -> np.ndarray:
        """Less of the `move`: bare faces are mostly men's, and a mouth without a smile is not pursed."""
        held_back = self._unpainting * (1 - 0.7 * self.smile) * _HELD_BACK
        move = move * (1 - held_back) * (_WHOLE_SMILE / max(_WHOLE_SMILE, self.lost_smile))
        across = own[54] - own[48]
        width = float(np.linalg.norm(across))
        narrowed = 1 + (move[54] - move[48]) @ across / width**2
        at_rest = np.clip(np.multiply(_AT_REST, eye_span(own) / width), 0.76, (0.93, 1))
        lacking = np.clip(narrowed, *at_rest) - narrowed
        outwards = (own[48:] - own[[62, 66]].mean(axis=0)) @ across / width**2
        move[48:] += self.smile * lacking * np.outer(outwards, across)
        # The cheeks fall, and the nose's tip rises. Otherwise, the chin is pointed and the nose pinched.
        down = self.smile * np.array([-across[1], across[0]]) * eye_span(own) / width
        move[:17] += np.outer(_JOWLS, down)
        move[29:36] -= np.outer(_NOSE_LIFT, down)
        return move

    def pixels(
        self,
        photo: np.ndarray,
        changed: np.ndarray,
        places: np.ndarray,
        allowed: np.ndarray,
        side: int,
        zoom: float,
    ) -> np.ndarray:
        """`changed`, in which only what is dark in the `photo` has been lightened."""
        if not (share := max(self.smile, self._unpainting)):
            return changed

        def zone(values: np.ndarray) -> np.ndarray:
            return carried(values, places, side).clip(0, 1) * allowed

        skin = zone(zones.bare_face(side) * (1 - zones.near_eyes(side)) * (1 - zones.brow_lines(side)))
        lids = zone(zones.near_eyes(side) * (1 - zones.brow_lines(side)))
        old = photo @ LUMINANCE
        gain = log_gain(old, changed @ LUMINANCE)
        around, broad = np.dsplit(nearby(np.dstack([photo, gain]), skin + 1e-5, 4 * zoom), [3])
        broad, shade = broad[..., 0].clip(-0.05, 0.03), log_gain(old, around @ LUMINANCE)
        # An eyeliner that is thinner than the average one would leave a pale rim, and a fold a pale streak.
        held = blurred(np.clip(gain, broad - 0.04, broad + 0.45 * shade.clip(0)), 0.7 * zoom)
        hue = 0.3 * (log_gain(photo, changed) - gain[..., None])
        if self.smile:
            folds = self.smile * skin * zone(zones.smile_folds(side))
            x, y, width, height = cv2.boundingRect((folds > 0.005).astype(np.uint8))
            if width:
                box = np.s_[y : y + height, x : x + width]
                filled, clear = _furrows(old[box], places[box][..., 0] < side / 2, zoom)
                held[box] += folds[box] * clear * (broad[box] + 0.68 * filled - held[box])
        if self.makeup:
            # The lids lose the photo's own paint, whatever its colour. The lashes stay.
            shade = np.minimum(blurred(shade, 0.25 * zoom), blurred(shade, 0.7 * zoom) + 0.1).clip(0, 1.2)
            held += self.eye_makeup * lids * ((0.52 - 0.35 * zone(zones.lashes(side))) * shade - held)
            paint = hue_of(log_gain(blurred(photo, 0.5 * zoom), around)) + 0.5 * shade[..., None] * WARM_SHADE
            # What is very dark has the tint of the print's blacks, and would turn olive.
            hue += (0.75 * self.eye_makeup * lids * smoothstep(shade, 1, 0.35))[..., None] * paint
            # So do the cheeks their blush. A shadow is red too, and stays so.
            blush = log_gain(around, np.average(photo[::4, ::4], axis=(0, 1), weights=skin[::4, ::4] + 1e-9))
            lit = (
                skin
                * smoothstep(blush @ LUMINANCE, 0.15, 0)
                * smoothstep(blush[..., 1] - blush[..., 0], 0, 0.04)
            )
            hue += (0.5 * self.makeup * lit)[..., None] * hue_of(blush)
            # A foundation evens the skin, so the freckles and pores that still show grow stronger.
            marks = log_gain(blurred(old, 1.2 * zoom), old)
            held += self.makeup * skin * 0.4 * marks * smoothstep(np.abs(marks), 0.14, 0.05)
        eyes = zone(1 - zones.eyes(side))[..., None]
        return changed + share * (with_gain(photo, (held[..., None] + hue) * eyes) - changed)


def _lids_lightened(before: Layers, after: Layers) -> float:
    """Beyond the rest of the skin, in log units. A liner covers about a tenth of what is near the eyes."""
    gain, side = log_gain(before.texture, after.texture) @ LUMINANCE, len(before.texture)
    lids, skin = (gain[zone(side) > 0.9] for zone in (zones.near_eyes, zones.bare_face))
    return float(np.quantile(lids, 0.9) - np.median(skin))


def _furrows(grey: np.ndarray, left: np.ndarray, zoom: float) -> tuple[np.ndarray, np.ndarray]:
    """How much darker a fold is than the skin on both sides, in log units; and where no beard hides it."""
    level = np.log(grey.clip(0) + 25)
    smooth = blurred(level, 0.6 * zoom)
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (round(8 * zoom) | 1,) * 2)
    filled = blurred(cv2.morphologyEx(smooth, cv2.MORPH_CLOSE, disc), zoom)
    # Blurred along the fold, its thin core still counts, and the pores do not.
    down, across = np.mgrid[-(reach := int(3 * zoom) + 1) : reach + 1, -reach : reach + 1] / zoom
    kernel = np.exp(-0.5 * (((down - 0.45 * across) / 1.5) ** 2 + ((across + 0.45 * down) / 0.35) ** 2))
    along = np.where(
        left, *(cv2.filter2D(level, -1, each / kernel.sum()) for each in (kernel, kernel[:, ::-1]))
    )
    whiskers = smoothstep(blurred(np.abs(level - along), 2.5 * zoom), *_WHISKERS)
    return filled - along, 1 - 0.75 * whiskers
