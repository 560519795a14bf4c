"""Maps of codes in two dimensions: fitting, scoring and caching them, and placing new codes in them."""

import io
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Annotated, Any

import numpy as np

from studio.data.disk_cache import DiskCache, key_of
from studio.errors import StudioError
from studio.explore.gallery_maps import gallery_umap
from studio.explore.layouts import METHOD_NAMES, fit_layout
from studio.explore.nearest import near_enough, nearest_of_each, neighbour_graph
from studio.models.similarity import similarity_rows
from studio.progress import Progress, silent
from studio.validation import between, field_types, validated

MAX_FITTED = 100_000
TRUST_NEIGHBOURS, _TRUST_PROBES = 10, 1000
_FEWEST = 5  # distinct codes that UMAP or t-SNE needs
_SMALL_TABLE = 500
_ANCHORS = 8  # a new code is placed among this many of its nearest
_USED = {"pca": (), "umap": ("seed", "n_neighbors", "min_dist"), "tsne": ("seed", "perplexity")}


@dataclass(frozen=True)
class MapSettings:
    method: str = "umap"
    seed: Annotated[int, between(0, 2**32 - 1)] = 0
    n_neighbors: Annotated[int, between(2, 200)] = 15
    min_dist: Annotated[float, between(0, 1)] = 0.1
    perplexity: Annotated[float, between(1, 200)] = 30.0

    def __post_init__(self) -> None:
        method = str(self.method).lower().replace("-", "")
        if method not in METHOD_NAMES:
            raise StudioError(f"There is no method {self.method!r}: choose pca, umap or tsne.")
        vars(self).update(validated(field_types(MapSettings), vars(self) | {"method": method}, "the map"))

    @classmethod
    def among(cls, values: Mapping[str, Any]) -> "MapSettings":
        """The settings that `values` holds. Its other keys are ignored."""
        return cls(**{name: values[name] for name in cls.__annotations__ if name in values})

    @property
    def used(self) -> dict[str, float]:
        """The settings that affect this method."""
        return {name: getattr(self, name) for name in _USED[self.method]}


@dataclass(frozen=True, eq=False)
class Projection:
    points: np.ndarray  # (N, 2)
    method: str  # PCA stands in where there are too few codes for the one that was asked for
    trustworthiness: float  # NaN where it has no meaning
    note: str
    axes: np.ndarray  # the mean code and the first two principal axes

    def place(self, new: np.ndarray, codes: np.ndarray) -> np.ndarray:
        """Where `new` codes belong in this map of `codes`, which does not move."""
        if self.method == "pca":
            return _on_axes(new, self.axes)
        anchors, cosines = nearest_of_each(new, codes, min(_ANCHORS, len(codes)))
        return _interpolate(self.points[anchors], cosines)


def is_cached(digest: str, settings: MapSettings) -> bool:
    return next(DiskCache().get("map", [_key(digest, settings)])) is not None


def _key(digest: str, settings: MapSettings) -> str:
    return key_of(digest, settings.method, settings.used)


def project(codes: np.ndarray, digest: str, settings: MapSettings, progress: Progress) -> Projection:
    """`codes` have unit length, and `digest` is their checksum."""
    key, cache = _key(digest, settings), DiskCache()
    if stored := next(cache.get("map", [key])):
        with np.load(io.BytesIO(stored)) as arrays:
            return Projection(**{name: a if a.ndim else a.item() for name, a in arrays.items()})
    projection = fit_projection(codes, settings, progress)
    projection = replace(projection, trustworthiness=trustworthiness(codes, projection.points))
    np.savez(file := io.BytesIO(), **asdict(projection))
    cache.put("map", {key: file.getvalue()})
    return projection


def fit_projection(
    codes: np.ndarray, settings: MapSettings, progress: Progress = silent, use_shipped: bool = True
) -> Projection:
    """The map, without its trustworthiness."""
    notes, method = [], settings.method
    rng = np.random.default_rng(settings.seed * (method != "pca"))
    rows = np.sort(rng.permutation(len(codes))[:MAX_FITTED])
    if len(codes) > MAX_FITTED:
        notes.append(
            f"Fitted on a sample of {MAX_FITTED:,}; the other {len(codes) - MAX_FITTED:,} are placed."
        )
    sample = codes[rows] if len(rows) < len(codes) else codes
    # Copies of one image would be scattered at random, as if they differed.
    _, first, copy_of = np.unique(
        [hash(code.tobytes()) for code in sample], return_index=True, return_inverse=True
    )
    axes = _principal_axes(sample, len(first))
    if len(first) == 1 and len(codes) > 1:
        notes.append("All these images have the same code, so they share one point.")
    elif method != "pca" and len(first) < _FEWEST:
        notes.append(f"{METHOD_NAMES[method]} needs {_FEWEST} or more different images, so this is PCA.")
    if method == "pca" or len(first) < _FEWEST:
        return Projection(_on_axes(codes, axes), "pca", np.nan, " ".join(notes), axes)

    order = np.argsort(first)
    distinct = sample[first[order]] if len(first) < len(sample) else sample
    if method == "umap":
        count = min(settings.n_neighbors, len(distinct) - 1) - 1
        options = {"min_dist": settings.min_dist}
    else:
        options = {"perplexity": min(settings.perplexity, (len(distinct) - 1) / 3)}
        count = min(round(3 * options["perplexity"]), len(distinct) - 1)
        if options["perplexity"] < settings.perplexity:
            notes.append(f"So few images allow a perplexity of only {options['perplexity']:.3g}.")
    near, cosines = neighbour_graph(distinct, count, progress)
    start = _on_axes(distinct, axes)
    layout = gallery_umap(cosines) if use_shipped and settings == MapSettings() else None
    if layout is None:
        layout = fit_layout(
            method, progress, rows=near, cosines=cosines, start=start, seed=settings.seed, **options
        )
    points = np.empty((len(codes), 2), np.float32)
    points[rows] = layout[np.argsort(order)[copy_of]]
    if len(rest := np.setdiff1d(np.arange(len(codes)), rows)):
        anchors, cosines = near_enough(codes, rest, distinct, min(_ANCHORS, len(distinct)), progress)
        for some in np.array_split(np.arange(len(rest)), 1 + len(rest) // 8192):
            points[rest[some]] = _interpolate(layout[anchors[some]], cosines[some])
    return Projection(points, method, np.nan, " ".join(notes), axes)


def trustworthiness(codes: np.ndarray, points: np.ndarray, probes: int = _TRUST_PROBES) -> float:
    """Venna and Kaski's score: 1 if each point's neighbours in the map are its neighbours by cosine."""
    from scipy.spatial import KDTree

    size = len(codes)
    count = min(TRUST_NEIGHBOURS, (size - 1) // 2)
    if count < 1 or not np.ptp(points, axis=0).any():
        return np.nan
    rows = np.random.default_rng(0).permutation(size)[:probes]
    shown, excess = KDTree(points).query(points[rows], count + 1)[1], 0
    for row, near, cosines in zip(rows, shown, similarity_rows(codes[rows], codes), strict=True):
        cosines[row] = -np.inf
        ranks = (1 + int(np.count_nonzero(cosines > cosines[other])) for other in near[near != row][:count])
        excess += sum(max(0, rank - count) for rank in ranks)
    return float(1 - 2 * excess / (len(rows) * count * (2 * size - 3 * count - 1)))


def _principal_axes(codes: np.ndarray, distinct: int) -> np.ndarray:
    axes = np.zeros((3, codes.shape[1]), np.float32)
    axes[0] = codes.mean(axis=0, dtype=float) if distinct > 1 else codes[0]
    if count := min(2, distinct - 1, codes.shape[1]):
        # Centred first, or float32 would lose the small differences between raw landmarks.
        axes[1 : 1 + count] = _components(codes - axes[0], count)
    return axes


def _components(table: np.ndarray, count: int) -> np.ndarray:
    if max(table.shape) > _SMALL_TABLE or len(table) >= 10 * table.shape[1]:
        from sklearn.decomposition import PCA

        return PCA(count, copy=False, random_state=0).fit(table).components_
    # This is what scikit-learn does with such a table, and importing it would hold up a first map by seconds.
    from scipy.linalg import svd

    rows = svd(table - table.mean(axis=0), full_matrices=False)[2][:count]
    return rows * np.sign(rows[range(count), np.abs(rows).argmax(axis=1)])[:, None]


def _on_axes(codes: np.ndarray, axes: np.ndarray) -> np.ndarray:
    parts = np.array_split(codes, 1 + len(codes) // 4096)
    return np.concatenate([(part - axes[0]) @ axes[1:].T for part in parts])


def _interpolate(near: np.ndarray, cosines: np.ndarray) -> np.ndarray:
    """A weighted mean of the nearest codes' points, from the half that lies around the most central one.

    The mean of all of them could fall in the gap between two clusters.
    """
    weights = 1 / (1 - cosines).clip(1e-7) ** 2
    apart = np.linalg.norm(near[:, :, None] - near[:, None], axis=-1)
    central = (apart * weights[:, None]).sum(axis=2).argmin(axis=1)
    from_central = apart[np.arange(len(near)), central]
    weights = weights * (from_central <= np.median(from_central, axis=1, keepdims=True))
    return ((near * weights[..., None]).sum(axis=1) / weights.sum(axis=1, keepdims=True)).astype(np.float32)
