"""Comparing codes by their angle."""

from collections.abc import Iterator

import numpy as np

from studio.progress import Progress, silent

_CELLS = 16_000_000  # similarities held at once


def unit(codes: np.ndarray) -> np.ndarray:
    """The codes at unit length, whatever their scale. A code of zeros stays as it is."""
    with np.errstate(over="ignore"):
        lengths = np.linalg.norm(codes, axis=-1, keepdims=True)
    if not ((lengths > 1e-12) & (lengths < np.inf)).all():  # The squares may have overflowed or vanished.
        codes = np.ldexp(codes, -np.frexp(np.abs(codes).max(axis=-1, keepdims=True))[1])
        lengths = np.linalg.norm(codes, axis=-1, keepdims=True).clip(1e-12)
    return codes / lengths


def cosines(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    return (unit(left) * unit(right)).sum(axis=-1)


def similarity_rows(
    queries: np.ndarray, codes: np.ndarray, progress: Progress = silent
) -> Iterator[np.ndarray]:
    """Each query's dot products with all the codes. They are computed in blocks, to save time and memory."""
    for start in range(0, len(queries), step := max(1, _CELLS // max(1, len(codes)))):
        yield from queries[start : start + step] @ codes.T
        progress("Finding neighbours", min(start + step, len(queries)), len(queries))


def best(similarities: np.ndarray, count: int) -> np.ndarray:
    """The rows of the `count` highest, highest first. A tie goes to the earlier row; -inf never counts."""
    if count < len(similarities):
        floor = np.partition(similarities, -count)[-count]
        rows = np.flatnonzero(similarities >= floor)
    else:
        rows = np.arange(len(similarities))
    rows = rows[np.argsort(-similarities[rows], kind="stable")[:count]]
    return rows[similarities[rows] > -np.inf]
