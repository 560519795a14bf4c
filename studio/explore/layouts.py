"""UMAP and t-SNE from a ready graph of neighbours, in a worker process that can be stopped.

In its own process a fit cannot block a page, and Numba's threads do not clash with torch's.
"""

import os
import threading
import warnings
from collections.abc import Callable
from concurrent.futures import wait
from contextlib import suppress
from functools import cache
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from types import FunctionType
from typing import Any
from unittest.mock import patch

import numpy as np

from studio.errors import StudioError
from studio.locations import cache_dir
from studio.progress import Progress, silent

METHOD_NAMES = {"pca": "PCA", "umap": "UMAP", "tsne": "t-SNE"}
_IDLE_SECONDS = 600  # after which the worker gives its memory back
_POLL_SECONDS = 0.25
_FEW_POINTS = 2000
# Each method has its own worker, so that t-SNE need not wait while UMAP compiles.
_one_fit = {"umap": threading.Lock(), "tsne": threading.Lock()}
_workers: dict[str, Any] = {}


def fit_layout(method: str, progress: Progress, **arguments: Any) -> np.ndarray:
    """`progress` is called while this waits, and may raise to stop the fit."""
    from joblib.externals.loky.process_executor import BrokenProcessPool, ShutdownExecutorError

    job = f"Fitting {METHOD_NAMES[method]}"
    progress(waiting := f"Waiting to fit {METHOD_NAMES[method]}", 0, 1)
    while not _one_fit[method].acquire(timeout=_POLL_SECONDS):
        progress(waiting, 0, 1)
    try:
        progress(job, 0, 1)
        fitting = worker(method).submit({"umap": umap_layout, "tsne": tsne_layout}[method], **arguments)
        while not wait([fitting], _POLL_SECONDS).done:
            progress(job, 0, 1)
        points = fitting.result()
    except BaseException as error:
        stop_worker(method)
        if isinstance(error, BrokenProcessPool | ShutdownExecutorError):
            raise StudioError(
                f"{METHOD_NAMES[method]} stopped, perhaps for lack of memory: try again, or map fewer images."
            ) from error
        raise
    finally:
        _one_fit[method].release()
    progress(job, 1, 1)
    return points


def compile_umap() -> None:
    """Fits a tiny map, unless the cache holds UMAP's compiled code. A later fit reports any error."""
    if not any(_compiled_folder().rglob("*single_epoch*.nbi")):
        ring = (np.arange(9, dtype=np.int32)[:, None] + np.array([1, 8], np.int32)) % 9
        graph = {"rows": ring, "cosines": np.full(ring.shape, 0.5, np.float32)}
        with suppress(StudioError):
            fit_layout("umap", silent, **graph, start=ring.astype(np.float32), seed=0, min_dist=0.1)


def start_tsne() -> None:
    """Has the worker import openTSNE meanwhile, which takes longer than a fit of a few hundred images."""
    if "tsne" not in _workers and _one_fit["tsne"].acquire(blocking=False):
        try:
            worker("tsne").submit(_import_tsne)
        finally:
            _one_fit["tsne"].release()


def _import_tsne() -> None:
    import_module("openTSNE")


def worker(method: str) -> Any:
    from joblib.externals.loky import ProcessPoolExecutor

    if method not in _workers:
        # The pool warns when it replaces a worker whose memory has grown, although no job is lost.
        warnings.filterwarnings("ignore", "A worker stopped while some jobs", UserWarning)
        _workers[method] = ProcessPoolExecutor(1, timeout=_IDLE_SECONDS)
    return _workers[method]


def stop_worker(method: str | None = None) -> None:
    """By default, both."""
    for name in [method] if method else _one_fit:
        if pool := _workers.pop(name, None):
            pool.shutdown(kill_workers=True)


def _compiled_folder() -> Path:
    return cache_dir() / f"umap-{version('umap-learn')}-numba-{version('numba')}"


@cache
def import_umap() -> Any:
    """For the worker only. A plain import compiles for over a minute, mostly functions that we never call.

    Here a function is compiled when it is first called, and is then kept. The maps are the same to the bit.
    """
    os.environ["NUMBA_CACHE_DIR"] = str(_compiled_folder())  # not shared with a plain import of umap-learn
    import numba

    njit: Any = numba.njit

    def on_first_call(signature: Any = None, **options: Any) -> Any:
        def decorate(function: Callable[..., Any]) -> Any:
            name = function.__name__
            typed = signature is not function and (function.__module__ == "umap.utils" or name == "rdist")
            # Those declared types, and the order of the sums in `smooth_knn`, affect how numbers are rounded.
            parallel = options.get("parallel", False) and "smooth_knn" in name
            changes = {"parallel": parallel, "cache": options.get("cache") or name.endswith("single_epoch")}
            return njit(signature if typed else None, **options | changes)(function)

        return decorate(signature) if isinstance(signature, FunctionType) else decorate

    with patch.object(numba, "njit", on_first_call):
        from umap import UMAP

    return UMAP


def umap_layout(
    rows: np.ndarray, cosines: np.ndarray, start: np.ndarray, seed: int, min_dist: float
) -> np.ndarray:
    from tqdm import tqdm

    tqdm.set_lock(threading.RLock())  # tqdm's own lock is a semaphore, which a stopped worker would leak.
    # umap-learn counts each point as its own first neighbour.
    rows = np.column_stack([np.arange(len(rows), dtype=rows.dtype), rows])
    distances = np.column_stack([np.zeros(len(rows), np.float32), (1 - cosines).clip(0)])
    with warnings.catch_warnings(action="ignore"):  # UMAP warns of a lost `transform`, and of the seed.
        mapper = import_umap()(
            n_neighbors=rows.shape[1],
            min_dist=min_dist,
            precomputed_knn=(rows, distances),
            init=start,
            random_state=seed,
            compatibility_layout=True,  # the newer optimiser gives other maps, and compiles for longer
        )
        return np.asarray(mapper.fit_transform(start))


def tsne_layout(
    rows: np.ndarray, cosines: np.ndarray, start: np.ndarray, seed: int, perplexity: float
) -> np.ndarray:
    from openTSNE import TSNE, affinity, initialization, nearest_neighbors

    jobs = -1 if len(rows) > _FEW_POINTS else 1  # On a busy computer, threads mostly wait for each other.
    distances = np.sqrt((2 - 2 * cosines.astype(float)).clip(0))
    graph = nearest_neighbors.PrecomputedNeighbors(rows.astype(int), distances)
    affinities = affinity.PerplexityBasedNN(knn_index=graph, perplexity=perplexity, n_jobs=jobs)
    first = initialization.jitter(initialization.rescale(start.astype(float)), random_state=seed)
    # A coarser tree than the usual 0.5 takes a third less time, for 0.001 of trustworthiness.
    return np.asarray(
        TSNE(theta=0.8, n_jobs=jobs, random_state=seed).fit(affinities=affinities, initialization=first)
    )
