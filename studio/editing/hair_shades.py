"""Which strands of a photo's hair are its light ones, and where dye must be held back."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.special import expit, logit

from studio.editing.colours import LUMINANCE, lab
from studio.editing.mattes import Mattes
from studio.editing.own_detail import OwnDetail
from studio.editing.rims import showing_through, without_rims
from studio.editing.scalp import scalp_in
from studio.editing.strands import shading_of
from studio.faces.masks import blurred, smoothstep
from studio.models.hair_light import LIGHT_SHARE, normal_scores

_LOCKS = np.array([0.1, 0.35, 0.66, 0.55])  # how plainly each of `hair-light`'s kinds shows them
_CONTRASTS = np.array([0.75, 0.72, 0.52, 0.46])
_BROKEN = np.array([0.7, 0.45, 0, 0])[:, None]
_FILLED = np.array([0, 0.2, 0.55, 0.45])[:, None]
_SUNK = np.array([0.85, 0.45, 0, 0])[:, None]
_EXPOSED = (9.0, 24.0)  # the L* across which hair comes to show all its detail
_SMOOTH = (0.012, 0.04)  # the same, for the size of its detail, in log units
_FADED = 12.0  # the L* of black in a faded photo
_LEAST_GLOSS = 0.24  # as a log ratio


@dataclass(frozen=True)
class Shades:
    """Each has a value for every pixel of the hair."""

    share: np.ndarray  # of hair in the pixel
    shows_through: np.ndarray  # how much of that share may be the brighter skin or wall behind it
    behind: np.ndarray  # the hue of that skin or wall, at the pixel's own brightness
    tones: np.ndarray  # as `normal_scores`, in a row for each kind of hair
    strands: np.ndarray  # what is finer than the tones, in units of its usual contrast
    glints: np.ndarray  # log gains for the strands in a highlight, which the tones would flatten
    gloss: np.ndarray  # from 0 to 1: where the hair mirrors the lamp, as dark hair would too
    lit_through: np.ndarray  # from 0 to 1: a lock that hangs alone before something bright
    shade: np.ndarray  # a log gain: how much less light falls here than on the face
    by_face: np.ndarray  # from 0 to 1
    tints: np.ndarray  # as `OwnDetail`'s
    stays_dark: np.ndarray  # how much of a lightening is held back
    dyed_dark: np.ndarray  # how far what stays dark takes the new hue all the same
    stays_fair: np.ndarray  # how much of a darkening is held back
    scalp: np.ndarray  # the colour of the nearest skin

    @classmethod
    def of(cls, mattes: Mattes, own: np.ndarray, where: tuple[np.ndarray, ...]) -> "Shades":
        """`own` is the hair's L*, all over the window. `where` picks the pixels."""
        hair = mattes.hair

        def near(values: np.ndarray, per_head: float) -> np.ndarray:
            return blurred(values, mattes.head_size / per_head)[where]

        def own_near(per_head: float) -> np.ndarray:
            return near(own * hair, per_head) / (near(hair, per_head) + 1e-6)

        def size(values: np.ndarray) -> np.float32:
            return np.float32(np.sqrt(np.average(values**2, weights=share**4 + 1e-9)))

        own = without_rims(own, hair, mattes.head_size)
        share, level = hair[where], lab(mattes.pixels)[..., 0]
        black, usual = np.quantile(own[where], (0.03, 0.5)).astype(np.float32)
        # In a faded photo, black is grey, and would hide how dark the shadows are.
        lightness, grain = ((each - 0.8 * min(_FADED, black)).clip(0) for each in (own, mattes.grain))
        shading = shading_of(lightness, grain, hair, mattes.skin, mattes.head_size, mattes.blur)
        light, gloss, strands, streaks, _, wisps = (each[where] for each in shading)
        # Hair that the camera took for plain black still has locks.
        locks = np.tanh(gloss * max(1, _LEAST_GLOSS / (size(gloss) + 0.02)) / 0.7)
        broad = LIGHT_SHARE * np.tanh(light / 0.9) + 0.7 * locks
        # What is light at the hair's edge is mostly skin or wall that shows through it, and not gloss.
        broad -= (edge := smoothstep(near(hair, 34), 0.95, 0.55)) * 0.75 * broad.clip(0)
        broad = normal_scores(broad, share)
        # What lacks gloss is black in dark hair, but need not lie in shadow.
        broad -= 0.2 * broad.clip(max=0)
        streaks -= smoothstep(near(hair, 70), 0.95, 0.7) * streaks.clip(0)
        tones = 0.85 * broad + _LOCKS[:, None] * streaks * np.sqrt(share) * np.interp(
            broad, (-1.2, 0.5), (0.44, 0.62)
        )
        # Hair that is light enough to show its own shading needs less of that.
        seen = shading.detail[where] + LIGHT_SHARE * light
        seen = normal_scores(seen - edge * 0.6 * seen.clip(0), share)
        tones += 0.7 * smoothstep(own_near(16), 5, 17) * (seen - tones)
        # Fair hair scatters the light, so its locks differ less than their ranks say, and its sides more.
        tones = _CONTRASTS[:, None] * (tones + 0.45 * (tones + 0.8).clip(max=0)) + 0.55 * np.tanh(light / 0.9)
        # Well-exposed hair shows its true strands, and any that are drawn over them look like oil paint.
        shown = smoothstep(own_near(30), *_EXPOSED)
        shown *= 0.4 + 0.6 * smoothstep(usual, *_EXPOSED)  # The light part of black hair is only its gloss.
        detail = OwnDetail.of(mattes, own, hair, where, edge)
        # Hair that is burnt out, or as smooth as wax, has nothing to show either.
        shown *= (plain := smoothstep(detail.size, *_SMOOTH))
        strands += (1 - plain) * 0.7 * wisps
        tones += shown * (detail.in_place_of(tones) - tones)
        strands += 0.85 * shown * (detail.strands - strands)
        # What the camera took for plain black need not lie in deep shadow, and would be a blotch.
        tones += 1.4 * _FILLED * (1 - shown) * (-0.3 - detail.broad(tones.T, 24).T).clip(0)
        # Light spreads within fair hair, and fills its narrow shadows. Left dark, they look like ink.
        lines = (tones - detail.broad(tones.T, 110).T).clip(max=0)
        tones -= _FILLED * lines
        # Hair is darker where it meets the face.
        by_face = smoothstep(near(mattes.skin, 32) * (1 - 0.25 * strands), 0.02, 0.5)
        tones -= by_face * (0.3 * tones.clip(0) + 0.5)
        # A thin lock on bright skin or before a bright wall is lit through. Left dark, it is an outline.
        thin = smoothstep(near(hair, 55), 0.97, 0.7) * smoothstep(mattes.contrast[where], 40, 110)
        tones += 1.3 * _FILLED * thin * (-0.3 - tones).clip(0)

        # Before a dark ground, dark hair has no outline. Made fair, it must thin out, or it looks cut out.
        ground = (1 - mattes.hair - mattes.skin).clip(0, 1) ** 2
        outer = near(ground, 38)
        alike = smoothstep(np.abs(near(ground * level, 38) / (outer + 1e-4) - usual), 24, 10)
        fading = 0.9 * alike * smoothstep(outer * (1 - 0.3 * strands), 0.03, 0.6)
        # What is plain black there may be a hat or a shadow, and has no strands to lighten.
        dark_ground = smoothstep(near(ground * level, 7) / (near(ground, 7) + 1e-6), 22, 10)
        unlit = smoothstep(own_near(14) + 0.8 * streaks, 7, 1) * (0.85 * dark_ground + 0.12)
        # Amid hair, it would be a hole.
        unlit *= 1 - 0.8 * smoothstep(near(hair + mattes.skin, 12), 0.7, 0.93)
        unlit = np.maximum(unlit, 0.9 * smoothstep(np.average(unlit, weights=share), 0.45, 0.7))
        # Dye leaves the roots by the face darker. An even light band there looks painted.
        roots = 0.3 * smoothstep(near(mattes.skin, 50) * (1 - 0.35 * strands), 0.02, 0.6)
        # The gap between a cheek and the hair behind it is dark, whatever the hair's colour.
        gap = smoothstep(near(mattes.skin, 22), 0.03, 0.35) * smoothstep(
            own_near(90) / (usual + 1), 0.9, 0.35
        )
        roots = np.maximum(roots, 0.55 * gap * (1 - thin * smoothstep(near(hair, 30), 0.55, 0.35)))
        # It fades into the hair, but no dye may spread back onto it.
        scalp = scalp_in(mattes) * hair
        on_scalp = np.maximum.reduce([near(scalp, each) / (near(hair, each) + 1e-6) for each in (45, 140)])
        kept = np.maximum.reduce([unlit, on_scalp, fading])
        # Between fair hair and skin no edge can be found. A dark one must fade in, strand by strand.
        hairline, bare = smoothstep(near(mattes.skin, 42), 0, 0.55), mattes.bare[..., None] ** 2 + 1e-6
        # Fair hair has dark depths between its locks, and more of them where it was dark by nature.
        depths = smoothstep(0.8 * tones[2] + 0.4 * streaks + 0.2 * strands, 0.1, -2.0)
        roots = 1 - (1 - roots) * (1 - 0.38 * depths * (1 - 0.8 * shown))
        # Real dark hair is mostly shadow, with a sparse gloss. An even spread of tones looks like charcoal.
        tones -= _SUNK * smoothstep(tones, -2.5, 0.3) * (1 - 0.6 * smoothstep(tones, 2, 5))
        # A broad gloss on dark hair is broken into strands, or it looks like plastic.
        broken = _BROKEN * smoothstep(tones, 0.3, 2.5) * (0.7 - 0.5 * (wisps + strands)).clip(0, 2)
        beyond = (tones[2] - 1.4 * np.tanh(tones[2] / 1.4)).clip(0)[:, None]
        glints = (beyond - 0.7 * detail.broad(beyond, 60))[:, 0] + 0.35 * np.tanh(beyond[:, 0]) * (
            wisps + strands
        )
        through, behind = showing_through(mattes, hair, where)
        doubt = 0.25 + 0.75 * smoothstep(mattes.contrast[where], 90, 30)
        # Where dyed hair is as light as the skin behind it, only its shadows tell its locks apart.
        soft = near(hair, 130)
        share = share + 0.35 * (1 - doubt) / 0.75 * (soft - share).clip(max=smoothstep(soft, 0.5, 0.8))
        return cls(
            # Where the matte cannot see the edge, it is a haze. Hair thins out strand by strand.
            share=expit(
                (1 + 0.25 * doubt) * logit(share.clip(1e-4, 1 - 1e-4)) + 0.6 * doubt * wisps * np.sqrt(soft)
            ),
            shows_through=through,
            behind=behind,
            tones=2.4 * np.tanh(tones / 2.2) - broken,
            strands=strands * np.sqrt(share),
            glints=0.25 * np.tanh(0.7 * glints) * (1 - edge),
            gloss=smoothstep(tones[0] + 0.6 * (wisps + strands), 1.5, 5.5) * (1 - edge),
            lit_through=thin * smoothstep(near(hair, 16), 0.4, 0.22),
            shade=_shade(mattes)[where],
            by_face=smoothstep(near(mattes.skin, 24), 0.03, 0.45),
            tints=detail.tints * shown[:, None],
            stays_dark=1 - (1 - kept) * (1 - roots * (1 - 0.6 * thin)),
            dyed_dark=(1 - on_scalp) * (1 - 0.6 * fading),
            scalp=near(mattes.pixels * bare, 30) / (near(bare, 30)[:, None] + 1e-9),
            stays_fair=(0.7 * np.sqrt(doubt) * hairline * (1 - 0.25 * wisps)).clip(0, 1),
        )


def _shade(mattes: Mattes) -> np.ndarray:
    """Hair beside a cheek or a neck that is in shadow lies in that shadow too."""
    level, head = np.log(mattes.pixels @ LUMINANCE + 20), mattes.head_size
    lit = np.quantile(np.append(level[mattes.bare > 0.9], 3), 0.7)
    skin = cv2.erode(mattes.bare, np.ones((round(head / 60) | 1,) * 2)) ** 2
    beside = blurred((level - lit) * skin, head / 9) / (blurred(skin, head / 9) + 0.02)
    # With all of it, one side looks undyed.
    return (0.45 * (beside + 0.1).clip(-0.35, 0)).astype(np.float32)
