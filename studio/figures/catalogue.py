"""Every figure and table: its name, the models that it takes, and its options with their defaults."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from studio.figures import (
    controls,
    curves,
    dag_tables,
    leaks,
    maps,
    neighbours,
    pairs,
    roc,
    strips,
    swap_grid,
    swap_matrix,
    sweep,
)
from studio.figures.brief import Brief
from studio.models.opening import Encoder, flf_model, own_model


@dataclass(frozen=True)
class Takes:
    fits: Callable[[Encoder], object]
    most: int | None
    wanted: str
    flf: bool = False  # whether the default is an FLF model


_NONE = Takes(lambda encoder: True, 0, "")
_ONE = Takes(lambda encoder: True, 1, "")
_ANY = Takes(lambda encoder: True, None, "")
_FLF_FIRST = Takes(lambda encoder: True, None, "", flf=True)
_FLF = Takes(flf_model, None, "FLF models", flf=True)
_DECODER = Takes(
    lambda e: (model := flf_model(e)) and model.decodes, 1, "an FLF model with a decoder", flf=True
)
_RUNS = Takes(curves.log_of, None, "run folders, which hold the logs of training")
_SWEPT = Takes(own_model, None, "the folder that `studio sweep` wrote")


@dataclass(frozen=True)
class Entry:
    build: Callable[[Brief], Any]
    about: str
    takes: Takes
    width: str = "single"  # empty for a table
    options: Mapping[str, Any] = field(default_factory=dict)


def _images(count: int) -> dict[str, Any]:
    return {"images": [], "count": count}


_PAIRS = {"split": "", "pairs": "", "flip": False}
_LABELS = {"split": "", "target": [], "attributes": []}
_MAP = {"method": "umap", "n_neighbors": 15, "min_dist": 0.1, "perplexity": 30.0}
ENTRIES = {
    "pairs": Entry(pairs.pairs, "Geometrically identical pairs (DAG, Fig. 2)", _NONE, options=_images(5)),
    "sweep": Entry(
        sweep.sweep, "Accuracy over a sweep's settings (DAG, Fig. 5)", _SWEPT, options={"code": "", **_PAIRS}
    ),
    "neighbours": Entry(
        neighbours.neighbours,
        "Neighbours by geometry and by appearance (DAG, Fig. 6)",
        _ONE,
        "double",
        {**_images(5), "k": 6, "codes": [], "other_people": True},
    ),
    "roc": Entry(roc.roc, "The ROC curve of each code (DAG, Fig. 7)", _ANY, options={"log": False, **_PAIRS}),
    "verification": Entry(
        dag_tables.verification, "Table: verification (DAG, Tables 1 and 2)", _ANY, "", _PAIRS
    ),
    "per-code": Entry(
        dag_tables.per_code, "Table: verification by each code (DAG, Table 4)", _ANY, "", _PAIRS
    ),
    "attributes": Entry(
        dag_tables.attributes,
        "Table: attributes read from each code (DAG, Table 5)",
        _ANY,
        "",
        {"split": "", "tuned": False, "epochs": 40},
    ),
    "swap-grid": Entry(
        swap_grid.swap_grid, "Each d with each s and l (FLF, Fig. 3)", _DECODER, options=_images(6)
    ),
    "controls": Entry(
        controls.controls,
        "Accuracy against the controls (FLF, Fig. 4)",
        _FLF,
        options={"split": "", "by": ""},
    ),
    "tsne": Entry(
        maps.tsne,
        "t-SNE of the raw input beside d (FLF, Fig. 5)",
        Takes(lambda encoder: True, 1, "", flf=True),
        options={"code": "", "sample": 5000, "perplexity": 30.0, **_LABELS},
    ),
    "probes": Entry(
        leaks.probes, "Table: y and s read from each code (FLF, Table 2)", _FLF_FIRST, "", _LABELS
    ),
    "swap-matrix": Entry(
        swap_matrix.swap_matrix,
        "Each appearance with each geometry",
        _NONE,
        options={**_images(4), "amount": 1.0},
    ),
    "attribute-strips": Entry(
        strips.attribute_strips,
        "Each attribute, from low to high",
        _DECODER,
        options={**_images(1), "attributes": [], "steps": 4, "low": 0.0, "high": 1.0},
    ),
    "interpolation": Entry(
        strips.interpolation,
        "Each code, from one image to another",
        _DECODER,
        "double",
        {**_images(1), "codes": ["d", "s", "l", "all"], "steps": 7},
    ),
    "map": Entry(
        maps.map_figure,
        "Maps with thumbnails",
        Takes(lambda encoder: True, 3, ""),
        "double",
        {"codes": [], "colour": "", "thumbnails": "always", **_MAP},
    ),
    "leaks": Entry(
        leaks.leaks,
        "What leaks into which code, as a heat map",
        _FLF_FIRST,
        options={"probe": "MLP", "protocol": "strict", **_LABELS},
    ),
    "curves": Entry(curves.curves, "Training curves", _RUNS, "double", {"metrics": []}),
}
