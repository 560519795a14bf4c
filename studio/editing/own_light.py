"""What dyed hair keeps of the lightness that the photo gave it."""

import numpy as np

from studio.editing.colours import lab, rgb
from studio.faces.masks import smoothstep


def with_own_light(dyed: np.ndarray, own: np.ndarray, mean: float, aim: float, grey: float) -> np.ndarray:
    """`dyed` is RGB, and `grey` from 0 to 1. The rest are L*: each pixel's, their mean and its aim."""
    colours, lift = lab(dyed), np.array(max(0, aim - mean))
    lightened = smoothstep(lift, 2, 14)
    # Fair hair that greys only loses its colour. Any new shading would show where the matte errs.
    colours[:, 0] += grey * (1 - lightened) * (own + (lift + 6) * (1 - own / 100) - colours[:, 0])
    # A lighter dye dims no highlight, which would be a flat, grey patch.
    before, after = np.log(np.clip([mean, mean + 0.8 * lift], 3, 97) / 100)
    short = 100 * (own / 100) ** float(after / before) - colours[:, 0]
    gained = lightened * smoothstep(own - mean, 0, 40) * 4 * np.logaddexp(0, short / 4)
    colours[:, 1:] *= np.sqrt((1 - gained / (101 - colours[:, 0])).clip(0))[:, None]
    colours[:, 0] += gained
    return rgb(colours)
