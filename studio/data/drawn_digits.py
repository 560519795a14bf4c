"""Digits that we draw ourselves, so that no image of MNIST or SVHN has to ship."""

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont
from scipy.interpolate import CubicSpline

_SIDE = 112
# Each stroke is a curve through points on a grid of 0 to 9, written as xy with y downwards.
_STROKES = [
    "50 22 15 28 49 77 84 71 50",
    "50 59",
    "22 40 71 73 46 19|19 58 99",
    "21 50 72 44|44 76 68 39 18",
    "30 23 15|15 55 95|70 79",
    "80 30|30 24|24 54 76 68 39 18",
    "70 33 26 39 69 77 65 36 27",
    "10 50 80|80 64 49",
    "71 50 21 33 66 68 49 28 36 63 71",
    "72 50 21 13 35 64 72|72 75 69",
]
_PENS = [
    ("upright", 0.0, 10, 1.0),
    ("slanted", 0.35, 7, 0.8),
    ("bold", -0.12, 15, 1.1),
]  # slant, width, spread
_SIGNS = [((208, 200, 184), (52, 48, 56)), ((44, 72, 120), (224, 228, 232))]  # wall and paint


def drawn_digits() -> dict[str, np.ndarray]:
    """By name: each digit in three pens, light on black as MNIST has them, and printed on a wall."""
    written = {f"{digit}, {name}": _written(digit, *pen) for name, *pen in _PENS for digit in range(10)}
    return written | {f"{digit}, printed": _printed(digit) for digit in range(10)}


def _written(digit: int, slant: float, width: float, spread: float) -> np.ndarray:
    image = np.zeros((_SIDE, _SIDE, 3), np.uint8)
    for stroke in _STROKES[digit].split("|"):
        knots = np.array([list(map(int, point)) for point in stroke.split()]) - 4.5
        x, y = CubicSpline(range(len(knots)), knots)(np.linspace(0, len(knots) - 1, 60)).T * (78 - width) / 9
        points = np.column_stack([0.8 * spread * x - slant * y, y]) + _SIDE / 2
        cv2.polylines(image, [points.round().astype(np.int32)], False, (255,) * 3, round(width), cv2.LINE_AA)
    return image


def _printed(digit: int) -> np.ndarray:
    wall, paint = _SIGNS[digit % 2]
    image = Image.new("RGB", (_SIDE, _SIDE), wall)
    font = ImageFont.load_default(108)
    ImageDraw.Draw(image).text((_SIDE / 2, _SIDE / 2), str(digit), paint, font, "mm", stroke_width=2)
    return np.array(image)
