"""Carrying the difference between two small decoded images onto the larger image that they came from."""

import cv2
import numpy as np

_SOFTENING = 12.0  # Added to both levels, this keeps their ratio moderate near black and white.


def gain_and_lift(before: np.ndarray, after: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The change from `before` to `after`, such that `photo * (gain + 1) + lift` applies it to a photo.

    What darkens is scaled towards black, and what brightens towards white. A plain sum would clip, and would
    leave the ghost of every sharp detail that the change covers.
    """
    old, new = before.astype(np.float32), after.astype(np.float32)
    darker = ((new + _SOFTENING) / (old + _SOFTENING)).clip(max=1)
    lighter = ((255 - new + _SOFTENING) / (255 - old + _SOFTENING)).clip(max=1)
    return darker * lighter - 1, _SOFTENING * (darker - 1) + (255 + _SOFTENING) * (1 - lighter)


def with_change(image: np.ndarray, before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """`image`, changed as `before` changes into `after`. All three show the same, at any sizes."""
    gain, lift = (
        cv2.resize(each, image.shape[1::-1], interpolation=cv2.INTER_CUBIC)
        for each in gain_and_lift(before, after)
    )
    return (image * (gain + 1) + lift).round().clip(0, 255).astype(np.uint8)
