"""Freshly trained classifiers that try to read labels from a code.

`numbers` is `(N, columns)` as `Labels.numbers` gives it. Every class counts alike, in fitting and in scoring.
"""

import warnings
from collections.abc import Sequence

import numpy as np
import pandas as pd
import torch
from sklearn.linear_model import LogisticRegression
from torch import Tensor, nn

from studio.data.labels import Labels
from studio.evaluation.classifiers.fitting import BATCH, fit, seeded_gradients
from studio.models.label_losses import balancing_weights, cross_entropy, log_probabilities

KINDS = ("linear", "MLP")
FOLDS = 5
_FEW_IMAGES = 4  # of one class, which is then kept in one fold
_HIDDEN, _EPOCHS, _MIN_STEPS, _ITERATIONS = 256, 12, 300, 100
_WIDEST, _COMPONENTS = 1024, 256  # a wider code is read through its principal components


def balanced_accuracy(predicted: np.ndarray, true: np.ndarray) -> tuple[float, float, int]:
    """For one column: the mean recall of its classes, what guessing would score, and the images counted."""
    known = true >= 0
    sizes = np.bincount(true[known])
    hits = np.bincount(true[known], predicted[known] == true[known])
    return float(np.mean(hits[sizes > 0] / sizes[sizes > 0])), 1 / np.count_nonzero(sizes), int(known.sum())


def transferred(
    kind: str, known: np.ndarray, numbers: np.ndarray, labels: Labels, codes: np.ndarray
) -> np.ndarray:
    """The paper's protocol: what a probe fitted on `known` reads from `codes`."""
    return _read(kind, *_features(known, codes), numbers, labels)


def cross_validated(
    kind: str,
    codes: np.ndarray,
    numbers: np.ndarray,
    labels: Labels,
    others: Sequence[np.ndarray] = (),
    people: np.ndarray | None = None,
) -> np.ndarray:
    """The strict protocol: each image is read by a probe fitted on the other folds.

    Every fold gets an even share of each of the `others` labels too. Suppose that a code clusters by person,
    and a person's only smiling photo is held out. The probe would learn that this person never smiles, score
    below chance, and so hide a real leak. If `people` have too few images to share out, all the images of
    each person stay in one fold.
    """
    order = np.lexsort([np.random.default_rng(0).random(len(codes)), *others, *numbers.T[::-1]])
    turns = np.arange(len(codes))
    if people is not None:
        groups = pd.factorize(np.where(people < 0, -1 - turns, people)[order])[0]
        if groups.max() + 1 >= FOLDS and np.median(np.bincount(groups)) <= _FEW_IMAGES:
            turns = groups
    folds = turns[np.argsort(order)] % FOLDS  # dealt in turn, so that each fold gets its share of every class
    features, predicted = _features(codes, codes)[0], np.empty_like(numbers)  # this step sees no label
    for fold in np.unique(folds):
        held = folds == fold
        predicted[held] = _read(kind, features[~held], features[held], numbers[~held], labels)
    return predicted


def _features(known: np.ndarray, codes: np.ndarray) -> tuple[Tensor, Tensor]:
    mean, deviation = known.mean(axis=0), known.std(axis=0)
    deviation = np.maximum(deviation, 1e-4 * deviation.max()) + 1e-12
    first, second = (torch.from_numpy((each - mean) / deviation).float() for each in (known, codes))
    if first.shape[1] <= _WIDEST:
        return first, second
    with seeded_gradients():
        axes = torch.svd_lowrank(first, min(_COMPONENTS, len(first)))[2]
    scale = (first @ axes).square().mean().sqrt() + 1e-12
    return first @ axes / scale, second @ axes / scale


def _read(kind: str, known: Tensor, codes: Tensor, numbers: np.ndarray, labels: Labels) -> np.ndarray:
    if kind == "linear":
        columns = zip(numbers.T, labels.values.values(), strict=True)
        return np.column_stack(
            [_linear(known.numpy(), true, values, codes.numpy()) for true, values in columns]
        )
    true = torch.from_numpy(numbers)
    weights, steps = balancing_weights(true, np.inf), max(_MIN_STEPS, _EPOCHS * len(known) // BATCH)
    with seeded_gradients():
        probe = nn.Sequential(nn.Linear(codes.shape[1], _HIDDEN), nn.ReLU(), nn.Linear(_HIDDEN, labels.width))
        fit(
            probe,
            lambda rows: cross_entropy(probe(known[rows]), true[rows], labels, weights[rows]),
            len(known),
            steps,
            0.003,
        )
    with torch.no_grad():
        return np.column_stack([p.argmax(dim=1) for p in log_probabilities(probe(codes), labels)])


def _linear(known: np.ndarray, true: np.ndarray, values: list[str], codes: np.ndarray) -> np.ndarray:
    """What logistic regression with the usual penalty, C = 1, reads for one column."""
    if len(classes := np.unique(true[true >= 0])) < 2:
        return np.full(len(codes), classes.max(initial=0))
    with warnings.catch_warnings(action="ignore"):  # of stopping at the limit, and of many small classes
        # A category has one output per value. Two outputs equal scikit-learn's one with C = 2.
        probe = LogisticRegression(
            C=2 if len(values) == 2 else 1, class_weight="balanced", max_iter=_ITERATIONS
        )
        return probe.fit(known[true >= 0], true[true >= 0]).predict(codes)
