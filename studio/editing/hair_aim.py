"""What colour of hair two decoded images ask for, and how firmly."""

import numpy as np

from studio.editing.colours import lab, rgb
from studio.faces.masks import smoothstep
from studio.models.network import Layers

# In a mean over many heads, skin and lamps give grey hair the first chroma, and dull brown to the second.
_CHROMA = (9.5, 14.0)
_ANOTHER_KIND = (4.0, 11.0)  # distances in L*a*b* between the typical colours of two values of s


def aimed_hair_colour(before: Layers, after: Layers) -> np.ndarray:
    """The further s changes the colour, the less is kept of the hair's own tint."""
    usual, typical = (_purer(lab(each.typical_hair_colour)) for each in (before, after))
    share = 0.85 * max(
        float(smoothstep(np.linalg.norm(typical - usual, axis=0), 0, 8)), _chosen(before, after)
    )
    aim = lab(after.hair_colour) * (1 - share) + share * typical
    return rgb(aim)


def dyed_share(before: Layers, after: Layers) -> float:
    usual, typical = (lab(each.typical_hair_colour) for each in (before, after))
    # Hair that is nearly there keeps most of its own shading, but black has no room for brown highlights.
    nearly = _chosen(before, after) * float(np.interp(typical[0], (17, 24), (1, 0.35)))
    return max(float(smoothstep(np.linalg.norm(typical - usual, axis=0), *_ANOTHER_KIND)), nearly)


def _chosen(before: Layers, after: Layers) -> float:
    """From 0 to 1: how far s settles on one kind. Hair that is read as mostly that may look otherwise."""
    doubt = 1 - before.hair_kinds
    settled = smoothstep((after.hair_kinds - before.hair_kinds) / doubt.clip(1e-3), 0.3, 1)
    return float((settled * smoothstep(doubt, 0.05, 0.15)).max(initial=0))


def _purer(colour: np.ndarray) -> np.ndarray:
    vividness = 0.5 + np.interp(colour[0], (25, 50), (0.52, 0.72)) * smoothstep(
        np.hypot(*colour[1:]), *_CHROMA
    )
    # The skin that shows through hair makes its mean too pink.
    return colour * (1.05, (0.6 + 0.25 * vividness) * vividness, 1.05 * vividness)
