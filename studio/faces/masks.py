"""Soft masks for blending faces: `(H, W)` `float32`, from 0 to 1. Lengths are in spreads of the landmarks."""

from typing import NamedTuple

import cv2
import numpy as np

from studio.faces.shape import LANDMARK_COUNT, OUTER_EYE_CORNERS, REGIONS, spread

INNER_LIPS = slice(60, 68)
_SUBPIXEL_BITS = 4
_NOSE_TIP = 30
# Each cheek's outline: down the jaw, and back up by the corners of the mouth and the brow.
_SIDES = (([0, 1, 2, 3, 4, 5, 6], [48, 17]), ([16, 15, 14, 13, 12, 11, 10], [54, 26]))
# From the logarithms of red, green and blue to brightness, and two colour differences that shade keeps.
_COLOUR_AXES = np.array([[1 / 3, 1 / 3, 1 / 3], [1, -1, 0], [0.5, 0.5, -1]], np.float32).T


def smoothstep(values: np.ndarray, low: float, high: float) -> np.ndarray:
    """0 up to `low`, 1 from `high` on, and smooth between."""
    share = ((values - low) / (high - low)).clip(0, 1)
    smooth = share * -2  # The rest is done in place, as this often runs on every pixel of a large photo.
    smooth += 3
    smooth *= share
    smooth *= share
    return smooth


def blurred(image: np.ndarray, sigma: float) -> np.ndarray:
    """A Gaussian blur whose cost does not grow with `sigma`."""
    if sigma < 4:
        return cv2.GaussianBlur(image, (0, 0), sigma)
    factor = int(sigma / 2)
    padded = cv2.copyMakeBorder(
        image, 0, -len(image) % factor, 0, -image.shape[1] % factor, cv2.BORDER_REPLICATE
    )
    small = cv2.resize(padded, None, fx=1 / factor, fy=1 / factor, interpolation=cv2.INTER_AREA)
    smooth = cv2.resize(cv2.GaussianBlur(small, (0, 0), sigma / factor), padded.shape[1::-1])
    return smooth[: len(image), : image.shape[1]]


def spread_out(values: np.ndarray, weights: np.ndarray, finest: float = 1.5) -> np.ndarray:
    """`(H, W, 3)` values, smoothed where `weights` are high and carried on from there to everywhere else."""
    both = np.dstack([values * weights[..., None], weights])
    total = sum(cv2.GaussianBlur(both, (0, 0), finest * 3**level) * 0.02**level for level in range(3))
    total = total + both.mean(axis=(0, 1)) * 1e-6 + 1e-12
    return total[..., :3] / total[..., 3:]


def polygon(corners: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """`uint8`: 1 inside the corners."""
    fixed = np.rint(corners * 2**_SUBPIXEL_BITS).astype(np.int32)
    return cv2.fillPoly(np.zeros(shape[:2], np.uint8), [fixed], (1,), shift=_SUBPIXEL_BITS)


def hull(points: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    return polygon(cv2.convexHull(points.astype(np.float32)), shape)


def fading_in(mask: np.ndarray, width: float) -> np.ndarray:
    """A `uint8` mask, made to rise from 0 at its edge to 1 at `width` pixels inside it."""
    # In a mask with no edge, every distance is the largest float.
    return smoothstep(cv2.distanceTransform(mask, cv2.DIST_L2, cv2.DIST_MASK_5).clip(max=width), 0, width)


def fading_out(mask: np.ndarray, width: float) -> np.ndarray:
    """A `uint8` mask, made to fall from 1 at its edge to 0 at `width` pixels outside it."""
    return 1 - fading_in(1 - mask, width)


def upwards(landmarks: np.ndarray) -> np.ndarray:
    """From the chin towards the forehead, one spread long. Without the 68 points, straight up."""
    if len(landmarks) != LANDMARK_COUNT:
        return np.array([0, -spread(landmarks)])
    left, right = landmarks[list(OUTER_EYE_CORNERS)]
    across = (right - left) / np.linalg.norm(right - left)
    return np.array([across[1], -across[0]]) * spread(landmarks)


def with_forehead(landmarks: np.ndarray, height: float) -> np.ndarray:
    """The landmarks, and an arch of further points that rises `height` above the brows."""
    if len(landmarks) != LANDMARK_COUNT:  # Other templates have their own points on the hairline.
        return landmarks
    arch = np.array([0.65, 0.85, 0.95, 1, 1, 1, 1, 0.95, 0.85, 0.65])[:, None]
    return np.vstack([landmarks, landmarks[REGIONS["brows"]] + height * arch * upwards(landmarks)])


def features_mask(landmarks: np.ndarray, shape: tuple[int, ...], brows: bool) -> np.ndarray:
    """The face from the brows or the eyes down, without the temples. A beard belongs to it."""
    if len(landmarks) != LANDMARK_COUNT:
        inner = (landmarks - landmarks.mean(axis=0)) * (0.65 if brows else 0.5) + landmarks.mean(axis=0)
    else:
        inner = np.vstack([with_forehead(landmarks, 0.05)[17:] if brows else landmarks[27:], landmarks[3:14]])
    return fading_out(hull(inner, shape), 0.14 * spread(landmarks))


class Skin(NamedTuple):
    """Where a photo shows skin."""

    likely: np.ndarray  # of the face's colour, in light or in shade; fair hair may pass
    bare: np.ndarray  # also smooth and well lit, which hair is not


def find_skin(image: np.ndarray, landmarks: np.ndarray) -> Skin:
    size = spread(landmarks)
    logs = cv2.log(cv2.GaussianBlur(image.astype(np.float32), (0, 0), size / 70) + 20)
    colours = (logs.reshape(-1, 3) @ _COLOUR_AXES).T.reshape(3, *image.shape[:2])
    samples = colours[:, cheeks(landmarks, image.shape) > 0]
    if not samples.size:
        return Skin(*np.zeros((2, *image.shape[:2]), np.float32))
    low, middle, high = np.percentile(samples[:, :: 1 + samples.size // 1500], [16, 50, 84], axis=1)
    scales = ((high - low) / 2 + (0.14, 0.025, 0.035)).astype(np.float32)
    offsets = colours - middle.astype(np.float32)[:, None, None]
    likely = 1 - smoothstep(np.sqrt(np.square(offsets / scales[:, None, None]).sum(axis=0)), 1.8, 3.8)
    # A highlight has the colour of the lamp, so on the face anything bright is skin.
    face = fading_in(hull(with_forehead(landmarks, 0.8), image.shape), 0.15 * size)
    likely = np.maximum(likely, face * smoothstep(offsets[0], -0.1, 0.05))
    roughness = blurred(np.abs(colours[0] - blurred(colours[0], size / 16)), size / 16)
    return Skin(
        likely, likely * smoothstep(offsets[0], -0.55, -0.25) * (1 - smoothstep(roughness, 0.035, 0.07))
    )


def unlike_median(image: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Where the colour differs from the image's median colour under `weights`."""
    if not (samples := image[weights > 0.5][::7]).size:
        return np.ones(image.shape[:2], np.float32)
    distance = cv2.transform(cv2.absdiff(image, np.append(np.median(samples, axis=0), 0)), np.ones((1, 3)))
    return smoothstep(distance.astype(np.float32), 4, 24)


def cheeks(landmarks: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """`uint8`: the band across the nose, where there is seldom anything but skin."""
    if len(landmarks) == LANDMARK_COUNT:
        left, right = ((landmarks[jaw] + landmarks[eye]) / 2 for jaw, eye in ((3, 36), (13, 45)))
        return hull(np.vstack([left, right, landmarks[[28, 31, 35]]]), shape)
    return hull((landmarks - landmarks.mean(axis=0)) * (0.5, 0.25) + landmarks.mean(axis=0), shape)


def cheeks_shown(
    landmarks: np.ndarray, target: np.ndarray, shape: tuple[int, ...], wider: tuple[float, float] = (1.2, 1.5)
) -> np.ndarray:
    """1, except on a cheek that is so much `wider` in `target` that the face shows only a sliver of it."""
    shown = np.ones(shape[:2], np.float32)
    for jaw, inner in _SIDES if len(landmarks) == LANDMARK_COUNT else ():
        own, wanted = (
            np.linalg.norm(each[jaw[1:6]] - each[_NOSE_TIP], axis=1).mean() / spread(each)
            for each in (landmarks, target)
        )
        if hidden := smoothstep(np.array(wanted / own), *wider).item():
            shown *= 1 - hidden * fading_out(polygon(target[[*jaw, *inner]], shape), 0.25 * spread(target))
    return shown


def mouth_mask(landmarks: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """The gap between the lips, which is known only for the 68 points."""
    if len(landmarks) != LANDMARK_COUNT:
        return np.zeros(shape[:2], np.float32)
    gap = polygon(landmarks[INNER_LIPS], shape).astype(np.float32)
    return smoothstep(blurred(gap, spread(landmarks) / 40), 0, 0.3)


def mouth_shown(landmarks: np.ndarray, target: np.ndarray) -> float:
    """From 0 to 1: how well a face's own mouth can fill that of `target`.

    Closed lips have no teeth to show, and teeth that are squeezed between closed lips leave a white line.
    """
    if len(landmarks) != LANDMARK_COUNT:
        return 1.0
    own, wanted = (_lip_gap(shape) + 0.02 for shape in (landmarks, target))
    return float(1 - smoothstep(np.maximum(wanted / own, own / wanted / 1.7), 1.3, 2.6))


def _lip_gap(landmarks: np.ndarray) -> float:
    gap = (landmarks[[61, 62, 63]] - landmarks[[67, 66, 65]]).mean(axis=0) @ upwards(landmarks)
    return max(0.0, float(gap) / spread(landmarks) ** 2)
