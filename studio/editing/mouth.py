"""Drawing the decoded inside of a mouth on a photo whose lips an edit has parted."""

import cv2
import numpy as np
from scipy.interpolate import PchipInterpolator
from scipy.ndimage import gaussian_filter1d

from studio.editing.colours import LUMINANCE, USUAL_SKIN
from studio.editing.focus import blur_of, grain_like
from studio.editing.teeth import HALF_ROW, LOWER_LIP, TOOTH, UPPER_LIP
from studio.faces.masks import blurred, cheeks, hull, smoothstep
from studio.faces.resample import Window
from studio.faces.shape import eye_span
from studio.faces.shape_model import shape_model

_HALF_SMILE = 0.32  # in eye spans, from the middle of a smile to its inner corner
_UPPER_HEIGHTS, _LOWER_HEIGHT = (0.06, 0.1), 0.04  # of what shows of the teeth, in eye spans
_LOWER_ROW = (1.35, -1)  # Its teeth are narrower, and point up.
_OPENING = 0.75  # the share of a decoded opening of the lips that a photo takes; all of it looks like a snarl
# Each is the usual colour in white light.
_ENAMEL, _USUAL_SHINE = np.array([(1.07, 1.0, 0.92), (1.17, 0.96, 0.85)], np.float32)
_GUMS = np.array([0.85, 0.56, 0.58], np.float32)  # over the colour of a tooth
_DEPTHS = np.array(
    [0.78, 1.09, 1.24], np.float32
)  # A shadow in the mouth is lit by flesh, so it loses red last.
_GLOSS, _PALER = 0.07, 0.55
_MOST_PALLOR = 0.42  # in log units


def less_open(own: np.ndarray, target: np.ndarray) -> np.ndarray:
    """`target`, with its lips parted a little less than the decoder parts them."""
    across, parted = target[45] - target[36], max(0, mouth_gap(target) - max(0, mouth_gap(own)))
    kept = _OPENING * smoothstep(np.array(parted), 0.02, 0.08)  # Another d alone would leave a slit.
    back, target = (1 - kept) * parted * np.array([across[1], -across[0]]), target.copy()
    target[[55, 56, 57, 58, 59, 65, 66, 67]] += back * np.array([0.6, 1, 1, 1, 0.6, 1, 1, 1])[:, None]
    return target


def drawn_share(own: np.ndarray, target: np.ndarray, own_teeth: float) -> float:
    """The photo's own teeth serve, unless the mouth opens much further, closes, or smiles without any."""
    before, after = (np.maximum(0, mouth_gap(each)) + 0.03 for each in (own, target))
    closed = 1 - smoothstep(after, 0.05, 0.075) if after < before else 1
    own_smile, smile = shape_model().split(np.stack([own, target])).expression[:, 0]
    lacking = (1 - own_teeth) * smoothstep(smile - own_smile, 0.3, 0.7) * smoothstep(after, 0.06, 0.085)
    return float(max(smoothstep(np.abs(np.log(after / before)), 0.3, 0.6) * closed, lacking))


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


def _row(layers: np.ndarray, landmarks: np.ndarray, window: Window, lower: bool, height: float) -> np.ndarray:
    """The traced layers behind one lip. Teeth turn with the head, and hardly stretch with the mouth."""
    points = landmarks @ (1, 1j)
    lip, pixels = (
        (each - points[62]) / (points[45] - points[36])
        for each in (points[LOWER_LIP if lower else UPPER_LIP], window.xs + 1j * window.ys[:, None])
    )
    left, right = np.abs(lip.real[[0, -1]]) + 0.01
    across = pixels.real / _HALF_SMILE**0.4 / np.where(pixels.real < 0, left, right) ** 0.6
    across = across.clip(-1.2, 1.2)
    # Teeth are rigid, and do not follow the bow of the upper lip.
    behind = (pixels.imag - np.polyval(np.polyfit(lip.real, lip.imag, 2 + lower), pixels.real)) / height
    places = np.dstack([across, behind / (1.25 - 0.3 * across**2)]) * (_LOWER_ROW if lower else 1)
    places = (np.add(places, (1, 0)) * (HALF_ROW, TOOTH)).astype(np.float32)
    row = cv2.remap(layers, places, None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
    row[..., 1] *= 1 - 0.25 * across**2
    return row


def drawn(
    pixels: np.ndarray, layers: np.ndarray, landmarks: np.ndarray, mask: np.ndarray, lamp: np.ndarray
) -> np.ndarray:
    """Within `mask`, the `traced` layers take the photo's place, in the light of what surrounds them."""
    span, mouth = eye_span(landmarks), landmarks[48:]
    window = Window.around(mouth.min(axis=0) - 0.15 * span, mouth.max(axis=0) + 0.15 * span, pixels)
    photo, mask = pixels[window.slices], mask[window.slices]
    layers = cv2.GaussianBlur(layers, (0, 0), max(1.0, 0.4 * HALF_ROW / (_HALF_SMILE * span)))
    # A smile bares the teeth. Lips that only part show their tips, in shadow.
    bared = float(smoothstep(shape_model().split(landmarks[None]).expression[0, 0], 0.1, 0.9))
    upper, enamel, gums, gloss = cv2.split(
        _row(layers, landmarks, window, False, np.interp(bared, (0, 1), _UPPER_HEIGHTS))
    )
    lower, lower_enamel, *_ = cv2.split(_row(layers, landmarks, window, True, _LOWER_HEIGHT))
    open_space = 1 - smoothstep(blurred(upper, 0.014 * span), 0, 0.6)
    lower *= (0.3 + 0.3 * bared) * (0.25 + 0.75 * open_space)
    # The lips shade what lies just behind them, and the upper lip most.
    clear = blurred(mask / mask.max(), 0.013 * span)
    clear = smoothstep(0.6 * clear + 0.4 * np.roll(clear, round(0.012 * span), axis=0), 0.3, 0.97)
    shade = upper * (0.85 + 0.15 * bared) * (enamel + _GLOSS * gloss) + (1 - upper) * lower * lower_enamel
    shade += (1 - upper) * (1 - lower) * (0.05 + 0.14 * enamel * open_space)
    shade *= 0.45 + 0.55 * clear
    inside = shade[..., None].clip(1e-3) ** _DEPTHS
    inside *= 1 + (bared * upper * gums)[..., None] * (_GUMS - 1)
    inside *= _light(pixels, window, landmarks, lamp)
    inside = np.minimum(inside, 200 + 55 * np.tanh((inside - 200) / 55).clip(0))  # nears white, as film does
    # In a faded photo, the hollow is no darker than the pupils.
    black = 255 - _brightest(255 - pixels[::2, ::2].reshape(-1, 3), 0.004)
    black = black.clip(0) * min(1, 70 / (abs(black @ LUMINANCE) + 1))
    inside += black * (1 - inside / 255) ** 3
    result = pixels.copy()
    result[window.slices] += blurred(mask[..., None] * (inside - photo), blur_of(pixels, landmarks))
    result[window.slices] += (mask * np.sqrt(shade) * grain_like(photo))[..., None]
    return result


def _light(pixels: np.ndarray, window: Window, landmarks: np.ndarray, lamp: np.ndarray) -> np.ndarray:
    """The colour of a white tooth in each column of the `window`."""
    photo, step = pixels[window.slices], 1 + int(eye_span(landmarks) / 100)
    small, grey = pixels[::step, ::step], photo @ LUMINANCE
    face = np.vstack([small[hull(landmarks[17:] / step, small.shape) > 0], photo[0, :1]])
    skin, shine = _brightest(photo.reshape(-1, 3), 0.35), _brightest(face, 0.04)
    # Teeth stand out most from dark skin, which only the brighter things near it tell from a dim light.
    # These ratios follow real smiles in the London Set.
    level, white = skin @ LUMINANCE, np.quantile(small @ LUMINANCE, 0.98)
    highest = np.interp(white / level, (1.5, 3), (1.5, 2.55)) * level
    level = max(
        np.clip(white, np.interp(level, (110, 180), (1.5, 1.33)) * level, highest),
        1.1 * shine @ LUMINANCE,
    )
    columns = gaussian_filter1d(np.quantile(grey, 0.8, axis=0), 0.07 * eye_span(landmarks)) + 10
    middle = columns[len(columns) // 4 : 1 + 3 * len(columns) // 4].max()
    cast = (skin / USUAL_SKIN) ** 0.3 * (shine / _USUAL_SHINE) ** 0.3 * lamp**0.32 * _ENAMEL
    # No skin has a strong colour of its own, so that is the light's.
    tint = np.log(shine / _USUAL_SHINE)
    cast *= np.exp(0.3 * smoothstep(np.ptp(tint), 0.15, 0.5) * tint)
    # Sallow skin or a beard would make them khaki, and ruddy skin pink.
    # Only skin with no more green than blue shows that the light itself is violet.
    yellow = np.log(shine[1] / shine[2]) / max(np.log(shine[0] / shine[2]), 0.3)
    shares = np.interp(yellow, (-0.1, 0.2), (0, 0.45)), np.clip(yellow, 0.65, 0.9)
    cast[1] = np.median([cast[1], *(cast[0] ** share * cast[2] ** (1 - share) for share in shares)])
    # In any light, teeth are paler than the skin around them. In an amber one, grey teeth would look blue.
    vivid, own = np.ptp(np.log(skin)), np.ptp(np.log(cast)) + 1e-6
    cast **= max(min(own, _PALER * vivid), vivid - _MOST_PALLOR) / own
    # Teeth with less red than the skin beside them look grey, however pale they are.
    cast /= cast @ LUMINANCE
    level = max(level, min(1.3 * skin[0] / cast[0], 1.15 * level))
    return level * (columns[:, None] / middle).clip(max=1) ** 0.9 * cast


def _brightest(colours: np.ndarray, share: float) -> np.ndarray:
    grey = colours @ LUMINANCE
    return colours[grey >= np.quantile(grey, 1 - share)].mean(axis=0) + 4
