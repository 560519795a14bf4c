"""The average of many pairs of glasses is a smudge. That of like pairs, laid on each other, has a frame.

Images are halves of faces, `(H, W, 3)` from -1 to 1.
"""

import cv2
import numpy as np

from studio.faces.masks import smoothstep

_ALIKE, _CHOOSING_ROUNDS, _ALIGNING_ROUNDS, _ZOOM = 24, 10, 4, 3
_LEAST_CONTRAST = 0.35  # of a thing's darkest line; glasses have about 0.6, and wrinkles under 0.2


def clear_form(examples: np.ndarray, bare: np.ndarray) -> np.ndarray | None:
    """What the thing in these faces adds to the average face, `bare`. None if they share no sharp lines."""
    if len(examples) < _ALIKE:
        return None
    # Away from the thing, a few examples differ from the average face only by whose they are.
    strength = _blurred(cv2.dilate(np.abs(examples.mean(axis=0) - bare).mean(axis=2), np.ones((11, 21))))
    where = smoothstep(strength / (strength.max() + 1e-9), 0.12, 0.3)
    lines = (np.tanh(10 * _lines(examples - bare)) * where).reshape(len(examples), -1)
    form = lines.mean(axis=0)
    for _ in range(_CHOOSING_ROUNDS):  # A cosine would favour faint examples, and a plain product odd ones.
        alike = np.argsort(lines @ form / (np.linalg.norm(lines, axis=1) + 1e-9) ** 0.7)[-_ALIKE:]
        form = lines[alike].mean(axis=0)
    added = (_aligned(examples[alike]).mean(axis=0) - bare) * where[..., None]
    return added if -_lines(added[None]).min() > _LEAST_CONTRAST else None


def _aligned(examples: np.ndarray) -> np.ndarray:
    """Each is bent by optical flow until its lines lie on those of the others."""

    def enlarged(lines: np.ndarray) -> np.ndarray:
        large = cv2.resize(lines, None, fx=_ZOOM, fy=_ZOOM, interpolation=cv2.INTER_CUBIC)
        return (128 + 255 * large).clip(0, 255).astype(np.uint8)

    def flow(common: np.ndarray, own: np.ndarray) -> np.ndarray:
        large = cv2.FarnebackOpticalFlow.create(2, winSize=25, numIters=3, polyN=7, polySigma=1.5)
        return cv2.resize(large.calc(common, own, None), size, interpolation=cv2.INTER_AREA) / _ZOOM  # type: ignore[call-overload]

    size, bent = examples.shape[2:0:-1], examples
    pixels, originals = np.indices(size, np.float32).T, list(map(enlarged, _lines(examples)))
    for _ in range(_ALIGNING_ROUNDS):
        common = enlarged(_lines(bent).mean(axis=0))
        flows = np.stack([flow(common, own) for own in originals])
        pairs = zip(examples, pixels + flows - flows.mean(axis=0), strict=True)
        bent = np.stack([cv2.remap(*pair, None, cv2.INTER_CUBIC, None, cv2.BORDER_REFLECT) for pair in pairs])
    return bent


def _lines(images: np.ndarray) -> np.ndarray:
    return np.stack([grey - _blurred(grey) for grey in images.mean(axis=3)])


def _blurred(image: np.ndarray) -> np.ndarray:
    return cv2.GaussianBlur(image, (0, 0), 2, borderType=cv2.BORDER_REFLECT)
