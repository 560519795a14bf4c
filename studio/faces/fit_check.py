"""Judging whether 68 landmarks lie on the features that they name. See `studio.recipes.fit_check`."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

from studio.faces import compact
from studio.faces.alignment import template
from studio.faces.detection import Box, to_grey
from studio.faces.landmark_model import cut_patch
from studio.faces.shape import spread, transform
from studio.locations import shipped_models_dir

_CELL = 5.0


@cache
def _mean_shape() -> np.ndarray:
    mean = template(compact.FRAME)
    return (mean - mean.mean(axis=0)) * compact.MEAN_SPREAD / spread(mean) + compact.FRAME / 2


def fit_features(image: np.ndarray, landmarks: np.ndarray) -> np.ndarray:
    """The gradient histograms around the landmarks, in a grey or RGB photo."""
    patch, matrix = cut_patch(image, Box.around(landmarks), compact.PATCH)
    grey = patch if patch.ndim == 2 else to_grey(patch)
    return compact.describe(
        grey, transform(landmarks, matrix), _mean_shape(), _CELL, compact.COARSE_CELL_PIXELS
    )[0]


@dataclass(frozen=True)
class FitCheck:
    """A network with one hidden layer. The last feature is a constant, which gives that layer its bias."""

    hidden: np.ndarray  # (FEATURE_COUNT, units)
    output: np.ndarray  # (units,)
    threshold: np.ndarray  # (1,)

    def doubt(self, features: np.ndarray) -> np.ndarray:
        """Log odds, shifted so that a fit is doubtful above 0."""
        return (features @ self.hidden).clip(min=0) @ self.output - self.threshold.item()

    @classmethod
    def load(cls, path: Path) -> "FitCheck":
        return cls(**{name: array.astype(np.float32) for name, array in load_file(path).items()})


def fit_check_path() -> Path:
    return shipped_models_dir() / "landmarks-check" / "model.safetensors"


@cache
def _shipped() -> FitCheck:
    return FitCheck.load(fit_check_path())


def doubt(image: np.ndarray, landmarks: np.ndarray) -> float:
    return float(_shipped().doubt(fit_features(image, landmarks)))


def is_doubtful(image: np.ndarray, landmarks: np.ndarray) -> bool:
    """Whether the face seems to be covered, or the landmarks seem to have missed it."""
    return doubt(image, landmarks) > 0
