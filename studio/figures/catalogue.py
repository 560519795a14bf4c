"""Every figure and table: its name, the models that it takes, and its options, with their checks."""

import os
from collections.abc import Callable, Mapping
from copy import deepcopy
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Literal

from studio.errors import StudioError
from studio.explore.projection import MapSettings
from studio.faces.shape_model import KEEPABLE
from studio.figures.builders import (
    controls,
    curves,
    dag_tables,
    decoded,
    factors,
    leaks,
    maps,
    neighbours,
    roc,
    sensitivity,
    sweep,
    warped,
)
from studio.figures.context import FigureContext
from studio.models.encoder import Encoder
from studio.pages.codes.view import has_dsl
from studio.printing.figure import PrintFigure
from studio.printing.saving import Printable
from studio.printing.table import PrintTable
from studio.validation import between, field_types, standard_key, validated

# An option that is not named here has the type of its default.
_TYPES = {
    **field_types(MapSettings),
    **dict.fromkeys(["count", "k", "dimensions"], Annotated[int, between(1, 20)]),
    **dict.fromkeys(["amount", "low", "high"], Annotated[float, between(-1, 2)]),
    "steps": Annotated[int, between(2, 20)],
    "sample": Annotated[int, between(5, 1_000_000)],
    "epochs": Annotated[int, between(1, 1000)],
    "along": Literal["auto", "dimensions", "components"],
    "thumbnails": Literal["always", "never"],
}
_MAX_IMAGES = 40


@dataclass(frozen=True)
class ModelsWanted:
    most: int | None = None
    fits: Callable[[Encoder], object] = lambda model: True
    in_words: str = ""  # what fits
    prefers_labels: bool = False  # whether its default model is one that was trained with labels for s


_NONE, _ONE, _ANY = ModelsWanted(0), ModelsWanted(1), ModelsWanted()
_LABELLED_FIRST = ModelsWanted(prefers_labels=True)
_LABELLED = ModelsWanted(None, lambda model: model.s.values, "FLF models", prefers_labels=True)
_FLF = "an FLF model with a decoder"
_DSL = ModelsWanted(1, lambda model: model.decodes and has_dsl(model), _FLF, True)
_DECODER = ModelsWanted(1, lambda model: model.decodes, f"{_FLF}, or your own with `decode`", True)
_MIXER = ModelsWanted(
    1,
    lambda model: model.decodes and len(model.code_names()) > 1,
    f"{_FLF}, or your own with `decode` and two or more codes",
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
    takes_samples: bool = False  # whether a model's own samples can stand in for the whole collection

    @property
    def kind(self) -> type[Printable]:
        return PrintFigure if self.width else PrintTable


def _images(count: int) -> dict[str, Any]:
    return {"images": [], "count": count}


_PAIRS = {"split": "", "pairs": "", "flip": False, "target": []}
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
        decoded.swap_grid,
        "Each d with each s and l (FLF, Fig. 3)",
        _MIXER,
        options={**_images(6), "on_photo": False},
        takes_samples=True,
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
        options={**_images(4), "amount": 1.0, "keep": []},
    ),
    "continuum": Entry(
        warped.continuum,
        "Morphs from one face to another, in geometry, appearance and both",
        _NONE,
        "double",
        {
            **_images(1),
            "changes": list(warped.CHANGES),
            "steps": 5,
            "low": 0.0,
            "high": 1.0,
            "keep": list(KEEPABLE),
        },
    ),
    "attribute-strips": Entry(
        decoded.attribute_strips,
        "Each attribute, from low to high",
        _DSL,
        options={
            **_images(1),
            "attributes": [],
            "steps": 4,
            "low": 0.0,
            "high": 1.0,
            "on_photo": False,
            "across": False,
        },
        takes_samples=True,
    ),
    "interpolation": Entry(
        decoded.interpolation,
        "Each code, from one image to another",
        _DECODER,
        "double",
        {**_images(1), "codes": ["d", "s", "l", "all"], "steps": 7},
        takes_samples=True,
    ),
    "traversals": Entry(
        decoded.traversals,
        "Each of the most active dimensions, from low to high",
        _DECODER,
        options={**_images(1), "codes": [], "dimensions": 8, "steps": 7, "along": "auto"},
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
    "sensitivity": Entry(
        sensitivity.curves, "What each code answers to", _ANY, "double", {"split": "", "target": []}
    ),
    "sensitivity-table": Entry(
        sensitivity.table, "Table: what each code answers to", _ANY, "", {"split": "", "target": []}
    ),
    "factors": Entry(
        factors.heat_map,
        "Which dimension holds which factor, as a heat map",
        _ONE,
        options={"code": "", "count": 12, "split": "", "attributes": []},
    ),
    "factor-scores": Entry(
        factors.table,
        "Table: MIG, DCI, SAP and the FactorVAE score",
        _ANY,
        "",
        {"split": "", "attributes": []},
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


def checked_options(name: str, defaults: Mapping[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
    """The defaults, with the given values in their place. A value of None leaves the default."""
    types = {key: _TYPES.get(key, type(default)) for key, default in defaults.items()}
    values = {
        key: _unpacked(standard_key(key), types, value) for key, value in given.items() if value is not None
    }
    options = deepcopy(dict(defaults)) | validated(types, values, f"the figure {name}")
    if options.get("pairs"):
        options["pairs"] = str(Path(options["pairs"]).expanduser().resolve())
    if len(options.get("images", [])) > _MAX_IMAGES:
        raise StudioError(f"A figure has room for {_MAX_IMAGES} images: name fewer.")
    return options


def _unpacked(key: str, types: Mapping[str, Any], value: Any) -> Any:
    """A list may be one item, or text with commas between the items. A path counts as text."""
    if types.get(key) is not list:
        return os.fspath(value).strip() if isinstance(value, str | os.PathLike) else value
    if isinstance(value, str):
        return [part.strip() for part in value.split(",") if part.strip()]
    items = list(value) if isinstance(value, list | tuple) or hasattr(value, "to_list") else [value]
    return items if key == "images" else list(map(str, items))
