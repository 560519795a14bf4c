"""The first UMAP and t-SNE of 5,000 x 256 codes in a new process, beside plain umap-learn and scikit-learn.

Imports are not timed, and each process starts with an empty Numba cache.
"""

import json
import os
import subprocess
import sys
import time
from tempfile import TemporaryDirectory

import numpy as np
from sklearn.manifold import TSNE, trustworthiness

from studio.explore import layouts
from studio.explore.projection import MapSettings, fitted
from studio.models.similarity import unit

PEERS = {"umap": "umap-learn", "tsne": "scikit-learn"}


def overlapping_clusters():
    rng = np.random.default_rng(0)
    hidden = 1.2 * rng.normal(size=(50, 16))[rng.integers(50, size=5000)] + rng.normal(size=(5000, 16))
    return unit((hidden @ rng.normal(size=(16, 256)) + rng.normal(size=(5000, 256))).astype(np.float32))


def measure(method, who):
    codes = overlapping_clusters()
    if who == "studio":
        layouts.worker().submit(exec, f"import {'umap' if method == 'umap' else 'openTSNE'}", {}).result()
    elif method == "umap":
        from umap import UMAP
    start = time.perf_counter()
    if who == "studio":
        points = fitted(codes, MapSettings(method)).points
    else:  # without a seed, which would hold umap-learn to one thread
        points = (UMAP(metric="cosine") if method == "umap" else TSNE(n_jobs=-1)).fit_transform(codes)
    seconds = time.perf_counter() - start
    print(json.dumps([seconds, trustworthiness(codes, points, n_neighbors=10, metric="cosine")]))


def in_new_process(method, who):
    with TemporaryDirectory() as empty:
        command = [sys.executable, "-W", "ignore", __file__, method, who]
        return json.loads(subprocess.check_output(command, env=os.environ | {"NUMBA_CACHE_DIR": empty}))


if len(sys.argv) == 3:
    measure(*sys.argv[1:])
else:
    for method in sys.argv[1:] or PEERS:
        (ours, trust), (theirs, their_trust) = (in_new_process(method, who) for who in ("studio", "peer"))
        print(
            f"{layouts.NAMES[method]}: {ours:.1f} s, {PEERS[method]} {theirs:.1f} s, "
            f"{theirs / ours:.2f} times as "
            f"fast; trustworthiness {trust:.4f} and {their_trust:.4f}",
            flush=True,
        )
