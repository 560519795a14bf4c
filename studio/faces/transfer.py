"""Carrying the difference between two small decoded images onto the photo that they came from."""

import cv2
import numpy as np

from studio.faces.shape import invert, transform

_FEATHER = 0.1  # The change fades out over this share of the side, so that its square does not show.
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


def with_change(
    photo: np.ndarray, matrix: np.ndarray, before: np.ndarray, after: np.ndarray, fade: bool
) -> np.ndarray:
    """`photo`, changed as `before` changes into `after`. `matrix` maps the photo's pixels onto theirs."""
    (gain, lift), side = gain_and_lift(before, after), len(before)
    if fade:
        edge = np.minimum(np.arange(side), np.arange(side)[::-1]) / (_FEATHER * side)
        ramp = np.sin(edge.clip(max=1) * np.pi / 2).astype(np.float32) ** 2
        gain, lift = (each * np.outer(ramp, ramp)[..., None] for each in (gain, lift))

    corners = transform(np.array([[-1, -1], [side, -1], [-1, side], [side, side]]), invert(matrix))
    extent = np.array(photo.shape[1::-1])
    left, top = corners.min(axis=0).astype(int).clip(0, extent - 1)
    right, bottom = np.ceil(corners.max(axis=0) + 1).astype(int).clip((left + 1, top + 1), extent)
    local = np.column_stack([matrix[:, :2], transform(np.array([left, top]), matrix)])
    gain, lift = (
        cv2.warpAffine(
            each,
            local,
            (right - left, bottom - top),
            flags=cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP,
            borderMode=cv2.BORDER_REPLICATE,
        )
        for each in (gain, lift)
    )
    result = photo.copy()
    part = result[top:bottom, left:right]
    part[:] = (part * (gain + 1) + lift).round().clip(0, 255)
    return result
