"""One query among 100,000 x 256 codes, beside scikit-learn's brute force."""

import numpy as np
import pandas as pd
from sklearn.neighbors import NearestNeighbors
from timing import faster, median_seconds, row

import studio
from studio.data.collection import Origin
from studio.locations import cache_dir


def random_explorer(count):
    codes, ids = (
        np.random.default_rng(0).normal(size=(count, 256)).astype(np.float32),
        np.arange(count).astype(str),
    )
    table, blank = pd.DataFrame({"id": ids, "path": ""}), np.zeros((count, 16, 16, 3), np.uint8)
    np.savez(path := cache_dir() / "codes.npz", id=ids, code=codes)
    return studio.Explorer(path, studio.Collection("blanks", table, Origin("resize", pixels=blank)))


def measure():
    explorer = random_explorer(100_000)
    codes = explorer.codes["code"]
    peer = NearestNeighbors(n_neighbors=7, metric="cosine", algorithm="brute").fit(codes)
    times = median_seconds(
        {"ours": lambda: explorer.neighbours(5), "peer": lambda: peer.kneighbors(codes[[5]])}, 30
    )
    yield faster("A query among 100,000 \u00d7 256", times["ours"], "scikit-learn", times["peer"], 3)
    theirs = peer.kneighbors(codes[:100])[1][:, 1:].astype(str).tolist()
    agreed = sum(explorer.neighbours(at)["id"].tolist() == theirs[at] for at in range(100))
    yield row("Queries with the same six neighbours", agreed, "of 100", target="all", met=agreed == 100)
