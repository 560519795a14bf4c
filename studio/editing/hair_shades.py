"""How a photo's own hair would be shaded if it were fair, and if it were black."""

from dataclasses import dataclass

import numpy as np

from studio.editing.colours import lab
from studio.editing.mattes import Mattes
from studio.editing.scalp import scalp_in
from studio.editing.strands import shading_of
from studio.faces.masks import blurred, smoothstep

_STRANDS = 7.5  # the usual contrast of the strands of fair hair, in L*
_FADED = 12.0  # the L* of black in a faded photo
_LEAST_GLOSS = 0.24  # as a log ratio


@dataclass(frozen=True)
class Shades:
    """Each has a value for every pixel of the hair."""

    share: np.ndarray  # of hair in the pixel
    fair: np.ndarray  # in L* from the mean
    roots: np.ndarray  # how much of its darkness fair hair keeps by the skin
    stays_dark: np.ndarray  # how much of a lightening is held back
    dark: np.ndarray  # as a factor on the mean
    stays_fair: np.ndarray  # how much of a darkening is held back
    scalp: np.ndarray  # the colour of the nearest skin

    @classmethod
    def of(cls, mattes: Mattes, own: np.ndarray, hair: np.ndarray, where: tuple[np.ndarray, ...]) -> "Shades":
        """`own` is the hair's L* and `hair` its share, all over the window. `where` picks the pixels."""

        def near(values: np.ndarray, per_head: float) -> np.ndarray:
            return blurred(values, mattes.head_size / per_head)[where]

        def size(values: np.ndarray) -> np.float32:
            return np.float32(np.sqrt(np.average(values**2, weights=share**4 + 1e-9)))

        share, level = hair[where], lab(mattes.pixels)[..., 0]
        black, usual, bright = np.quantile(own[where], (0.03, 0.5, 0.85)).astype(np.float32)
        # In a faded photo, black is grey, and would hide how dark the shadows are.
        shading = shading_of((own - 0.8 * min(_FADED, black)).clip(0), hair, mattes.head_size)
        light, gloss, strands = (each[where] for each in shading)
        depth, shine = (light + gloss) / (size(light + gloss) + 0.03), gloss / (size(gloss) + 0.02)
        fine = _STRANDS * strands * np.sqrt(share)

        # Hair that the camera took for plain black still has locks.
        locks = np.where(np.abs(gloss) > _LEAST_GLOSS * np.abs(shine), gloss, _LEAST_GLOSS * shine)
        # Light passes between fair strands, which softens the gloss and leaves only the deepest shadows.
        fair = 8 + 24 * np.tanh(light / 0.65) + 26 * np.tanh(locks / 0.9)
        fair -= 15 * smoothstep(depth, -0.1, -1.9) + 22 * smoothstep(near(level, 14), 16, 0)
        # Where the photo shows no strands, light hair would be flat paint. A shadow needs none.
        fair -= 9 * smoothstep(near(hair * np.abs(shading.strands), 25) / (near(hair, 25) + 1e-6), 0.52, 0.27)
        fair += (0.3 * (own[where] - usual - 6)).clip(0, 12)  # the photo's own glints
        # What is light at the hair's edge is mostly skin or wall that shows through it, and not gloss.
        inner = smoothstep(near(hair, 34), 0.55, 0.95)
        fair -= (1 - inner) * (0.75 * fair.clip(0) + 8)
        # Hair is darker at its roots, and where it meets the face. An even light band there looks painted.
        by_face, by_skin = (
            smoothstep(near(mattes.skin, 32) * (1 - 0.25 * strands), 0.02, 0.5),
            near(mattes.skin, 60),
        )
        fair -= by_face * (0.6 * fair.clip(0) + 16)
        roots = 0.42 * by_face * smoothstep(by_skin * (1 - 0.35 * strands), 0.02, 0.6)

        # Where the photo is black beside hair that is not, it has no strands to lighten, and stays a shadow.
        unlit = 0.6 * smoothstep(near(own, 40), 6, 1.5) * smoothstep(bright, 12, 25)
        # Before a dark ground, dark hair has no outline. Made fair, it must thin out, or it looks cut out.
        ground = (1 - mattes.hair - mattes.skin).clip(0, 1) ** 2
        outer = near(ground, 38)
        alike = smoothstep(np.abs(near(ground * level, 38) / (outer + 1e-4) - usual), 24, 10)
        fading = 0.9 * alike * smoothstep(outer * (1 - 0.3 * strands), 0.03, 0.6)
        kept = np.maximum.reduce([unlit, near(scalp_in(mattes) * hair, 45) / (near(hair, 45) + 1e-6), fading])
        # Between fair hair and skin no edge can be found. A dark one must fade in, strand by strand.
        hairline, bare = smoothstep(near(mattes.skin, 42), 0, 0.55), mattes.bare[..., None] ** 2 + 1e-6
        return cls(
            # Where hair thins out, it does so strand by strand.
            share=(share * (1 + 0.7 * (1 - share) * strands)).clip(0, 1),
            fair=fair + fine,
            roots=roots,
            stays_dark=1 - (1 - kept) * (1 - 0.6 * roots),
            scalp=near(mattes.pixels * bare, 30) / (near(bare, 30)[:, None] + 1e-9),
            # Black hair is deep, with a narrow gloss.
            dark=np.exp(0.65 * np.tanh(depth) + 0.8 * inner * np.tanh(shine / 2) + 0.045 * fine - 0.35),
            stays_fair=(0.85 * hairline * (1 - 0.5 * (1 - hairline) * strands)).clip(0, 1),
        )
