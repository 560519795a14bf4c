"""Drawing the decoded inside of a mouth on a photo whose lips an edit has parted."""

import cv2
import numpy as np
from scipy.interpolate import PchipInterpolator
from scipy.ndimage import gaussian_filter1d, map_coordinates, minimum_filter1d

from studio.editing.colours import LUMINANCE, USUAL_SKIN
from studio.editing.focus import blur_of
from studio.faces.masks import blurred, cheeks, hull, smoothstep
from studio.faces.resample import Window
from studio.faces.shape import eye_span
from studio.faces.shape_model import shape_model
from studio.faces.texture import reference_shape

_UPPER_LIP, _LOWER_LIP = [60, 61, 62, 63, 64], [60, 67, 66, 65, 64]
_TRACED = (96, 48)  # the pixels, across and down, in which half of the mouth is traced
_HALF_SMILE = 0.32  # in eye spans, from the middle of a smile to its inner corner
_UPPER_HEIGHTS, _LOWER_HEIGHT = (0.06, 0.1), 0.04  # of what shows of the teeth, in eye spans
_LOWER_ROW = (1.35, -1)  # Its teeth are narrower, and point up.
_OPENING = 0.75  # the share of a decoded opening of the lips that a photo takes; all of it looks like a snarl
# Each is the usual colour in white light, over its own mean.
_ENAMEL, _HOLLOW = np.array([(1.1, 0.99, 0.91), (1.4, 0.82, 0.78)], np.float32)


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
        (landmarks[_LOWER_LIP[1:-1]] - landmarks[_UPPER_LIP[1:-1]]).mean(axis=0) @ (-across[1], across[0])
    )


def mouth_mask(landmarks: np.ndarray, window: Window) -> np.ndarray:
    """The inside of the mouth, with soft edges."""
    steps = np.linspace(0, 4, 24)
    upper, lower = (PchipInterpolator(range(5), landmarks[lip])(steps) for lip in (_UPPER_LIP, _LOWER_LIP))
    outline = np.rint((np.vstack([upper, lower[::-1]]) - window[:2]) * 16)
    mask, span = np.zeros((window.height, window.width), np.uint8), eye_span(landmarks)
    corners = [outline.astype(np.int32)]
    cv2.fillPoly(mask, corners, 255, cv2.LINE_AA, shift=4)
    cv2.polylines(mask, corners, True, 255, max(1, round(0.01 * span)), cv2.LINE_AA, shift=4)
    return cv2.GaussianBlur(mask.astype(np.float32) / 255, (0, 0), 0.005 * span)


def traced(texture: np.ndarray) -> np.ndarray:
    """Half of a decoded row of teeth, from the middle outwards: where the teeth are, and how bright.

    They are three or four pixels high, so their gaps are traced, as the frame of glasses is.
    """
    shape = reference_shape(len(texture))
    across, down = np.linspace(0, 1, _TRACED[0]), np.linspace(0, 1.25, _TRACED[1])[:, None]
    middle, reach = shape[62, 0], 0.88 * (shape[64, 0] - shape[62, 0])
    top, bottom = (np.interp(middle + reach * across, *shape[lip].T) for lip in (_UPPER_LIP, _LOWER_LIP))
    xs, ys = np.broadcast_arrays(reach * across, top + (bottom - top) * down.clip(0.12, 0.85))
    grey = sum(map_coordinates(texture[..., 1:].mean(axis=2), [ys, middle + side * xs]) for side in (-1, 1))
    row = gaussian_filter1d(grey, 1.3 * (pixel := _TRACED[0] / reach), axis=1)
    level = (row - row.min()) / (np.ptp(row) + 1)
    brightest = row[:, : _TRACED[0] // 2].mean(axis=1).argmax()
    peak = level[brightest]
    # A gap is a column that is darker than those beside it.
    ripple = (grey - row)[: 3 * brightest // 2 + 1].mean(axis=0)
    gaps = np.flatnonzero(ripple == minimum_filter1d(ripple, round(2 * pixel)))
    from_gap = np.abs(np.arange(_TRACED[0])[:, None] - np.append(gaps, 0)).min(axis=1)
    line, notch = (np.exp(-from_gap / (each * pixel)) for each in (0.14, 0.4))
    # A tooth is shorter beside a gap, which rounds it.
    teeth = smoothstep(down + 0.09 * notch, 1.02, 0.88) * smoothstep(peak, 0.02, 0.3)
    enamel = (0.3 + 0.7 * peak**0.6) * (0.7 + 0.3 * (level / (peak + 0.05)).clip(0, 1))
    enamel *= (1 - 0.13 * line * (0.4 + down)) * (1 - 0.1 * notch)
    return np.dstack([teeth, enamel / enamel.max()]).astype(np.float32)


def _row(layers: np.ndarray, landmarks: np.ndarray, window: Window, lower: bool, height: float) -> np.ndarray:
    """The traced layers behind one lip. Teeth turn with the head, and hardly stretch with the mouth."""
    points = landmarks @ (1, 1j)
    lip, pixels = (
        (each - points[62]) / (points[45] - points[36])
        for each in (points[_LOWER_LIP if lower else _UPPER_LIP], window.xs + 1j * window.ys[:, None])
    )
    left, right = np.abs(lip.real[[0, -1]]) + 0.01
    across = np.abs(pixels.real) / _HALF_SMILE**0.3 / np.where(pixels.real < 0, left, right) ** 0.7
    across = across.clip(max=1.2)
    behind = (pixels.imag - np.polyval(np.polyfit(lip.real, lip.imag, 2 + lower), pixels.real)) / height
    # The row curves away, so its outer teeth look narrower, shorter and darker.
    places = [across * (0.9 + 0.22 * across), behind / (1.25 - 0.45 * across**2)]
    places = np.dstack(places) * (_LOWER_ROW if lower else 1) * _TRACED
    row = cv2.remap(layers, places.astype(np.float32), None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
    row[..., 1] *= 1 - 0.3 * across**2
    return row


def drawn(
    pixels: np.ndarray,
    layers: np.ndarray,
    landmarks: np.ndarray,
    mask: np.ndarray,
    white: float,
    lamp: np.ndarray,
) -> np.ndarray:
    """Within `mask`, the `traced` layers take the photo's place, in the light of what surrounds them.

    `white` is the level of the brightest things near the head, and `lamp` the colour of the light.
    """
    span, mouth = eye_span(landmarks), landmarks[48:]
    window = Window.around(mouth.min(axis=0) - 0.15 * span, mouth.max(axis=0) + 0.15 * span, pixels)
    photo, mask = pixels[window.slices], mask[window.slices]
    layers = cv2.GaussianBlur(layers, (0, 0), max(1.0, 0.7 * _TRACED[0] / (_HALF_SMILE * span)))
    # A smile bares the teeth. Lips that only part show their tips, in shadow.
    bared = float(smoothstep(shape_model().split(landmarks[None]).expression[0, 0], 0.1, 0.9))
    upper = _row(layers, landmarks, window, False, np.interp(bared, (0, 1), _UPPER_HEIGHTS))
    lower = _row(layers, landmarks, window, True, _LOWER_HEIGHT)
    behind = (0.14 + 0.31 * bared) * (1 - smoothstep(blurred(upper[..., 0], 0.012 * span), 0, 0.6))
    teeth = (0.9 + 0.1 * bared) * upper.prod(axis=2) + (1 - upper[..., 0]) * behind * lower.prod(axis=2)
    hollow = (1 - upper[..., 0]) * (1 - behind * lower[..., 0]) * (0.08 + 0.1 * upper[..., 1])
    inside = teeth[..., None] * _ENAMEL + hollow[..., None] * _HOLLOW
    # The lips shade what lies just behind them, and tint it.
    clear = smoothstep(blurred(mask / mask.max(), 0.014 * span), 0.4, 0.97)[..., None]
    inside *= (clear + (1 - clear) * 0.45 * _HOLLOW) * _light(pixels, window, landmarks, white, lamp)
    inside = np.minimum(inside, 200 + 55 * np.tanh((inside - 200) / 55).clip(0))  # nears white, as film does
    # In a faded photo, the hollow is no darker than the pupils.
    black = np.quantile(pixels[::2, ::2], 0.002, axis=(0, 1)).clip(max=70)
    inside += black * (1 - inside / 255) ** 3
    result = pixels.copy()
    result[window.slices] += blurred(mask[..., None] * (inside - photo), blur_of(pixels, landmarks))
    return result


def _light(
    pixels: np.ndarray, window: Window, landmarks: np.ndarray, white: float, lamp: np.ndarray
) -> np.ndarray:
    """The colour of a white tooth in each column of the `window`."""
    photo, eyes = pixels[window.slices], pixels[hull(landmarks[36:48], pixels.shape) > 0]
    grey = photo @ LUMINANCE
    skin = max(float(np.quantile(grey, 0.8)), 0.9 * _skin_level(pixels @ LUMINANCE, landmarks))
    # A bright sky says nothing of the light on a face. The eyes do, however dark the skin is.
    most = max(1.85 * skin, 1.3 * np.quantile(np.append(eyes @ LUMINANCE, 0), 0.99))
    level = min(np.clip(white, 1.55 * skin, most), max(248, 1.4 * skin))
    columns = gaussian_filter1d(np.quantile(grey, 0.8, axis=0), 0.1 * eye_span(landmarks)) + 10
    middle = columns[len(columns) // 4 : 1 + 3 * len(columns) // 4].max()
    cast = ((photo[grey >= np.median(grey)].mean(axis=0) + 4) / USUAL_SKIN) ** 0.5 * lamp**0.5
    # Sallow skin or a beard would make them khaki.
    cast[1] = min(cast[1], cast[0] ** 0.68 * cast[2] ** 0.32)
    return level * (columns[:, None] / middle).clip(max=1) ** 0.9 * cast / (cast @ LUMINANCE)
