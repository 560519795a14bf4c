"""Drawing the decoded inside of a mouth on a photo whose lips an edit has parted."""

import cv2
import numpy as np
from scipy.interpolate import PchipInterpolator

from studio.editing.colours import LUMINANCE, lab
from studio.editing.focus import blur_of, grain_like
from studio.editing.mouth_light import (
    brightest,
    deepest_shadow,
    enamel_colour,
    hardness,
    light_by_column,
    shine_on,
    with_own_shadows,
)
from studio.editing.teeth import HALF_ROW, LOWER_LIP, TOOTH, UPPER_LIP
from studio.faces.masks import blurred, cheeks, smoothstep
from studio.faces.resample import Window
from studio.faces.shape import eye_span
from studio.faces.shape_model import shape_model

_HALF_SMILE = 0.32  # in eye spans, from the middle of a smile to its inner corner
# Each pair is without a smile, and with one. The heights are of what shows of the teeth, in eye spans.
_FILLED = (0.68, 0.96)  # the share of the gap that the upper teeth take
_UPPER_HEIGHTS, _LOWER_HEIGHT = ((0.056, 0.07), (0.072, 0.108)), 0.04
_LOWER_ROW = (1.35, -1)  # Its teeth are narrower, and point up.
_USUAL_SHADE = 0.9  # of the bright part of a drawn smile
_GUMS = np.array([0.87, 0.65, 0.66], np.float32)  # over the colour of a tooth
# A shadow in the mouth is lit by flesh, so it loses red last.
_DEPTHS = np.array([0.74, 1.11, 1.22], np.float32)
_GLOSS = 0.07
_ROLL = 0.7  # twice the share of the light that a lip loses at its inner edge


def drawn_share(own: np.ndarray, target: np.ndarray, own_teeth: float, asked: float) -> float:
    """The photo's own teeth serve, unless the mouth opens much further, closes, or should show some.

    `asked` is how far the change of s alone parts the lips, in eye spans.
    """
    before, after = (np.maximum(0, mouth_gap(each)) + 0.03 for each in (own, target))
    closed = 1 - smoothstep(after, 0.05, 0.075) if after < before else 1
    own_smile, smile = shape_model().split(np.stack([own, target])).expression[:, 0]
    ajar = smoothstep(np.array(asked), 0.01, 0.03) * smoothstep(before, 0.15, 0.13)
    wanted = max(smoothstep(smile - own_smile, 0.3, 0.7), ajar)
    lacking = (1 - own_teeth) * wanted * smoothstep(after, 0.06, 0.085)
    share = max(smoothstep(np.abs(np.log(after / before)), 0.2, 0.5) * closed, lacking)
    # Teeth that are half drawn are a ghost. Only a slit is too thin to show that.
    return float(np.interp(after, (0.06, 0.08), (share, share > 0.5)))


def shows_teeth(image: np.ndarray, landmarks: np.ndarray) -> float:
    """From 0 to 1: whether much of what lies between the lips is as bright as the cheeks, or nearly."""
    window = Window.around(landmarks.min(axis=0), landmarks.max(axis=0), image)
    green, inside = image[window.slices][..., 1], mouth_mask(landmarks, window) > 0.9
    if not inside.any():
        return 0.0
    return float(
        smoothstep(
            np.quantile(green[inside], 0.75) / (_skin_level(green, landmarks - window[:2]) + 1), 0.65, 0.8
        )
    )


def _skin_level(grey: np.ndarray, landmarks: np.ndarray) -> float:
    """Of the cheeks, since a beard may surround the mouth."""
    return float(np.median(np.append(grey[cheeks(landmarks, grey.shape) > 0], 1)))


def mouth_gap(landmarks: np.ndarray) -> float:
    """In eye spans. It is negative where the lips cross."""
    across = (landmarks[45] - landmarks[36]) / eye_span(landmarks) ** 2
    return float(
        (landmarks[LOWER_LIP[1:-1]] - landmarks[UPPER_LIP[1:-1]]).mean(axis=0) @ (-across[1], across[0])
    )


def bared_share(landmarks: np.ndarray, typical: np.ndarray) -> float:
    """From 0 to 1. A smile bares the teeth. Lips that only part show their tips, in shadow.

    A wide mouth may pass for a smile, so the `typical` landmarks for the code s must show one too.
    """
    own, of_s = shape_model().split(np.stack([landmarks, typical])).expression[:, 0]
    return float(min(smoothstep(own, 0.1, 0.9), smoothstep(of_s, 0.3, 1.0)))


def mouth_mask(landmarks: np.ndarray, window: Window) -> np.ndarray:
    """The inside of the mouth, with soft edges."""
    steps = np.linspace(0, 4, 24)
    upper, lower = (PchipInterpolator(range(5), landmarks[lip])(steps) for lip in (UPPER_LIP, LOWER_LIP))
    outline = np.rint((np.vstack([upper, lower[::-1]]) - window[:2]) * 16)
    mask, span = np.zeros((window.height, window.width), np.uint8), eye_span(landmarks)
    corners = [outline.astype(np.int32)]
    cv2.fillPoly(mask, corners, 255, cv2.LINE_AA, shift=4)
    cv2.polylines(mask, corners, True, 255, max(1, round(0.01 * span)), cv2.LINE_AA, shift=4)
    return cv2.GaussianBlur(mask.astype(np.float32) / 255, (0, 0), 0.005 * span)


def _row(layers: np.ndarray, landmarks: np.ndarray, window: Window, lower: bool, bared: float) -> np.ndarray:
    """The traced layers behind one lip. Teeth turn with the head, and hardly stretch with the mouth."""
    points = landmarks @ (1, 1j)
    lip, pixels = (
        (each - points[62]) / (points[45] - points[36])
        for each in (points[LOWER_LIP if lower else UPPER_LIP], window.xs + 1j * window.ys[:, None])
    )
    left, right = np.abs(lip.real[[0, -1]]) + 0.01
    across = pixels.real / _HALF_SMILE**0.4 / np.where(pixels.real < 0, left, right) ** 0.6
    across = across.clip(-1.2, 1.2)
    # The dark line under their tips is what sets the teeth back behind the lips.
    heights = np.clip(np.multiply(_FILLED, mouth_gap(landmarks)), *_UPPER_HEIGHTS)
    height = np.interp(bared, (0, 1), heights)
    height = _LOWER_HEIGHT if lower else height
    # Teeth are rigid, and do not follow the bow of the upper lip.
    curve = np.polyfit(lip.real, lip.imag, 2 + lower)
    if not lower:  # Nor do they arch with it. The lip hides more of those at the sides.
        curve[:2] *= np.interp(curve[0], (0, 0.25), (1, 0.25))
    behind = (pixels.imag - np.polyval(curve, pixels.real)) / height
    places = np.dstack([across, behind / (1.25 - 0.3 * across**2)]) * (_LOWER_ROW if lower else 1)
    places = (np.add(places, (1, 0)) * (HALF_ROW, TOOTH)).astype(np.float32)
    row = cv2.remap(layers, places, None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
    # The row curves away into the shadow of the corners. Without a smile, only the front teeth are lit.
    to_corner = np.abs(pixels.real) / np.where(pixels.real < 0, left, right)
    shadow = (0.72 - 0.4 * bared) * smoothstep(to_corner, 0.22 + 0.23 * bared, 0.8 + 0.15 * bared)
    row[..., 1] *= (1 - 0.24 * across**2) * (1 - shadow)
    return row


def drawn(
    pixels: np.ndarray,
    layers: np.ndarray,
    landmarks: np.ndarray,
    mask: np.ndarray,
    colour: np.ndarray,
    bared: float,
) -> np.ndarray:
    """Within `mask`, the `traced` layers take the photo's place. `colour` is from `teeth_light`."""
    span, mouth = eye_span(landmarks), landmarks[48:]
    window = Window.around(mouth.min(axis=0) - 0.15 * span, mouth.max(axis=0) + 0.15 * span, pixels)
    photo, mask = pixels[window.slices], mask[window.slices]
    layers = cv2.GaussianBlur(layers, (0, 0), max(1.0, 0.4 * HALF_ROW / (_HALF_SMILE * span)))
    upper, enamel, gums, gloss = cv2.split(_row(layers, landmarks, window, False, bared))
    lower, lower_enamel, *_ = cv2.split(_row(layers, landmarks, window, True, bared))
    open_space = 1 - smoothstep(blurred(upper, 0.014 * span), 0, 0.6)
    lower *= (0.22 + 0.38 * bared) * (0.25 + 0.75 * open_space)
    # The lips shade what lies just behind them, and the upper lip most.
    clear, hard = blurred(mask / mask.max(), 0.013 * span), hardness(pixels, landmarks)
    cast = np.roll(clear, round((1 + hard) * 0.012 * span), axis=0)
    clear = smoothstep(0.6 * clear + 0.4 * cast, 0.3, 0.97)
    shade = upper * (0.9 + 0.1 * bared) * (enamel + _GLOSS * gloss) + (1 - upper) * lower * lower_enamel
    shade += (1 - upper) * (1 - lower) * (0.04 + 0.08 * enamel * open_space)
    shade *= 0.45 + 0.55 * clear
    skin = brightest(photo.reshape(-1, 3), 0.35)
    colourful = float(smoothstep(1 - skin[1:].min() / skin[0], 0, 0.08))
    # In a burnt-out face no shadow is deep, and in a hard light all are.
    shade **= 1 - 0.32 * smoothstep(lab(skin)[0], 72, 90) * (1 - hard) + 0.45 * hard
    depths = 1 + (colourful * (1 - 0.55 * upper))[..., None] * (_DEPTHS - 1)  # Shaded teeth are not pink.
    inside = (shade[..., None] / _USUAL_SHADE).clip(1e-3) ** depths
    inside *= 1 + (bared * upper * gums)[..., None] * (_GUMS**colourful * 0.65 ** (1 - colourful) - 1)
    tooth = enamel_colour(colour, skin, shine_on(pixels, landmarks), colourful)
    light = light_by_column(photo, span) ** (1 + 0.7 * hard)
    # What the lamp misses has the hue of the skin around it. With less, it looks grey.
    to_skin = skin / (skin @ LUMINANCE) * (tooth @ LUMINANCE + 1) / (tooth + 1)
    inside *= tooth * light * to_skin ** (0.6 * smoothstep(shade[..., None] * light, 0.9, 0.35))
    # It nears white, as film does. Held back in each channel alone, a warm white would turn green.
    over = (inside.max(axis=2, keepdims=True) - 238).clip(0)
    inside = np.minimum(inside - 0.7 * (over - 17 * np.tanh(over / 17)), 255)
    inside += deepest_shadow(pixels, landmarks) * (1 - inside / 255) ** 3
    inside = with_own_shadows(inside, pixels, landmarks, smoothstep(shade * light[..., 0], 0.85, 0.2))
    result = pixels.copy()
    # The lips roll in towards the mouth. Lit to their very edge, they look cut out.
    rolled = photo * (1 - _ROLL * blurred(mask, 0.016 * span))[..., None] ** (1 + colourful * (_DEPTHS - 1))
    change = rolled - photo + mask[..., None] * (inside - rolled)
    result[window.slices] += blurred(change, blur_of(pixels, landmarks))
    result[window.slices] += (mask * np.sqrt(shade) * grain_like(photo, grittiest=6))[..., None]
    return result
