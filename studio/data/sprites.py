"""A small set of sprites that we draw: every combination of five factors."""

from collections.abc import Iterable
from itertools import product

import cv2
import numpy as np

from studio.data.arrays import array_collection
from studio.data.collection import Collection
from studio.data.digests import array_digest

_SIDE, _FINER = 32, 4  # They are drawn this many times too large, and shrunk, for smooth edges.
_COLOURS = {"blue": (70, 130, 255), "green": (70, 220, 90), "red": (255, 80, 70)}
_SHAPES = {"circle": (48, 0.0), "square": (4, np.pi / 4), "triangle": (3, -np.pi / 2)}  # corners, first angle
_FACTORS: dict[str, Iterable] = {
    "shape": _SHAPES,
    "colour": _COLOURS,
    "size": range(4),
    "x": range(6),
    "y": range(6),
}


def sprites() -> Collection:
    rows = list(product(*_FACTORS.values()))
    pixels = np.stack([_sprite(*row) for row in rows])
    factors = dict(zip(_FACTORS, zip(*rows, strict=True), strict=True))
    terms = "The sprites are drawn by the studio."
    return array_collection(
        "sprites", pixels, factors, terms=terms, source="sprites", fingerprint=array_digest(pixels)
    )


def _sprite(shape: str, colour: str, size: int, x: int, y: int) -> np.ndarray:
    count, first = _SHAPES[shape]
    angles = first + np.arange(count) * 2 * np.pi / count
    corners = (6 + size) * np.column_stack([np.cos(angles), np.sin(angles)]) + 9.5 + 2.6 * np.array([x, y])
    image = np.zeros((_SIDE * _FINER, _SIDE * _FINER, 3), np.uint8)
    cv2.fillPoly(image, [(corners * _FINER).round().astype(np.int32)], _COLOURS[colour])
    return cv2.resize(image, (_SIDE, _SIDE), interpolation=cv2.INTER_AREA)
