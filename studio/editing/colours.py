"""Measuring colours, and changing a photo's by a ratio, which keeps its detail."""

import cv2
import numpy as np

LUMINANCE = np.array([0.3, 0.59, 0.11], np.float32)
USUAL_SKIN = np.array([1.24, 0.95, 0.81], np.float32)  # its colour in white light, over its own mean
_SOFTENING = 25.0  # levels; keeps ratios tame near black


def lab(pixels: np.ndarray) -> np.ndarray:
    rgb = np.asarray(pixels, np.float32).clip(0, 255) / 255
    return cv2.cvtColor(rgb.reshape(-1, 1, 3), cv2.COLOR_RGB2Lab).reshape(rgb.shape)


def log_gain(before: np.ndarray, after: np.ndarray, softening: float = _SOFTENING) -> np.ndarray:
    return np.log((np.maximum(after, 0) + softening) / (np.maximum(before, 0) + softening), dtype=np.float32)


def with_gain(pixels: np.ndarray, gain: np.ndarray, softening: float = _SOFTENING) -> np.ndarray:
    """`pixels` changed by a `log_gain`. What grows brighter nears white smoothly, and does not clip."""
    scaled = (pixels + softening) * np.exp(gain) - softening
    rise, room = np.maximum(scaled - pixels, 0), np.maximum(255 - pixels, 1)
    return scaled - rise + room * np.tanh(rise / room)
