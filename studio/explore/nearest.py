"""Exact nearest neighbours by cosine, among codes of unit length."""

import math

import numpy as np

from studio.models.similarity import best, similarity_rows
from studio.progress import Progress, silent

_HUBS = 6


def nearest_of_each(
    queries: np.ndarray, codes: np.ndarray, count: int, progress: Progress = silent
) -> tuple[np.ndarray, np.ndarray]:
    """For each query, the rows of its `count` nearest codes and their cosines, nearest first."""
    rows, cosines = (np.empty((len(queries), count), kind) for kind in (np.int32, np.float32))
    for query, similarities in enumerate(similarity_rows(queries, codes, progress)):
        rows[query] = found = best(similarities, count)
        cosines[query] = similarities[found]
    return rows, cosines


def neighbour_graph(codes: np.ndarray, count: int, progress: Progress) -> tuple[np.ndarray, np.ndarray]:
    """Each code's `count` nearest others, and their cosines."""
    rows, cosines = nearest_of_each(codes, codes, count + 1, progress)
    # Rounding may put a near twin ahead of the code itself.
    others = np.argsort(rows == np.arange(len(rows))[:, None], axis=1, kind="stable")[:, :count]
    return np.take_along_axis(rows, others, axis=1), np.take_along_axis(cosines, others, axis=1)


def near_enough(
    queries: np.ndarray, rows: np.ndarray, codes: np.ndarray, count: int, progress: Progress
) -> tuple[np.ndarray, np.ndarray]:
    """As `nearest_of_each` for `queries[rows]`, but each is compared with only a part of the codes.

    Some codes serve as hubs. A query looks among the codes that are near to its nearest hub.
    """
    hubs = codes[np.random.default_rng(0).permutation(len(codes))[: math.isqrt(len(codes))]]
    own = nearest_of_each(codes, hubs, min(_HUBS, len(hubs)))[0]
    nearest = np.concatenate(
        [(queries[some] @ hubs.T).argmax(axis=1) for some in np.array_split(rows, 1 + len(rows) // 8192)]
    )
    found, cosines, done = np.empty((len(rows), count), np.int32), np.empty((len(rows), count), np.float32), 0
    for hub in np.unique(nearest):
        assigned, members = np.flatnonzero(nearest == hub), np.flatnonzero((own == hub).any(axis=1))
        members = members if len(members) >= count else np.arange(len(codes))
        among, cosines[assigned] = nearest_of_each(queries[rows[assigned]], codes[members], count)
        found[assigned], done = members[among], done + len(assigned)
        progress("Placing the rest", done, len(rows))
    return found, cosines
