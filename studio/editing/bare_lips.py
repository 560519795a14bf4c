"""Taking the photo's own lipstick and gloss off. Less the decoded average, many lips would be grey."""

import cv2
import numpy as np

from studio.editing.colours import LUMINANCE, WARM_SHADE, hue_of, log_gain, with_gain
from studio.editing.lips import RED
from studio.editing.mouth import mouth_gap
from studio.editing.unmixing import nearby
from studio.faces.masks import blurred, fading_out, polygon, smoothstep
from studio.faces.resample import Window
from studio.faces.shape import eye_span

_BARE = np.array([0.95, 0.81, 0.85], np.float32)  # lips without lipstick, over the skin beside them


def wiped(pixels: np.ndarray, landmarks: np.ndarray, share: float, allowed: np.ndarray) -> np.ndarray:
    """The lips lose what is redder, or far darker, than bare ones."""
    span, mouth = eye_span(landmarks), landmarks[48:]
    window = Window.around(mouth.min(axis=0) - 0.15 * span, mouth.max(axis=0) + 0.15 * span, pixels)
    if not share or not (photo := pixels[window.slices]).size:
        return pixels
    inside = polygon(landmarks[48:60] - window[:2], photo.shape)
    near = fading_out(inside, 0.1 * span)
    skin = nearby(photo, (1 - near) * allowed[window.slices] + 1e-6, 0.1 * span)
    flesh = _flesh(landmarks - window[:2], photo.shape) * allowed[window.slices]
    photo = photo + share * (_matt(photo, flesh, span) - photo)
    beyond = log_gain(blurred(photo, 0.004 * span), skin * _BARE)
    # The landmarks may put some of a lip inside the mouth. Only the gums and the tongue lie deep in it.
    shallow = smoothstep(
        blurred(polygon(landmarks[60:] - window[:2], photo.shape) * np.float32(1), 0.02 * span), 0.95, 0.75
    )
    darker = (beyond @ LUMINANCE).clip(0)
    # Teeth and the dark between the lips are less red than lips, and stay.
    painted = smoothstep(-beyond @ RED, -0.01, 0.06) * near * shallow * allowed[window.slices]
    # A grey photo shows lipstick only as a dark.
    colourless = smoothstep(np.ptp(photo, axis=2).mean(), 6, 2)
    painted = np.maximum(painted, colourless * flesh * smoothstep(darker, 0, 0.15))
    # Nor has a nearly black lipstick any red. A shadow would spare the lower lip.
    black = smoothstep(np.quantile(darker[flesh >= flesh.max() / 2], 0.35), 0.35, 0.55)
    # The landmarks may see a narrow gap in such lips. A wide one is real, and stays dark.
    lips = near * np.maximum(shallow, np.interp(mouth_gap(landmarks), (0.1, 0.14), (1, 0)).astype(np.float32))
    painted = np.maximum(painted, black * lips * allowed[window.slices] * smoothstep(darker, 0.1, 0.5))
    lighter = darker.clip(max=min(0.6 + 0.5 * black, np.average(darker, weights=painted**2 + 1e-9)))
    # Lightened pixel by pixel, the lips would lose their lines and their roundness.
    lighter += 0.75 * (nearby(lighter[..., None], painted + 1e-6, 0.03 * span)[..., 0] - lighter) * flesh
    hue = hue_of(beyond) + (darker - lighter)[..., None] * WARM_SHADE
    gain = (1 - colourless) * hue + (1 - 0.35 * colourless) * lighter[..., None]
    gain *= (0.9 * share * painted)[..., None]
    result = pixels.copy()
    result[window.slices] = _without_rim(with_gain(photo, gain), gain[..., 1], landmarks - window[:2])
    return result


def _without_rim(bare: np.ndarray, gain: np.ndarray, landmarks: np.ndarray) -> np.ndarray:
    """A camera sharpens the edge of a lipstick and smears its colour, so the `gain` leaves an outline."""
    span = eye_span(landmarks)
    sigma = max(0.8, 0.011 * span)
    step = cv2.morphologyEx(
        blurred(gain, sigma / 2), cv2.MORPH_GRADIENT, np.ones((round(2 * sigma) | 1,) * 2)
    )
    outer = 1 - fading_out(polygon(landmarks[60:], bare.shape), 0.06 * span)
    rim = blurred(smoothstep(step, 0.08, 0.3), sigma / 2) * outer
    return bare + rim[..., None] * (nearby(bare, outer + 1e-6, sigma) - bare)


def _flesh(landmarks: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """The lips, short of the gap between them."""
    gap = fading_out(polygon(landmarks[60:], shape), 0.035 * eye_span(landmarks))
    return blurred(polygon(landmarks[48:60], shape) * (1 - gap), 0.008 * eye_span(landmarks))


def _matt(photo: np.ndarray, flesh: np.ndarray, span: float) -> np.ndarray:
    """Without the gloss: small spots on the lips that are brighter than all around them."""
    green = photo[..., 1].clip(0)
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (round(0.06 * span) | 1,) * 2)
    gloss = smoothstep(log_gain(cv2.morphologyEx(green, cv2.MORPH_OPEN, disc), green), 0.1, 0.4)
    around = nearby(photo, flesh * (1 - gloss) ** 2 + 1e-6, 0.02 * span)
    brighter = smoothstep(log_gain(around[..., 1], green), 0, 0.08)
    return photo + (0.7 * gloss * brighter * flesh)[..., None] * (around - photo)
