"""One query among 100,000 x 256 codes, beside scikit-learn's brute force."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from sklearn.neighbors import NearestNeighbors
from timing import median_seconds

import studio

COUNT = 100_000
rng = np.random.default_rng(0)
codes, ids = rng.normal(size=(COUNT, 256)).astype(np.float32), np.arange(COUNT).astype(str)
blanks = studio.Collection(
    "blanks", pd.DataFrame({"id": ids, "path": ""}), "resize", _pixels=np.zeros((COUNT, 16, 16, 3), np.uint8)
)
with TemporaryDirectory() as folder:
    np.savez(Path(folder, "codes.npz"), id=ids, code=codes)
    explorer = studio.Explorer(Path(folder, "codes.npz"), blanks)
peer = NearestNeighbors(n_neighbors=7, metric="cosine", algorithm="brute").fit(codes)
agreed = sum(
    explorer.neighbours(row)["id"].tolist() == ids[peer.kneighbors(codes[[row]])[1][0, 1:]].tolist()
    for row in range(100)
)
times = median_seconds(
    {"ours": lambda: explorer.neighbours(5), "peer": lambda: peer.kneighbors(codes[[5]])}, 30
)
print(
    f"Neighbours: {1000 * times['ours']:.1f} ms, scikit-learn {1000 * times['peer']:.1f} ms, "
    f"{times['peer'] / times['ours']:.1f} times as fast; the same six in {agreed} of 100 queries"
)
