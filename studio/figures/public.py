"""The functions of `studio.figures`."""

import os
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, cast

import pandas as pd
import torch
from matplotlib.figure import Figure

from studio.data.opening import CollectionSource
from studio.errors import StudioError
from studio.figures.build import Builder
from studio.figures.catalogue import FIGURES
from studio.figures.folder import save_every_figure
from studio.printing import saving
from studio.printing.figure import PrintFigure
from studio.printing.table import PrintTable, Table
from studio.progress import Progress, silent

Name = str | os.PathLike[str]
_warn = partial(warnings.warn, stacklevel=4)


def names() -> pd.DataFrame:
    """Each figure and table by name: its `kind`, what it `shows`, and its `options` with their defaults."""
    rows = {name: (entry.kind.noun, entry.about, dict(entry.options)) for name, entry in FIGURES.items()}
    return pd.DataFrame.from_dict(rows, "index", columns=["kind", "shows", "options"])


def draw(
    name: Name,
    models: Any = None,
    data: CollectionSource = None,
    *,
    width: str | float | None = None,
    seed: int | None = None,
    device: str | torch.device | None = None,
    progress: Progress = silent,
    notify: Callable[[str], None] = _warn,
    **options: Any,
) -> Figure:
    """A Matplotlib figure at print size. Its `caption` says what it shows and how that was measured.

    `name` is one of `names()`, or a `.view` file to rebuild; `notify` is then told what has changed since.
    `models` and `data` are as for `studio.evaluate`, and by default the built-in ones.
    `width` is "single", "double" or inches. `seed` picks the images and seeds the maps.
    """
    builder = Builder(models, data, width, seed, device, progress, notify)
    return cast(Figure, builder.build(name, options, partial(_require, PrintFigure)))


def table(
    name: Name,
    models: Any = None,
    data: CollectionSource = None,
    *,
    device: str | torch.device | None = None,
    progress: Progress = silent,
    notify: Callable[[str], None] = _warn,
    **options: Any,
) -> Table:
    """As `draw`, for the tables."""
    builder = Builder(models, data, None, None, device, progress, notify)
    return cast(Table, builder.build(name, options, partial(_require, PrintTable)))


def save(made: Figure | Table, path: Name, dpi: float | None = None) -> None:
    """Write a figure (.pdf, .svg, .png) or a table (.tex, .md, .csv), and its `.view` beside it.

    `dpi`, by default 300, is that of a PNG, and of the photos inside a PDF or SVG.
    """
    saving.save(made, Path(path).expanduser(), dpi)  # type: ignore[arg-type]


def save_all(
    folder: Name,
    models: Any = None,
    data: CollectionSource = None,
    *,
    width: str | float | None = None,
    seed: int | None = None,
    dpi: float | None = None,
    device: str | torch.device | None = None,
    progress: Progress = silent,
    notify: Callable[[str], None] = lambda message: None,
) -> dict[str, str]:
    """Write all that the models and data allow, and an `index.html`. Returns why each other was skipped."""
    return save_every_figure(
        Builder(models, data, width, seed, device, progress, notify), Path(folder).expanduser(), dpi
    )


def _require(wanted: type, name: str, kind: type) -> None:
    if kind is not wanted:
        noun, function = ("table", "table") if kind is PrintTable else ("figure", "draw")
        raise StudioError(f"{name} is a {noun}: make it with studio.figures.{function}.")
