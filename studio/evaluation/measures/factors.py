"""MIG, DCI, SAP and the FactorVAE score, with the settings of disentanglement_lib (Locatello et al., 2019).

`codes` is `(N, dimensions)`, and `factors` is `(N, factors)` of class numbers. Both are in a random order.
"""

import warnings
from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.stats import entropy
from sklearn.metrics import mutual_info_score

from studio.evaluation.context import Context, UnmeasurableError
from studio.models.scores import Measure, Score
from studio.progress import Progress, silent

TRAIN, TEST = 10_000, 5_000  # images, or for the FactorVAE score, votes
BINS = 20
_BATCH, _LEAST_DEVIATION = 64, 0.05
_FEWEST_IMAGES, _MOST_VALUES = 30, 256
MIG, FACTOR_VAE = Measure("MIG", format=".3f"), Measure("FactorVAE score", format=".3f")
DCI = [
    Measure(f"DCI {part}", format=".3f") for part in ("disentanglement", "completeness", "informativeness")
]
SAP = [Measure(f"SAP, {kind}", format=".3f") for kind in ("regression", "classification")]


def mig(context: Context) -> Iterator[Score]:
    for model, code, codes, factors in _samples(context):
        shares = mutual_information(codes[:TRAIN], factors[:TRAIN])
        matrix = {"model": model, "code": code, "factors": context.factors, "values": shares.tolist()}
        context.details.setdefault("mutual_information", []).append(matrix)
        yield Score(model, code, MIG, gap(shares), min(len(codes), TRAIN))


def dci(context: Context) -> Iterator[Score]:
    if len(context.factors) == 1:
        raise UnmeasurableError("it needs two or more factors, which --attributes names")
    for model, code, codes, factors in _samples(context):
        parts = dci_scores(codes, factors, f"DCI of {model}, {code}", context.progress)
        yield from (Score(model, code, *part, len(codes)) for part in zip(DCI, parts, strict=True))


def sap(context: Context) -> Iterator[Score]:
    for model, code, codes, factors in _samples(context):
        parts = sap_scores(codes, factors)
        yield from (Score(model, code, *part, len(codes)) for part in zip(SAP, parts, strict=True))


def factor_vae(context: Context) -> Iterator[Score]:
    if context.factors and not has_every_combination(context.tested.table[context.factors]):
        raise UnmeasurableError("it needs every combination of two or more factors among the scored images")
    for model, code, codes, factors in _samples(context):
        yield Score(model, code, FACTOR_VAE, factor_vae_score(codes, factors), TEST)


def has_every_combination(factors: pd.DataFrame) -> bool:
    known = factors.dropna()
    return known.shape[1] > 1 and len(known.drop_duplicates()) == known.nunique().astype(float).prod()


def mutual_information(codes: np.ndarray, factors: np.ndarray) -> np.ndarray:
    """`(dimensions, factors)`: the share of each factor's entropy that each binned dimension holds."""
    binned = [np.digitize(values, np.histogram(values, BINS)[1][:-1]) for values in codes.T.astype(float)]
    information = [[mutual_info_score(factor, bins) for factor in factors.T] for bins in binned]
    return information / np.array([entropy(np.bincount(factor)) for factor in factors.T])


def gap(matrix: np.ndarray) -> float:
    """The mean over factors of the best dimension's lead over the second best."""
    second, best = np.sort(matrix, axis=0)[-2:]
    return float(np.mean(best - second))


def dci_scores(
    codes: np.ndarray, factors: np.ndarray, job: str = "", progress: Progress = silent
) -> tuple[float, float, float]:
    """From the importance of each dimension to gradient-boosted trees that predict each factor."""
    from sklearn.ensemble import GradientBoostingClassifier  # late: only this measure needs it

    train, test = _halves(len(codes))
    importance, accuracies = np.zeros((codes.shape[1], factors.shape[1])), []
    for number, factor in enumerate(factors.T):
        progress(job, number, factors.shape[1])
        trees = GradientBoostingClassifier(random_state=0).fit(codes[train], factor[train])
        importance[:, number] = np.nan_to_num(np.abs(trees.feature_importances_))
        accuracies.append(trees.score(codes[test], factor[test]))
    progress(job, factors.shape[1], factors.shape[1])
    return _purity(importance), _purity(importance.T), float(np.mean(accuracies))


def _purity(importance: np.ndarray) -> float:
    """One minus each row's entropy, weighted by the row's share of all importance."""
    each = 1 - entropy(importance + 1e-11, base=importance.shape[1], axis=1)
    return float(np.average(each, weights=importance.sum(axis=1) if importance.any() else None))


def sap_scores(codes: np.ndarray, factors: np.ndarray) -> tuple[float, float]:
    """The gap in R squared, and the gap in the accuracy of a linear SVM that reads one dimension."""
    from sklearn.svm import LinearSVC

    train, test = _halves(len(codes))
    x, y = (each[train] - each[train].mean(axis=0, dtype=float) for each in (codes, factors))
    squares = np.outer(np.square(x).sum(axis=0), np.square(y).sum(axis=0))
    explained = np.square(x.T @ y) / squares.clip(1e-300) * (x.var(axis=0, ddof=1) > 1e-12)[:, None]
    svm = LinearSVC(C=0.01, class_weight="balanced", random_state=0)
    with warnings.catch_warnings(action="ignore"):  # of stopping at the limit, and of many small classes
        accuracy = [
            [svm.fit(values[train], factor[train]).score(values[test], factor[test]) for factor in factors.T]
            for values in codes.T[:, :, None]
        ]
    return gap(explained), gap(np.array(accuracy))


def factor_vae_score(codes: np.ndarray, factors: np.ndarray) -> float:
    """How often the dimension that varies least in a batch tells which factor the batch has fixed."""
    deviations = codes[:TRAIN].std(axis=0, ddof=1)
    if not (active := deviations >= _LEAST_DEVIATION).any():
        return 0.0
    codes, rng = codes[:, active] / deviations[active], np.random.default_rng(0)
    groups = [pd.Series(factor).groupby(factor).indices for factor in factors.T]
    votes = np.zeros((2, factors.shape[1], codes.shape[1]), int)
    for turn in range(TRAIN + TEST):
        fixed = rng.integers(factors.shape[1])
        rows = groups[fixed][factors[rng.integers(len(codes)), fixed]]
        batch = codes[rows[rng.integers(len(rows), size=_BATCH)]]
        votes[int(turn >= TRAIN), fixed, batch.var(axis=0).argmin()] += 1
    return float(votes[1, votes[0].argmax(axis=0), np.arange(codes.shape[1])].sum() / TEST)


def _halves(count: int) -> tuple[slice, slice]:
    """The rows to fit on and the rows to score, two to one."""
    middle = count * TRAIN // (TRAIN + TEST)
    return slice(middle), slice(middle, None)


def _samples(context: Context) -> Iterator[tuple[str, str, np.ndarray, np.ndarray]]:
    """Each model's codes of a seeded sample, with its factors. A decoder's codes are also scored joined."""
    if not context.factors:
        raise UnmeasurableError(
            "it needs known factors, as sprites have, or as `studio evaluate --attributes` names"
        )
    table = context.tested.table[context.factors]
    rows = np.random.default_rng(0).permutation(np.flatnonzero(table.notna().all(axis=1)))[: TRAIN + TEST]
    if len(rows) < _FEWEST_IMAGES:
        raise UnmeasurableError(f"it needs {_FEWEST_IMAGES} or more images that have every factor")
    factors = np.column_stack([pd.factorize(table[name].iloc[rows], sort=True)[0] for name in table])
    for name, factor in zip(table, factors.T, strict=True):
        if not np.ptp(factor[_halves(len(rows))[0]]) or factor.max() >= _MOST_VALUES:
            raise UnmeasurableError(f"it needs 2 to {_MOST_VALUES} values of {name}, each in several images")
    sample, order = context.sample(np.sort(rows)), rows.argsort().argsort()
    for encoder in context.encoders:
        codes = dict(sample.codes(encoder))
        if encoder.decodes and len(codes) > 1:
            codes["+".join(codes)] = np.hstack(list(codes.values()))
        if not (wide := {code: values for code, values in codes.items() if values.shape[1] > 1}):
            raise UnmeasurableError(f"it needs a code of two or more dimensions, which {encoder.name} lacks")
        for code, values in wide.items():
            yield encoder.name, code, values[order], factors
