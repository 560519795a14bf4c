"""Is it the same person? Accuracy over folds, the ROC curve, and TAR at a given FAR."""

import warnings
from collections.abc import Iterator

import numpy as np
from sklearn.metrics import roc_curve

from studio.evaluation.context import Context, UnmeasurableError
from studio.evaluation.pairs import Pairs, draw_pairs
from studio.models.scores import Measure, Score
from studio.models.similarity import unit

ACCURACY = Measure("verification accuracy")
_FARS = (0.01, 0.001)


def verification(context: Context) -> Iterator[Score]:
    if (pairs := context.pairs or draw_pairs(context.people)) is None:
        raise UnmeasurableError("it needs --pairs, or several photos each of two or more people")
    for model, codes in context.recognition_codes(context.tested).items():
        for code, values in codes.items():
            scores = pair_scores(values, pairs)
            folds = fold_accuracies(scores, pairs)
            yield Score(model, code, ACCURACY, folds.mean(), len(pairs), folds.std(ddof=1))
            far, tar, _ = roc_curve(pairs.same, scores, drop_intermediate=False)
            for limit in _FARS:
                if (~pairs.same).sum() * limit >= 1:  # with fewer pairs, that rate cannot be observed
                    yield Score(
                        model,
                        code,
                        Measure(f"TAR at FAR {100 * limit:g}%"),
                        tar[far <= limit].max(),
                        len(pairs),
                    )
            corners = np.r_[True, (far[2:] != far[:-2]) & (tar[2:] != tar[:-2]), True]
            context.roc_curves.append(
                {"model": model, "code": code, "far": far[corners].tolist(), "tar": tar[corners].tolist()}
            )


def pair_scores(codes: np.ndarray, pairs: Pairs) -> np.ndarray:
    """The cosine of each pair. Between two sets, the mean over all their frames' cosines."""
    means = np.stack([unit(codes[frames]).mean(axis=0) for frames in pairs.sides])
    return (means[pairs.left] * means[pairs.right]).sum(axis=1)


def fold_accuracies(scores: np.ndarray, pairs: Pairs) -> np.ndarray:
    """LFW's protocol: each fold is judged with the threshold that is best on the other folds."""
    accuracies = []
    for fold in np.unique(pairs.fold):
        held = pairs.fold == fold
        same = pairs.same[~held]
        with warnings.catch_warnings(action="ignore"):  # of folds that hold only one kind of pair
            far, tar, lowest = roc_curve(same, scores[~held].astype(float), drop_intermediate=False)
        best = np.argmax(np.nan_to_num(tar) * same.sum() - np.nan_to_num(far) * (~same).sum())
        # Halfway between the lowest score that is accepted and the highest that is not.
        threshold = (lowest[best] + np.append(lowest, -np.inf)[best + 1]) / 2
        accuracies.append(np.mean((scores[held] > threshold) == pairs.same[held]))
    return np.array(accuracies)
