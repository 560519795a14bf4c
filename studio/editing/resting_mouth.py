"""The hollows around a mouth at rest. A smile pulls them flat, so the photo of one lacks them."""

import numpy as np

from studio.editing.colours import WARM_SHADE, with_gain
from studio.faces.resample import Window
from studio.faces.shape import eye_span

# Each is a soft spot: its landmarks, how far out and down from them it lies and its width and height, in
# eye spans, and its gain in log units. They follow what real mouths at rest have, and closed smiles lack.
_SPOTS = (
    ([57], (0, 0.018), (0.1, 0.015), -0.11),  # under the lower lip
    ([57], (0, 0.05), (0.14, 0.03), -0.015),
    ([48], (0.008, 0.004), (0.018, 0.016), -0.06),  # the corners
    ([54], (0.008, 0.004), (0.018, 0.016), -0.06),
    ([33, 51], (0, 0), (0.02, 0.03), -0.02),  # the philtrum, and its ridges
    ([32, 50, 50], (-0.015, 0.01), (0.018, 0.035), 0.03),
    ([34, 52, 52], (-0.015, 0.01), (0.018, 0.035), 0.03),
)


def with_hollows(pixels: np.ndarray, landmarks: np.ndarray, share: float, allowed: np.ndarray) -> np.ndarray:
    lips, reach = landmarks[48:], 0.22 * eye_span(landmarks)
    window = Window.around(lips.min(axis=0) - reach, lips.max(axis=0) + reach, pixels)
    if not share or not (photo := pixels[window.slices]).size:
        return pixels
    points = landmarks @ (1, 1j)
    across = points[45] - points[36]
    places, points = ((window.xs + 1j * window.ys[:, None]) / across).astype(np.complex64), points / across
    gain = np.zeros(places.shape, np.float32)
    for numbers, (out, down), (width, height), strength in _SPOTS:
        middle = points[numbers].mean()
        offsets = places - complex(middle + np.sign((middle - points[51]).real) * out + 1j * down)
        gain += strength * np.exp(-0.5 * ((offsets.real / width) ** 2 + (offsets.imag / height) ** 2))
    result = pixels.copy()
    result[window.slices] = with_gain(
        photo, (share * gain * allowed[window.slices])[..., None] * (1 - WARM_SHADE)
    )
    return result
