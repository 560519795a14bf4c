"""The shipped landmark models: cascades of learnt steps on gradient histograms.

This is supervised descent (Xiong and De la Torre, 2013). Each stage turns the face so that the current
estimate lies on the mean shape, describes the image around every landmark, and adds a learnt correction.
"""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from safetensors.numpy import load_file, save

from studio.faces.shape import LANDMARK_COUNT, fit_similarity, transform

PATCH = 200  # The model's input is a grey square whose middle half is the detector's box.
FRAME = 128  # the square in which a stage sees the face
MEAN_SPREAD = 33  # the size of the face in that square
COARSE_CELL_PIXELS = 2.5

_ANGLES = np.arange(4) * np.pi / 4
_DIRECTIONS = np.stack([np.cos(_ANGLES), np.sin(_ANGLES)]).astype(np.float32)
_CELLS = np.array([(x, y) for y in (-1, 0, 1) for x in (-1, 0, 1)], np.float32)
_STARTS = np.array([(0, 0), (-3, -3), (3, -3), (-3, 3), (3, 3)])
FEATURE_COUNT = LANDMARK_COUNT * (len(_CELLS) * 2 * len(_ANGLES) + 2) + 1


def describe(
    patch: np.ndarray, shape: np.ndarray, mean: np.ndarray, cell: float, cell_pixels: float = 4.0
) -> tuple[np.ndarray, np.ndarray]:
    """A stage's features at `shape`, and the matrix from the patch to the stage's frame.

    Histograms lie `cell` apart in the frame, which is shrunk until that is at most `cell_pixels` pixels.
    """
    to_frame = fit_similarity(shape, mean)
    framed = transform(shape, to_frame)
    detail = min(1.0, cell_pixels / cell)
    image = patch if detail > 0.7 else cv2.blur(patch, (3, 3) if detail > 0.3 else (5, 5))
    side = round(FRAME * detail)
    image = cv2.warpAffine(image, to_frame * detail, (side, side), borderMode=cv2.BORDER_REPLICATE)
    gradient = cv2.merge([cv2.Sobel(image, cv2.CV_32F, dx, 1 - dx, ksize=1) for dx in (1, 0)])
    slopes = (gradient.reshape(-1, 2) @ _DIRECTIONS).reshape(side, side, -1)
    rising = cv2.threshold(slopes, 0, 0, cv2.THRESH_TOZERO)[1]
    falling = np.subtract(rising, slopes, out=slopes)
    samples = ((framed[:, None] + _CELLS * cell) * detail).astype(np.float32)
    pooled = (cv2.GaussianBlur(edges, (7, 7), 0.42 * cell * detail) for edges in (rising, falling))
    histograms = np.concatenate(
        [cv2.remap(edges, samples[..., 0], samples[..., 1], cv2.INTER_LINEAR) for edges in pooled], axis=2
    ).reshape(LANDMARK_COUNT, -1)
    histograms = np.sqrt(histograms / (histograms.sum(axis=1, keepdims=True) + 4))
    features = np.concatenate([histograms.ravel(), (framed - mean).ravel() / 20, [10]], dtype=np.float32)
    return features, to_frame


def corrected(shape: np.ndarray, to_frame: np.ndarray, step: np.ndarray) -> np.ndarray:
    """`shape` moved by a step that is given in the stage's frame."""
    turn = to_frame[:, :2]  # The inverse of a similarity is its transpose over its squared scale.
    return shape + step.reshape(-1, 2) @ (turn / (turn[0] @ turn[0]))


@dataclass(frozen=True)
class CompactPredictor:
    """`landmarks-compact`: linear stages, run from five starts whose results are averaged."""

    start: np.ndarray  # (68, 2): the mean shape in the patch
    mean: np.ndarray  # (68, 2): the mean shape in the frame
    cells: np.ndarray  # (stages,): the spacing of each stage's histograms
    weights: np.ndarray  # (stages, FEATURE_COUNT, 136)

    def __call__(self, patch: np.ndarray) -> np.ndarray:
        shapes = [self.start + offset for offset in _STARTS]
        for cell, weights in zip(self.cells.tolist(), self.weights, strict=True):
            features, frames = zip(*(describe(patch, s, self.mean, cell) for s in shapes), strict=True)
            shapes = list(map(corrected, shapes, frames, np.stack(features) @ weights))
        return np.mean(shapes, axis=0)


@dataclass(frozen=True)
class FastPredictor:
    """`landmarks-fast`: one start, coarser pictures, and a small network as each stage."""

    start: np.ndarray
    mean: np.ndarray
    cells: np.ndarray
    weights: np.ndarray  # (stages, FEATURE_COUNT, rank): from the features to a short summary
    hidden: np.ndarray  # (stages, rank, units)
    hidden_bias: np.ndarray  # (stages, units)
    output: np.ndarray  # (stages, rank + units, 136): from the summary and the hidden units to the step

    def __call__(self, patch: np.ndarray) -> np.ndarray:
        shape = self.start
        for stage, cell in enumerate(self.cells.tolist()):
            features, to_frame = describe(patch, shape, self.mean, cell, COARSE_CELL_PIXELS)
            summary = features @ self.weights[stage]
            units = np.maximum(summary @ self.hidden[stage] + self.hidden_bias[stage], 0)
            shape = corrected(shape, to_frame, np.concatenate([summary, units]) @ self.output[stage])
        return shape


def save_predictor(predictor: CompactPredictor | FastPredictor, path: Path) -> None:
    arrays = {**vars(predictor), "weights": predictor.weights.astype(np.float16)}
    path.write_bytes(save({name: np.ascontiguousarray(a) for name, a in arrays.items()}, {"version": "1"}))


def load_predictor(path: Path) -> CompactPredictor | FastPredictor:
    arrays = load_file(path)
    arrays["weights"] = arrays["weights"].astype(np.float32)
    return FastPredictor(**arrays) if "hidden" in arrays else CompactPredictor(**arrays)
