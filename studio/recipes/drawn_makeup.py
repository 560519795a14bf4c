"""Random eye makeup, drawn on a bare eye. Points are complex, with the eye's outer corner on the left."""

import cv2
import numpy as np
from numpy.random import Generator
from scipy.interpolate import CubicSpline

from studio.faces.masks import blurred, polygon, smoothstep
from studio.models.bare_eyes import EYE

_FINER = 2  # Strokes are drawn this much larger, for smooth edges.
_ALONG = np.linspace(0, 1, 21)
# What a powder lets through of red, green and blue: brown, bronze, smoke, plum, violet, blue, green and pink.
_POWDERS = np.array(
    [(0.5, 0.42, 0.4), (0.75, 0.6, 0.42), (0.22, 0.25, 0.3), (0.55, 0.38, 0.52), (0.5, 0.45, 0.85),
     (0.35, 0.6, 1.05), (0.4, 0.7, 0.7), (0.92, 0.62, 0.8)], np.float32
)  # fmt: skip
_POWDER_CHANCES = (0.27, 0.14, 0.27, 0.1, 0.06, 0.06, 0.05, 0.05)


def mottle(rng: Generator, shape: tuple[int, ...], grain: float) -> np.ndarray:
    """Noise of about unit size, in blots of about `grain` pixels."""
    coarse = rng.standard_normal((int(shape[0] / grain) + 2, int(shape[1] / grain) + 2), np.float32)
    return cv2.resize(coarse, shape[1::-1], interpolation=cv2.INTER_CUBIC)


def made_up(bare: np.ndarray, outline: np.ndarray, blur: float, rng: Generator) -> np.ndarray:
    """`bare` is `float32` RGB, and has a `blur` of so many pixels. `outline` is the eye's six points."""
    upper, lower = (
        CubicSpline(np.linspace(0, 1, 4), outline[each])(_ALONG) for each in ([0, 1, 2, 3], [0, 5, 4, 3])
    )
    eye = _filled(np.r_[upper, lower[::-1]], bare.shape)
    skin, result = np.quantile(bare[::4, ::4], 0.7, axis=(0, 1)).astype(np.float32), bare
    for chance in (0.75, 0.35):
        if rng.random() < chance:
            cover = blurred(_shadow(rng, eye, outline), blur)[..., None]
            powder = _POWDERS[rng.choice(len(_POWDERS), p=_POWDER_CHANCES)] * rng.normal(1, 0.06, 3)
            shimmer = (0.8 * bare + 0.2 * skin.max()) * powder**0.3 * rng.uniform(1.15, 1.5)
            result = result + cover * ((shimmer if rng.random() < 0.2 else result * powder) - result)
    ink = (
        skin.mean() * rng.uniform(0.02, 0.28) * (_POWDERS[rng.choice(len(_POWDERS), p=_POWDER_CHANCES)] + 0.4)
    )
    for chance, draw, lid, outwards, soft in (
        (0.8, _liner, upper, -1j, 0.6),
        (0.5, _liner, lower, 1j, 0.8),
        (0.7, _lashes, upper, -1j, 0.2),
        (0.45, _lashes, lower, 1j, 0.1),
    ):
        if rng.random() < chance:
            cover = blurred(draw(rng, lid, outwards, bare.shape), np.hypot(blur, rng.exponential(soft)))
            cover *= rng.uniform(0.6, 1.3)
            cover *= 1 + rng.uniform(0, 0.15) * mottle(rng, bare.shape, 2 + 2 * blur)
            gloss = 1 + rng.uniform(0, 0.3) * mottle(rng, bare.shape, 1.5 + 2 * blur)[..., None]
            result = result + cover.clip(0, 0.98)[..., None] * (np.minimum(ink * gloss, result) - result)
    return result.astype(np.float32)


def _shadow(rng: Generator, eye: np.ndarray, outline: np.ndarray) -> np.ndarray:
    away = cv2.distanceTransform((eye < 0.5).astype(np.uint8), cv2.DIST_L2, 5) / EYE
    rows, columns = np.indices(eye.shape, np.float32)
    local = (columns + 1j * rows - outline[0]) / (outline[3] - outline[0])
    above = smoothstep(local.imag + 0.3 * local.real.clip(max=0) * -rng.random(), 0.1, -0.1)
    reach = above * rng.uniform(0.1, 0.45) + (1 - above) * rng.uniform(0.01, 0.22)
    reach *= np.exp(
        rng.uniform(-0.9, 0.1) * (local.real.clip(0, 1.2) - 0.3) + 0.12 * mottle(rng, eye.shape, 12)
    )
    reach *= 1 - 0.7 * smoothstep(local.real, 0.85, 1.15)
    cover = np.exp(-((away / reach) ** rng.uniform(1.3, 3.5))) * (1 - eye)
    return (cover * rng.uniform(0.35, 1) * (1 + rng.uniform(0, 0.12) * mottle(rng, eye.shape, 1.5))).clip(
        0, 1
    )


def _liner(rng: Generator, lid: np.ndarray, outwards: complex, shape: tuple[int, ...]) -> np.ndarray:
    is_upper = outwards == -1j
    thickness = EYE * min(0.4, 0.025 + rng.exponential(0.08 if is_upper else 0.035))
    profile = (1 - rng.uniform(0, 0.8) * _ALONG) * smoothstep(_ALONG, rng.uniform(0.7, 1.4), 0.55)
    normals = np.gradient(lid) / np.abs(np.gradient(lid)) * outwards
    inner, outer = lid - rng.uniform(0, 0.8) * normals * profile, lid + thickness * profile * normals
    wing = min(0.85, rng.exponential(0.35 if is_upper and rng.random() < 0.5 else 0.06))
    tip = lid[0] - EYE * wing * np.exp(1j * rng.uniform(0, 0.7))
    flick = _filled(
        np.array(
            [
                tip,
                tip + thickness * rng.random() * (1 - 1j) * (wing > 0.2),
                outer[rng.integers(2, 9)],
                inner[4],
                inner[0] + 1j * rng.uniform(0, 2),
            ]
        ),
        shape,
    )
    return np.maximum(_filled(np.r_[inner, outer[::-1]], shape), flick * (is_upper or wing < 0.1))


def _lashes(rng: Generator, lid: np.ndarray, outwards: complex, shape: tuple[int, ...]) -> np.ndarray:
    at = rng.uniform(0, 0.85, rng.integers(10, 45))
    length = (
        EYE
        * rng.uniform(0.08, 0.4 if outwards == -1j else 0.18)
        * (1 - 0.6 * at)
        * rng.uniform(0.6, 1, len(at))
    )
    fan = rng.uniform(0.4, 1.2) * (1 - 2 * at) + rng.normal(0, 0.35) + rng.normal(0, 0.15, len(at))
    steps = [length / 3 * outwards * np.exp(outwards * fan * bend) for bend in (1.3, 1, 0.6)]
    strokes = np.cumsum([np.interp(at, _ALONG, lid), *steps], axis=0).T
    canvas = np.zeros((_FINER * shape[0], _FINER * shape[1]), np.uint8)
    cv2.polylines(
        canvas, list((_finer(strokes) * 16).astype(np.int32, order="C")), False, (255,), 1, cv2.LINE_AA, 4
    )
    return cv2.resize(canvas / np.float32(255), shape[1::-1], interpolation=cv2.INTER_AREA)


def _finer(points: np.ndarray) -> np.ndarray:
    return (np.stack([points.real, points.imag], axis=-1) + 0.5) * _FINER - 0.5


def _filled(corners: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    large = polygon(_finer(corners), (_FINER * shape[0], _FINER * shape[1])).astype(np.float32)
    return cv2.resize(large, shape[1::-1], interpolation=cv2.INTER_AREA)
