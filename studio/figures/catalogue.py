"""Every figure and table: its name, the models that it takes, and its options with their defaults."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from studio.errors import StudioError
from studio.figures.builders import (
    controls,
    curves,
    dag_tables,
    decoded,
    leaks,
    maps,
    neighbours,
    roc,
    sweep,
    warped,
)
from studio.figures.context import FigureContext
from studio.models.encoder import Encoder
from studio.pages.codes.view import CODES
from studio.printing.figure import PrintFigure
from studio.printing.saving import Printable
from studio.printing.table import PrintTable


@dataclass(frozen=True)
class ModelsWanted:
    most: int | None = None
    fits: Callable[[Encoder], object] = lambda model: True
    in_words: str = ""  # what fits
    prefers_labels: bool = False  # whether its default model is one that was trained with labels for s


_NONE, _ONE, _ANY = ModelsWanted(0), ModelsWanted(1), ModelsWanted()
_LABELLED_FIRST = ModelsWanted(prefers_labels=True)
_LABELLED = ModelsWanted(None, lambda model: model.s.values, "FLF models", prefers_labels=True)
_DECODER = ModelsWanted(
    1,
    lambda model: model.decodes and set(model.code_sizes) == set(CODES),
    "an FLF model with a decoder",
    True,
)
_RUNS = ModelsWanted(None, curves.log_of, "run folders, which hold the logs of training")
_SWEPT = ModelsWanted(None, lambda model: model.training, "the folder that `studio sweep` wrote")


@dataclass(frozen=True)
class Entry:
    build: Callable[[FigureContext], Printable]
    about: str
    models: ModelsWanted
    width: str = "single"  # empty for a table
    options: Mapping[str, Any] = field(default_factory=dict)
    reads_images: bool = True

    @property
    def kind(self) -> type[Printable]:
        return PrintFigure if self.width else PrintTable


def _images(count: int) -> dict[str, Any]:
    return {"images": [], "count": count}


_PAIRS = {"split": "", "pairs": "", "flip": False}
_LABELS = {"split": "", "target": [], "attributes": []}
_MAP = {"method": "umap", "n_neighbors": 15, "min_dist": 0.1, "perplexity": 30.0}
FIGURES = {
    "pairs": Entry(warped.pairs, "Geometrically identical pairs (DAG, Fig. 2)", _NONE, options=_images(5)),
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
        decoded.swap_grid, "Each d with each s and l (FLF, Fig. 3)", _DECODER, options=_images(6)
    ),
    "controls": Entry(
        controls.controls,
        "Accuracy against the controls (FLF, Fig. 4)",
        _LABELLED,
        options={"split": "", "by": ""},
    ),
    "tsne": Entry(
        maps.tsne,
        "t-SNE of the raw input beside d (FLF, Fig. 5)",
        ModelsWanted(1, prefers_labels=True),
        options={"code": "", "sample": 5000, "perplexity": 30.0, **_LABELS},
    ),
    "probes": Entry(
        leaks.probes, "Table: y and s read from each code (FLF, Table 2)", _LABELLED_FIRST, "", _LABELS
    ),
    "swap-matrix": Entry(
        warped.swap_matrix,
        "Each appearance with each geometry",
        _NONE,
        options={**_images(4), "amount": 1.0},
    ),
    "attribute-strips": Entry(
        decoded.attribute_strips,
        "Each attribute, from low to high",
        _DECODER,
        options={**_images(1), "attributes": [], "steps": 4, "low": 0.0, "high": 1.0},
    ),
    "interpolation": Entry(
        decoded.interpolation,
        "Each code, from one image to another",
        _DECODER,
        "double",
        {**_images(1), "codes": ["d", "s", "l", "all"], "steps": 7},
    ),
    "map": Entry(
        maps.map_figure,
        "Maps with thumbnails",
        ModelsWanted(3),
        "double",
        {"codes": [], "colour": "", "thumbnails": "always", **_MAP},
    ),
    "leaks": Entry(
        leaks.leaks,
        "What leaks into which code, as a heat map",
        _LABELLED_FIRST,
        options={"probe": "MLP", "protocol": "strict", **_LABELS},
    ),
    "curves": Entry(curves.curves, "Training curves", _RUNS, "double", {"metrics": []}, reads_images=False),
}


def figure_named(name: str) -> str:
    """The key of `FIGURES` for a name as a user may spell it."""
    key = name.lower().replace("_", "-").replace("neighbors", "neighbours").replace("t-sne", "tsne")
    if key not in FIGURES:
        raise StudioError(
            f"There is no figure {name!r}: choose from {', '.join(FIGURES)}, or give a .view file."
        )
    return key
