"""Carrying the shading that a grey model decodes, between the brows and the lips, onto a whole head."""

from typing import NamedTuple

import cv2
import numpy as np

from studio.editing.colours import LUMINANCE, USUAL_SKIN, log_gain
from studio.editing.mattes import Regions
from studio.editing.unmixing import nearby
from studio.faces.masks import blurred, fading_out, hull, smoothstep, with_forehead
from studio.faces.resample import rescale

_AMBIENT = 0.45  # as a share of the light on the bright side of a face
_BURNT = (200, 235)  # mean levels of the skin
_BRIGHTEST = 225  # the level of green that lit skin nears
_CLOSING_HEAD = 160  # pixels
_SHADE = np.array([0.9, 1.05, 1.15], np.float32)  # Red light passes through skin, and into its shadows.


def light_gain(before: np.ndarray, after: np.ndarray, skin: np.ndarray) -> np.ndarray:
    """The `log_gain` between two decoded faces, with a margin as wide as they are on every side."""
    side = len(before)
    gain = log_gain(_in_a_lit_room(before), _in_a_lit_room(after))
    # The shadow under the brows does not run on up the forehead. The fall of light across the cheeks does.
    cheeks = np.average(
        gain[side // 3 :], axis=0, weights=skin[side // 3 :, :, None].repeat(3, axis=2) + 1e-3
    )
    wider = np.pad(cheeks[None], [(0, 0), (side, side), (0, 0)], mode="edge").astype(np.float32)
    across = cv2.GaussianBlur(wider, (0, 0), side / 9)
    # A lamp from above lights the forehead as it does the brows. Less would show as a band across it.
    upper = np.average(gain[: side // 3, :, 1], weights=skin[: side // 3] + 1e-3) - cheeks.mean()
    rows = np.arange(-side, 2 * side, dtype=np.float32)[:, None, None]
    across = across + np.float32(max(upper, 0.5 * upper)) * smoothstep(rows, 0.6 * side, 0.1 * side)
    known = np.pad(skin[..., None], [(side, side), (side, side), (0, 0)])
    known = smoothstep(blurred(known[..., 0], side / 6), 0.3, 1)[..., None]
    gain = across + known * (np.pad(gain, [(side, side), (side, side), (0, 0)], mode="edge") - across)
    return gain * _SHADE


def as_bright(pixels: np.ndarray, gain: np.ndarray, mattes: Regions) -> np.ndarray:
    """`gain`, raised until the lit side is as bright as it was. A photo's shadows are deeper than decoded."""
    skin = mattes.bare[::4, ::4] > 0.5
    if not skin.any():
        return gain
    level = np.log(pixels[::4, ::4][skin] @ LUMINANCE + 25)
    # Fair skin has little room for more light, and would burn out.
    around = nearby(pixels[::4, ::4, 1:2], mattes.skin[::4, ::4] + 1e-4, mattes.head_size / 120)[..., 0]
    room, lift = log_gain(around, np.array(_BRIGHTEST)).clip(0.06), 0.0
    for _ in range(3):  # The limit takes back some of each lift.
        after = level + _limited(gain[::4, ::4, 1][skin] + lift, room[skin])
        lift = float(np.clip(lift + np.quantile(level, 0.9) - np.quantile(after, 0.9) - 0.03, 0, 0.6))
    gain = _limited(gain + np.float32(lift), cv2.resize(room, gain.shape[1::-1])[..., None])
    return gain - 0.65 * mattes.hair[..., None] * gain.clip(0)  # Black hair would turn to a grey haze.


def _limited(gain: np.ndarray, room: np.ndarray) -> np.ndarray:
    """A gain that is small beside its `room` passes whole."""
    share = gain.clip(0) / room
    return gain / np.cbrt(1 + share * share * share)


class Reach(NamedTuple):
    """For each pixel of the head's window, the share that it takes of less light, and of more."""

    of_shadow: np.ndarray
    of_light: np.ndarray

    @classmethod
    def of(cls, mattes: Regions, landmarks: np.ndarray) -> "Reach":
        """It fades down the neck to meet the clothes, whose light stays."""
        size, grey = mattes.head_size, mattes.pixels @ LUMINANCE
        near = fading_out(hull(with_forehead(landmarks, 1.6) - mattes.window[:2], grey.shape), 0.3 * size)
        marked = mattes.hair + mattes.skin
        # Neither mask may claim what lies between a sideburn and an ear, which would stay lit.
        whole = np.maximum(marked, _closed(marked, size))
        depth = blurred(whole, size / 40)
        own = nearby(grey[..., None], marked**4 * smoothstep(depth, 0.5, 0.95) ** 2, size / 30)[..., 0]
        behind = nearby(grey[..., None], (1 - blurred(whole, size / 150)).clip(0) ** 8, size / 60)[..., 0]
        apart = behind - own
        ground = blurred((grey - own) * apart / (apart**2 + 1), size / 500)  # its share of each pixel
        # A bright wall shows through thin hair and gaps, and would be stained.
        wall = smoothstep(ground, 0.1, 0.95) * smoothstep(apart, 25, 60)
        whole *= 1 - wall * (1 - mattes.skin) * smoothstep(depth, 0.97, 0.8)
        # Fair hair before a dark ground runs past its mask, and would keep a bright outline.
        rim = smoothstep(ground, 0.75, 0.2) * smoothstep(-apart, 40, 80) * smoothstep(depth, 0.2, 0.5)
        whole = np.maximum(whole, rim)
        hair = blurred(mattes.hair, size / 40) / (blurred(marked, size / 40) + 1e-3)
        fading = hair + (1 - hair) * near
        # Light passes through very fair hair. As deep a shadow as the skin's would make it flat grey.
        shadow = whole * fading * (1 - 0.55 * hair * smoothstep(own, 130, 210))
        # The masks run a little onto the wall, where more light would be a halo.
        inner = smoothstep(blurred(whole, size / 60), 0.65, 0.98)
        return cls(shadow[..., None], (whole * fading * inner)[..., None])

    def applied(self, gain: np.ndarray) -> np.ndarray:
        return gain * np.where(gain < 0, self.of_shadow, self.of_light)


def _closed(mask: np.ndarray, head_size: float) -> np.ndarray:
    """`mask`, without its narrow gaps."""
    small = rescale(mask, _CLOSING_HEAD / head_size)[0]
    closed = cv2.morphologyEx(small, cv2.MORPH_CLOSE, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (15, 15)))
    return cv2.resize(smoothstep(closed, 0.6, 1), mask.shape[::-1])


def without_shine(pixels: np.ndarray, gain: np.ndarray, mattes: Regions) -> np.ndarray:
    """Skin that falls into shadow loses the lamp's shine, which would otherwise be a grey patch."""
    skin = mattes.bare
    usual = np.average(pixels, axis=(0, 1), weights=skin + 1e-9).astype(np.float32) + 1
    level = pixels @ LUMINANCE / (usual @ LUMINANCE)
    # A burnt-out face is all shine, and has no colour left to go by.
    burnt = smoothstep(usual @ LUMINANCE, *_BURNT)
    usual += 0.7 * burnt * (0.9 * (usual @ LUMINANCE) * USUAL_SKIN - usual)
    shining = np.maximum(burnt, smoothstep(blurred(level, mattes.head_size / 150), 0.95, 1.2))
    share = skin * smoothstep(-gain[..., 1], 0.05, 0.45) * shining
    matt = usual * np.minimum(level, 0.6 + 0.4 * level)[..., None]
    return pixels + 0.8 * share[..., None] * (matt - pixels)


def _in_a_lit_room(grey: np.ndarray) -> np.ndarray:
    """The photo keeps its exposure, and some ambient light."""
    shading = cv2.GaussianBlur(grey, (0, 0), len(grey) / 11)  # finer detail belongs to the decoded face
    return 100 * (shading / (np.quantile(shading, 0.85) + 10) + _AMBIENT)
