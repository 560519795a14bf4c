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
from timing import faster, row

from studio.explore import layouts
from studio.explore.projection import MapSettings, fit_projection
from studio.models.similarity import unit

PEERS = {"umap": ("umap-learn", 5), "tsne": ("scikit-learn", 1.3)}


def overlapping_clusters(count=5000):
    rng = np.random.default_rng(0)
    hidden = 1.2 * rng.normal(size=(50, 16))[rng.integers(50, size=count)] + rng.normal(size=(count, 16))
    codes = hidden.astype("f4") @ rng.normal(size=(16, 256)).astype("f4")
    return unit(codes + rng.standard_normal((count, 256), "f4"))


def first_map(method, who):
    codes = overlapping_clusters()
    if who == "studio":
        imports = (
            "import studio.explore.layouts as l; l.import_umap()" if method == "umap" else "import openTSNE"
        )
        layouts.worker(method).submit(exec, imports, {}).result()
    elif method == "umap":
        from umap import UMAP
    start = time.perf_counter()
    if who == "studio":
        points = fit_projection(codes, MapSettings(method)).points
    else:  # without a seed, which would hold umap-learn to one thread
        points = (UMAP(metric="cosine") if method == "umap" else TSNE(n_jobs=-1)).fit_transform(codes)
    seconds = time.perf_counter() - start
    print(json.dumps([seconds, trustworthiness(codes, points, n_neighbors=10, metric="cosine")]))


def in_new_process(method, who):
    with TemporaryDirectory() as empty:
        command = [sys.executable, "-W", "ignore", __file__, method, who]
        return json.loads(subprocess.check_output(command, env=os.environ | {"NUMBA_CACHE_DIR": empty}))


def measure():
    for method, (peer, target) in PEERS.items():
        (ours, trust), (theirs, their_trust) = (in_new_process(method, who) for who in ("studio", "peer"))
        yield faster(
            f"The first {layouts.METHOD_NAMES[method]} of 5,000 \u00d7 256", ours, peer, theirs, target
        )
        yield row(
            "Its trustworthiness",
            f"{trust:.4f}",
            f"{their_trust:.4f}",
            f"{trust - their_trust:+.4f}",
            "within 0.01",
            trust > their_trust - 0.01,
        )


if __name__ == "__main__":
    first_map(*sys.argv[1:])
