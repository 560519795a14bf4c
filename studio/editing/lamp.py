"""The colour of the light in a photo, which fair hair and teeth must take on."""

import numpy as np

from studio.editing.colours import LUMINANCE, USUAL_SKIN
from studio.editing.mattes import Mattes
from studio.faces.masks import smoothstep

_SOFTENING = 8.0  # levels; keeps ratios tame near black
_LEEWAY = 0.07  # in log units: how far the skin alone may tint the light
_WARMEST_SKIN = 0.25  # its log of red over blue, beyond that of usual skin
# From pale skin to dark, the log of green over blue rises with that of red over green, give or take a little.
_SKIN_SLOPE, _ROSIEST_SKIN = 0.62, 0.04
_ROSE, _MOST_ROSE = np.array([0.7, 0, 0.6]), 0.11  # With more, or with more blue, grey hair looks lilac.
_AMBER = np.array([0.42, -0.05, -0.58])


def lamp_colour(mattes: Mattes) -> np.ndarray:
    """A factor for red, green and blue, which keeps the luminance.

    Skin may be tanned and a bright wall painted. So the light has the tint on which both agree,
    and is warmer still only where the skin is more orange than any real skin.
    """
    pixels, skin = mattes.pixels[::3, ::3].reshape(-1, 3), mattes.skin[::3, ::3].ravel()
    grey = pixels @ LUMINANCE
    of_skin = _tint(np.average(pixels, axis=0, weights=skin * grey**2 + 1e-9)) - _tint(150 * USUAL_SKIN)
    of_white = _tint(pixels[grey >= np.quantile(grey, 0.985)].mean(axis=0))
    size = float(np.linalg.norm(of_skin)) + 1e-6
    # In a grey photo, skin lacks its colour, but the light is not blue.
    agreed = np.clip(
        of_white @ of_skin / size + min(_LEEWAY, 0.4 * size) * (of_skin[0] > of_skin[2]), 0, size
    )
    red, green, blue = of_skin * agreed / size
    # Sallow skin is far more common than a green lamp, and green hair would be noticed.
    if green > blue:
        red = max(red, green + 0.3 * (green - blue))
    lacking = max(0, of_skin[0] - of_skin[2] - _WARMEST_SKIN - (red - blue))
    factor = np.exp(np.array([red, green, blue]) + lacking * _AMBER)
    return (factor / (factor @ LUMINANCE)).astype(np.float32)


def light_on_face(skin: np.ndarray, lamp: np.ndarray) -> np.ndarray:
    """A factor as the `lamp`, that goes more by this mean colour of the skin, but never towards green."""
    tint = 0.6 * (_tint(skin) - _tint(150 * USUAL_SKIN) - np.log(lamp))
    tint[0], tint[2] = max(tint[0], tint[1]), max(tint[2], 1.6 * tint[1] - 0.6 * tint[0])
    # Rosy skin is no violet light, so a slight tint counts for nothing.
    tint *= smoothstep(np.ptp(tint), 0.04, 0.2)
    factor = lamp * np.exp(tint)
    return (factor / (factor @ LUMINANCE)).astype(np.float32)


def rosy_light(skin: np.ndarray, lamp: np.ndarray) -> np.ndarray:
    """A factor beyond the `lamp`'s, if this mean colour of the skin is more violet than real skin is.

    What is white in the photo may lie in another light. Beside such a face, plain blond looks olive.
    """
    red, green, blue = _tint(skin) - np.log(lamp)
    beyond = max(0, _SKIN_SLOPE * (red - green) - (green - blue) - _ROSIEST_SKIN)
    factor = np.exp(_MOST_ROSE * np.tanh(beyond / _MOST_ROSE) * _ROSE)
    return (factor / (factor @ LUMINANCE)).astype(np.float32)


def print_veil(mattes: Mattes) -> np.ndarray:
    """The levels of RGB that a tinted print adds to black. Hair without it looks pasted on."""
    # A print's tint lifts every pixel, the head's too, which a navy collar does not.
    pixels, on_head = mattes.pixels[::4, ::4], (mattes.hair + mattes.skin)[::4, ::4] > 0.5
    if not on_head.any():
        return np.zeros(3, np.float32)
    blacks = np.array([np.quantile(each, 0.003, axis=0) for each in (pixels.reshape(-1, 3), pixels[on_head])])
    black = blacks[np.argmin(blacks[:, 2] - blacks[:, 1])].astype(np.float32)
    # Only a cold tint is the print's for certain. A warm one may be brown hair in shadow.
    return (black - black @ LUMINANCE).clip(-12, 12) * smoothstep(black[2] - black[1], 2, 9)


def _tint(colour: np.ndarray) -> np.ndarray:
    logs = np.log(colour + _SOFTENING)
    return logs - logs.mean()
