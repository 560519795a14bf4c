"""UMAP and t-SNE from a ready graph of neighbours, in a worker process that can be stopped.

Given exact neighbours, umap-learn skips most of its compiling. In its own process it cannot block a
page, and Numba's threads do not clash with torch's.
"""

import threading
import warnings
from concurrent.futures import wait
from typing import Any

import numpy as np

from studio.errors import StudioError
from studio.progress import Progress

METHOD_NAMES = {"pca": "PCA", "umap": "UMAP", "tsne": "t-SNE"}
_IDLE_SECONDS = 600  # after which the worker gives its memory back
_POLL_SECONDS = 0.25
_one_fit = threading.Lock()
_workers: list[Any] = []


def fit_layout(method: str, progress: Progress, **arguments: Any) -> np.ndarray:
    """`progress` is called while this waits, and may raise to stop the fit."""
    from joblib.externals.loky.process_executor import BrokenProcessPool, ShutdownExecutorError

    job = f"Fitting {METHOD_NAMES[method]}"
    progress(waiting := f"Waiting to fit {METHOD_NAMES[method]}", 0, 1)
    while not _one_fit.acquire(timeout=_POLL_SECONDS):
        progress(waiting, 0, 1)
    try:
        progress(job, 0, 1)
        fitting = worker().submit({"umap": umap_layout, "tsne": tsne_layout}[method], **arguments)
        while not wait([fitting], _POLL_SECONDS).done:
            progress(job, 0, 1)
        points = fitting.result()
    except BaseException as error:
        stop_worker()
        if isinstance(error, BrokenProcessPool | ShutdownExecutorError):
            raise StudioError(
                f"{METHOD_NAMES[method]} stopped, perhaps for lack of memory: try again, or map fewer images."
            ) from error
        raise
    finally:
        _one_fit.release()
    progress(job, 1, 1)
    return points


def worker() -> Any:
    from joblib.externals.loky import ProcessPoolExecutor

    if not _workers:
        # The pool warns when it replaces a worker whose memory has grown, although no job is lost.
        warnings.filterwarnings("ignore", "A worker stopped while some jobs", UserWarning)
        _workers.append(ProcessPoolExecutor(1, timeout=_IDLE_SECONDS))
    return _workers[0]


def stop_worker() -> None:
    while _workers:
        _workers.pop().shutdown(kill_workers=True)


def umap_layout(
    rows: np.ndarray, cosines: np.ndarray, start: np.ndarray, seed: int, min_dist: float
) -> np.ndarray:
    from tqdm import tqdm
    from umap import UMAP

    tqdm.set_lock(threading.RLock())  # tqdm's own lock is a semaphore, which a stopped worker would leak.
    # umap-learn counts each point as its own first neighbour.
    rows = np.column_stack([np.arange(len(rows), dtype=rows.dtype), rows])
    distances = np.column_stack([np.zeros(len(rows), np.float32), (1 - cosines).clip(0)])
    with warnings.catch_warnings(action="ignore"):  # UMAP warns of a lost `transform`, and of the seed.
        mapper = UMAP(
            n_neighbors=rows.shape[1],
            min_dist=min_dist,
            precomputed_knn=(rows, distances),
            init=start,
            random_state=seed,
            compatibility_layout=True,  # the newer optimiser compiles for twice as long
        )
        return np.asarray(mapper.fit_transform(start))


def tsne_layout(
    rows: np.ndarray, cosines: np.ndarray, start: np.ndarray, seed: int, perplexity: float
) -> np.ndarray:
    from openTSNE import TSNE, affinity, initialization, nearest_neighbors

    distances = np.sqrt((2 - 2 * cosines.astype(float)).clip(0))
    graph = nearest_neighbors.PrecomputedNeighbors(rows.astype(int), distances)
    affinities = affinity.PerplexityBasedNN(knn_index=graph, perplexity=perplexity, n_jobs=-1)
    first = initialization.jitter(initialization.rescale(start.astype(float)), random_state=seed)
    # A coarser tree than the usual 0.5 takes a third less time, for 0.001 of trustworthiness.
    return np.asarray(
        TSNE(theta=0.8, n_jobs=-1, random_state=seed).fit(affinities=affinities, initialization=first)
    )
