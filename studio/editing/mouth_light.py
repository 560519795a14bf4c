"""How a photo's light would fall on teeth, going by the face around them."""

import numpy as np
from scipy.ndimage import gaussian_filter1d

from studio.editing.colours import LUMINANCE, lab, rgb, tints_by_level
from studio.faces.masks import blurred, hull, smoothstep
from studio.faces.shape import eye_span

_BLEED = np.array([0, 4, -3.5], np.float32)  # in L*a*b*, against real smiles in large photos
_OVER_SHINE = 1.12  # the L* of teeth before the lips shade them, over that of a shine on the skin
_LIGHTER = 14  # in L*: the least by which teeth outshine the skin around them
_HARD = (0.7, 1.5)  # ranges of log brightness around the nose. A studio's light gives about 0.45.


def hardness(pixels: np.ndarray, landmarks: np.ndarray) -> float:
    """From 0 to 1: how deep the shadows on the face are."""
    cheeks = (landmarks[[2, 14]] + landmarks[[31, 35]]) / 2
    middle = hull(np.vstack([landmarks[[29, 48, 54]], cheeks]), pixels.shape) > 0
    grey = np.append(blurred(pixels @ LUMINANCE, 0.02 * eye_span(landmarks))[middle], 128)
    return float(smoothstep(np.ptp(np.log(np.quantile(grey, (0.07, 0.93)).clip(0) + 20)), *_HARD))


def enamel_colour(colour: np.ndarray, skin: np.ndarray, shine: float, colourful: float) -> np.ndarray:
    # The network learnt from small photos, in which the red of the lips bleeds into the teeth.
    tooth = lab(colour) - colourful * _BLEED
    # Teeth are lighter than the skin and less red. In a warm light, they are neither blue nor green.
    lightness, red, yellow = lab(skin)
    # On dark skin, a shine says best how bright the light is.
    tooth[0] += 0.6 * np.clip(_OVER_SHINE * shine - tooth[0], 0, 14) * smoothstep(lightness, 80, 60)
    tooth[0], tooth[2] = min(max(tooth[0], lightness + _LIGHTER), 98), max(tooth[2], 0.33 * yellow)
    least = max(0.27 * tooth[2], 0.55 * tooth[2] - 4.5)
    tooth[1] = min(max(tooth[1], least), max(0.55 * red, 0))
    # Teeth with less red than the skin beside them look grey, however pale they are.
    return np.maximum(rgb(tooth), (1.08 * colourful * skin[0], 0, 0))


def shine_on(pixels: np.ndarray, landmarks: np.ndarray) -> float:
    """The L* of the brightest spots between the brows and the nostrils."""
    spots = np.vstack([pixels[hull(landmarks[17:36], pixels.shape) > 0][::5], (0, 0, 0)])
    return float(np.quantile(lab(spots)[:, 0], 0.99))


def deepest_shadow(pixels: np.ndarray, landmarks: np.ndarray) -> np.ndarray:
    """The colour of a hollow. In a faded or very bright photo, it is little darker than the nostrils."""
    black = _darkest(pixels[::2, ::2].reshape(-1, 3), 0.004)
    black[2] = min(black[2], black[0] + 8)  # A blue sky or shirt is no tint of the print.
    nose = hull(landmarks[[30, 31, 35, 50, 52]], pixels.shape) > 0
    eyes = hull(landmarks[36:48], pixels.shape) > 0
    if not (nose.any() and eyes.any()):
        return black
    nostrils, lashes = _darkest(pixels[nose], 0.02), _darkest(pixels[eyes], 0.02)
    # Seen from above, a nose shows no nostrils.
    level = min(0.75 * nostrils @ LUMINANCE, 1.1 * lashes @ LUMINANCE, 85)
    return np.maximum(
        black * min(1, 70 / (black @ LUMINANCE + 1)), nostrils * level / (nostrils @ LUMINANCE + 1)
    )


def with_own_shadows(
    inside: np.ndarray, pixels: np.ndarray, landmarks: np.ndarray, shaded: np.ndarray
) -> np.ndarray:
    """What is `shaded` takes the tint that the face has where it is as dark. Grey looks pasted on."""
    face = pixels[hull(landmarks[[29, 2, 48, 57, 54, 14]], pixels.shape) > 0][::3]
    levels = (inside @ LUMINANCE).clip(0, 255)
    own = tints_by_level(face, np.ones(len(face)), 12)[levels.astype(int)]
    # Below the face's darkest colour, its tint fades towards black.
    own *= ((levels + 10) / (np.min(face @ LUMINANCE, initial=255) + 25)).clip(max=1)[..., None]
    share = 0.75 * shaded * smoothstep(levels, 250, 50)
    return inside + share[..., None] * (own + levels[..., None] - inside)


def _darkest(colours: np.ndarray, share: float) -> np.ndarray:
    return (255 - brightest(255 - colours, share)).clip(0)


def light_by_column(photo: np.ndarray, span: float) -> np.ndarray:
    """The light in each column, so that a shadow across the lips falls on the teeth too."""
    columns = gaussian_filter1d(np.quantile(photo @ LUMINANCE, 0.8, axis=0), 0.07 * span) + 10
    middle = columns[len(columns) // 4 : 1 + 3 * len(columns) // 4].max()
    return (1.1 * columns[:, None] / middle).clip(max=1) ** 0.8


def brightest(colours: np.ndarray, share: float) -> np.ndarray:
    grey = colours @ LUMINANCE
    return colours[grey >= np.quantile(grey, 1 - share)].mean(axis=0) + 4
