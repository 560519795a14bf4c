"""Changing the colour of a photo's hair as the decoded colour changes, and keeping its strands."""

import numpy as np

from studio.editing.colours import LUMINANCE, lab, log_gain, rgb, with_gain
from studio.editing.hair_curves import HairCurves, kind_shares
from studio.editing.hair_shades import Shades
from studio.editing.lamp import lamp_colour, light_on_face, print_veil, rosy_light
from studio.editing.mattes import Mattes
from studio.editing.own_light import with_own_light
from studio.faces.masks import smoothstep
from studio.models.hair_light import USUAL_COLOURS

_STREAKS = 12.0  # how far the a* and b* of natural hair stray from their mean
# How the a* and the b* within one head of hair rise and fall with its L*, after CelebA's training photos.
_TONES = (0, 8, 17, 32, 47, 62, 77, 90, 100)
_TINTS = ((0.05, 0.7, 0.97, 1, 0.9, 0.72, 0.5, 0.25, 0.05), (0.05, 0.42, 0.64, 0.86, 1, 0.98, 0.8, 0.5, 0.05))
_BLACK_HAIR = 14.0  # its L*
_SKIN_RED, _SKIN_CHROMA = 16.0, 26.0  # the usual a* and chroma of skin in CelebA
_SOFTENING = 8.0  # levels; keeps ratios tame near black
_STRANDS = 0.125  # their usual contrast, in log units
# For each of `hair-light`'s kinds: the share of its red that its blue lacks, and a gain in log brightness.
_LEAST_WARMTH, _LIFTS = np.array([(0.17, 0.25, 0.1, 0.06), (-0.16, -0.07, 0.06, 0.15)], np.float32)
_REDDER = np.array([0.16, 0.09, 0, 0.08], np.float32)  # for the same kinds: how much less yellow than blond
_GLOSSES = np.array(
    [0.5, 0.25, 0, 0], np.float32
)  # likewise: how much brighter a gloss is than the curves say
_GREYS_WARMTH = 0.13  # the most of its red that its blue lacks
_MOST_CAST = 9.0  # the a* of a print's shadows that hair takes
_KIND_REDS = np.array([-2, 4, 2, -3], np.float32)  # each kind's a* over that
_RED = np.array([1.7, -0.55, 0], np.float32)  # levels of RGB for a unit of a*
_FADED = 40  # the level of black in a faded photo, at most
_WELL_LIT = 80.0  # the L* of the brightest parts of a photo in good light


class Hair:
    """The pixels of a photo that are hair."""

    def __init__(self, mattes: Mattes, curves: HairCurves) -> None:
        self.where = np.nonzero(mattes.hair > 0.01)
        self.pixels = mattes.hair_pixels[self.where].clip(0, 255)
        # Hair is lit as the rest of the photo is: dimly in a dim one, and without colour in a grey one.
        around = lab(mattes.pixels[::4, ::4])
        self.light = float(np.clip(np.quantile(around[..., 0], 0.98) / _WELL_LIT, 0.4, 1))
        self.colourful = float(smoothstep(np.quantile(np.hypot(around[..., 1], around[..., 2]), 0.95), 2, 6))
        if not len(self.pixels):
            return
        self.lab, own = lab(self.pixels), lab(mattes.hair_pixels)[..., 0]
        weights = mattes.hair[self.where] ** 4 + 1e-9
        self.weights = weights / weights.sum()
        self.mean = np.average(self.lab, axis=0, weights=weights).astype(np.float32)
        # Red that the shadows share with the hair is the print's cast. Without it, brown looks olive.
        shadows = around[(around[..., 0] < 35) & (mattes.hair + mattes.skin < 0.1)[::4, ::4], 1]
        self.cast = min(self.mean[1], np.quantile(shadows, 0.3)) if len(shadows) > 50 else 0
        self.lamp = lamp_colour(mattes)
        self.black = 0.6 * np.quantile(mattes.pixels[::2, ::2] @ LUMINANCE, 0.0002).clip(max=_FADED)
        self.veil = print_veil(mattes)
        # A photo whose skin is muted has muted hair too, and above all less red.
        skin = np.average(around, axis=(0, 1), weights=mattes.skin[::4, ::4] ** 4 + 1e-9)
        self.vividness = np.clip(
            [skin[1] / _SKIN_RED, np.sqrt(np.hypot(*skin[1:]) / _SKIN_CHROMA)], (0.6, 0.76), 1
        )
        self.face_light = light_on_face(rgb(skin), self.lamp) ** self.colourful
        self.rosy_light = rosy_light(rgb(skin), self.lamp) ** self.colourful
        red, green, blue = rgb(skin) / self.lamp
        self.yellowest = float(np.clip(0.15 + (green - blue) / max(red - blue, 1), 0.56, 0.7))
        self.shades = Shades.of(mattes, own, self.where)
        self.lit = curves.colours(np.column_stack(self.where[::-1]) + mattes.window[:2], self.shades.tones)

    def recolour(self, image: np.ndarray, before: np.ndarray, after: np.ndarray, *, dyed: float = 0) -> float:
        """In place, on the `float32` pixels of the mattes' window. `before` and `after` are RGB.

        `dyed` is how far s asks for another kind of hair, however near the two decoded colours lie.
        Returns how far dark hair was lightened, from 0 to 1.
        """
        if not len(self.pixels):
            return 0
        change = (lab(after) - lab(before)) * np.array([1, self.colourful, self.colourful])
        # Dark blond hair is decoded much as grey is, so the change alone would leave it as it was.
        if (lacking := lab(after)[0] - self.mean[0]) > 0:
            change[0] += dyed * max(0, lacking - change[0])
        black = float(smoothstep(lab(after)[0], 1.5 * _BLACK_HAIR, _BLACK_HAIR))
        if change[0] > 0:  # A dim light holds this back, and no hair is made lighter to make it black.
            change *= self.light * (1 - black * np.array([1, 1 - dyed, 1 - dyed]))
            # Black hair hides its locks, and bears less lightening than brown before it looks painted.
            change[0] *= 0.92 + 0.08 * smoothstep(self.mean[0], 8, 24)
        else:  # White hair in a bright light makes a light blond.
            change[0] *= 1 - 0.5 * smoothstep(lab(after)[0], 35, 48)
            # Dark hair takes little of that light, and would look grey with it.
            brighter = max(0, self.mean[0] - lab(before)[0])
            change[0] -= 0.7 * brighter * smoothstep(-change[0], 0, 20) * smoothstep(lab(after)[0], 40, 25)
            # The decoder may overrate how fair the hair is, and brown would then come out black.
            change[0] = max(change[0], min(0, 0.9 * lab(after)[0] * self.light - self.mean[0]))
        if np.abs(change).max() < 0.3:
            return 0
        lightness = float(
            np.clip(self.mean[0] + change[0], min(self.mean[0], _BLACK_HAIR * self.light) + 0.1, 82)
        )
        strength = float(smoothstep(np.sqrt(np.square(change).sum()), 0, 16))
        anew, shades = float(smoothstep(np.linalg.norm(change * (1, 0.45, 0.3), axis=0), 2, 16)), self.shades
        anew = max(anew, dyed)
        recoloured = self._tinted(lightness, change, after, strength) if anew < 1 else self.pixels
        if anew:
            recoloured = recoloured + anew * (self._lit(lightness, after) - recoloured)
            recoloured = with_own_light(
                recoloured, self.lab[:, 0], self.mean[0], lightness, anew * kind_shares(after)[3]
            )
        # A darker dye lightens no shadow, which would turn a dark collar or a nape into grey strands.
        lifted = (self.pixels @ LUMINANCE + 2) / (recoloured @ LUMINANCE).clip(1)
        recoloured = recoloured * lifted.clip(max=1)[:, None] ** max(
            black, float(smoothstep(-change[0], 0, 4))
        )
        # Thin dark hair shows the scalp, and no rim of white.
        thin = np.minimum(self.pixels, shades.scalp)
        recoloured += float(smoothstep(-change[0], 2, 16)) * shades.stays_fair[:, None] * (thin - recoloured)
        # What stays dark must not stay brown among grey hair.
        dark = recoloured * ((self.pixels @ LUMINANCE) / (recoloured @ LUMINANCE + 1e-3).clip(1))[:, None]
        dark = self.pixels + shades.dyed_dark[:, None] * (dark - self.pixels)
        recoloured += float(smoothstep(change[0], 0, 26)) * shades.stays_dark[:, None] * (dark - recoloured)
        # The matte errs towards hair, so that lightening leaves no dark lines. Darkening would thicken it.
        darker = smoothstep((self.pixels - recoloured) @ LUMINANCE, 0, 15)
        hue = ((recoloured.clip(0) + 20) / (recoloured.clip(0) @ LUMINANCE + 20)[:, None]) ** 0.4
        recoloured += (darker * shades.shows_through)[:, None] * (hue * shades.behind - recoloured)
        image[self.where] += shades.share[:, None] * (recoloured - self.pixels)
        return float(smoothstep(change[0], 2, 20) * smoothstep(self.mean[0], 50, 35))

    def _tinted(self, lightness: float, change: np.ndarray, after: np.ndarray, strength: float) -> np.ndarray:
        """Hair that stays about as light keeps its own shading."""
        own = self.lab[:, 0]
        stretched = (own - self.mean[0]) * np.clip(((lightness + 5) / (self.mean[0] + 5)) ** 0.55, 0.3, 1.35)
        room = np.where(stretched > 0, 0.8 * (100 - lightness), lightness).astype(np.float32)
        new = lightness + stretched + strength * (room * np.tanh(stretched / room) - stretched)
        # A shadow is no lighter for darker hair, and a black one stays nearly black.
        new = np.minimum(new, own + max(0, change[0]) * (0.35 + own / 12))
        # Vivid hair that loses its colour must not overshoot into blue.
        least = 0.8 * self.colourful * lab(after)[1:] * self.light
        aim = self.vividness * np.maximum(self.mean[1:] + change[1:], least)
        aim[0] = max(aim[0], self.cast)
        streaks = _STREAKS * np.tanh((self.lab[:, 1:] - self.mean[1:]) / _STREAKS)
        tint = aim * _tints(new) / _tints(max(lightness, _BLACK_HAIR)) + 0.35 * streaks
        shifted = self.lab[:, 1:] + change[1:]
        return rgb(np.column_stack([new, shifted + strength * (tint - shifted)])) * self.lamp ** (
            0.85 * strength
        )

    def _lit(self, lightness: float, after: np.ndarray) -> np.ndarray:
        """Lighter or darker hair takes the light in another way, which `hair-light` knows."""
        kinds = kind_shares(after)
        lit = np.tensordot(kinds, self.lit, 1)
        # The network reads dark skin as a dim light. So it has only part of the say on the mean colour.
        vividness = self.vividness ** (1 - 0.6 * kinds[1])
        plain = rgb(np.append(lightness, self.colourful * vividness * self.light * lab(after)[1:]))
        plain = log_gain(self.weights @ lit, plain * self.lamp, _SOFTENING)
        learnt = log_gain(kinds @ USUAL_COLOURS, after, _SOFTENING)
        level = plain.mean() + np.clip(0.5 * (learnt - plain).mean(), -0.12, 0.14) + kinds @ _LIFTS
        # It reads pale skin as a cold light, in which brown is no different from black.
        say = 0.7 - 0.5 * kinds[1] * (plain[0] - plain[2] > learnt[0] - learnt[2])
        hue = (1 - say) * (plain - plain.mean()) + say * self.colourful * (learnt - learnt.mean())
        lit = with_gain(lit, (level + hue).astype(np.float32), _SOFTENING)
        # It takes all beside the neck for a deep shadow, but light passes through a lone fair lock.
        dimmer = (0.85 * self.weights @ lit[:, 1] / lit[:, 1].clip(10)).clip(1)
        lit *= (dimmer ** (0.7 * kinds[2:].sum() * self.shades.lit_through))[:, None]
        # The network learnt from photos that were too small to show strands.
        lit = with_gain(lit, _STRANDS * self.shades.strands[:, None] * (1.3 - lit[:, 1:2] / 255), 25)
        lit = with_gain(lit, (kinds[2:].sum() * (self.shades.glints + self.shades.shade))[:, None], 25)
        # Fair hair pales where it is bright, or it looks like brass.
        lit += 0.3 * kinds[2] * smoothstep(lit[:, 1:2], 40, 200) * (lit[:, 1:2] - lit)
        # Hair that is a little greener than the skin looks khaki, and a red wall must not make it pink.
        red, green, blue = (lit / self.lamp).T
        blue = np.minimum(blue, red * (1 - self.colourful * self.vividness[0] * (kinds @ _LEAST_WARMTH)))
        yellowest = self.yellowest - kinds @ _REDDER
        green = green.clip(*(blue + share * (red - blue) for share in (yellowest - 0.08, yellowest)))
        # Warm hair passes for a warm light, in which grey would be an ash blond.
        warmth = float(self.weights @ (red - blue) / (self.weights @ red + 1))
        silver = kinds[3] * (1 - _GREYS_WARMTH * np.tanh(warmth / _GREYS_WARMTH) / (warmth + 1e-6))
        # Its shadows, and what the skin lights, do stay warm.
        silver = silver * (1 - 0.7 * self.shades.by_face) * (0.4 + 0.6 * smoothstep(green, 35, 110))
        red, blue = (each + silver * (green - each) for each in (red, blue))
        # Hair of a single hue looks like a tinted print, but grey hair keeps few of its old streaks.
        tints = (1 - 0.6 * kinds[3]) * self.shades.tints
        lit = np.column_stack([red, green, blue]) * self.lamp * np.exp(tints)
        # Beside skin, a grey that is merely yellow looks green.
        yellow = kinds[3] * (lit @ np.array([-0.4, 0.95, -0.6], np.float32)).clip(0)
        lit += yellow[:, None] * np.array([0.3, -0.4, 0.6], np.float32)
        # The gloss of black hair has the colour of the light on the face. A grey one looks pasted on.
        lit *= (self.face_light / self.lamp) ** (kinds[0] + 0.5 * kinds[1])
        lit *= self.rosy_light ** (kinds[2] + 0.7 * kinds[3])
        lit *= 1 + kinds @ _GLOSSES * self.shades.gloss[:, None]
        # No hair is blacker than the pupils in a faded photo.
        lit *= np.hypot(1, self.black / (lit @ LUMINANCE).clip(2))[:, None]
        lit += self.veil * (1 - lit / 255)
        # Beside shadows that a print has reddened, hair that is less red looks olive.
        lacking = (min(self.cast, _MOST_CAST) - lab(self.weights @ lit)[1] + _KIND_REDS @ kinds).clip(0)
        reddened = smoothstep(np.array(self.cast, np.float32), 2, 6)
        return lit + lacking * reddened * _RED * (1 - lit[:, 1:2] / 255)


def _tints(lightness: np.ndarray | float) -> np.ndarray:
    return np.column_stack([np.interp(lightness, _TONES, each) for each in _TINTS])
