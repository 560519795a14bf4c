"""A map of 1,000,000 x 256 codes."""

import numpy as np
from maps import overlapping_clusters
from timing import row, seconds, span

from studio.data.digests import array_digest
from studio.explore.projection import MAX_FITTED, MapSettings, project, trustworthiness
from studio.progress import silent


def measure():
    codes = overlapping_clusters(1_000_000)
    for method in ("pca", "umap"):
        settings = MapSettings(method)
        first, again = (
            seconds(lambda s=settings: project(codes, array_digest(codes), s, silent)) for _ in range(2)
        )
        made = project(codes, array_digest(codes), settings, silent)
        fitted = np.random.default_rng(0).permutation(len(codes))[:MAX_FITTED]
        scores = (
            f"trustworthiness {made.trustworthiness:.3f}; of the sample "
            f"{trustworthiness(codes[fitted], made.points[fitted]):.3f}"
        )
        yield row(
            f"{method.upper()} of 1,000,000 \u00d7 256", f"{span(first)}; again, {span(again)}", result=scores
        )
