"""The functions of `studio.figures`."""

import os
import warnings
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import pandas as pd
import torch
from matplotlib.figure import Figure

from studio.data.opening import CollectionSource
from studio.errors import StudioError
from studio.explore.saved_view import SavedView
from studio.explore.workspace import Workspace
from studio.figures.catalogue import ENTRIES
from studio.figures.everything import write_all
from studio.figures.keeping import write
from studio.figures.making import Made, Maker, entry_of, rebuilt, with_sweeps
from studio.figures.tables import Table
from studio.progress import Progress, silent

Name = str | os.PathLike[str]


def _warn(message: str) -> None:
    warnings.warn(message, stacklevel=5)


def names() -> pd.DataFrame:
    """Each figure and table by name: its `kind`, what it `shows`, and its `options` with their defaults."""
    rows = {
        name: ("figure" if entry.width else "table", entry.about, dict(entry.options))
        for name, entry in ENTRIES.items()
    }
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
    made = make(name, models, data, width, seed, options, device, progress, notify, _only_figures)
    assert isinstance(made, Figure)
    return made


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
    made = make(name, models, data, None, None, options, device, progress, notify, _only_tables)
    assert isinstance(made, Table)
    return made


def save(made: Figure | Table, path: Name, dpi: float | None = None) -> None:
    """Write a figure (.pdf, .svg, .png) or a table (.tex, .md, .csv), and its `.view` beside it.

    `dpi`, by default 300, is that of a PNG, and of the photos inside a PDF or SVG.
    """
    write(made, Path(path).expanduser(), dpi)  # type: ignore[arg-type]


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
    """Write all that the models and data allow, with an `index.html`. Gives the reason for each skipped."""
    maker = Maker(Workspace(with_sweeps(models), data, device), progress, notify)
    return write_all(maker, Path(folder).expanduser(), width, seed, dpi)


def make(
    name: Name,
    models: Any,
    data: CollectionSource,
    width: str | float | None,
    seed: int | None,
    options: Mapping[str, Any],
    device: str | torch.device | None,
    progress: Progress,
    notify: Callable[[str], None],
    check: Callable[[str, bool], None],
) -> Made:
    """`check(name, is_table)` may refuse before the slow part."""
    models = with_sweeps(models)
    if not os.fspath(name).lower().endswith(".view"):
        key, entry = entry_of(os.fspath(name))
        check(key, not entry.width)
        return Maker(Workspace(models, data, device), progress, notify).make(key, width, seed, options)
    saved = SavedView.read(Path(name).expanduser())
    check(saved.name, not saved.page and not entry_of(str(saved.figure.get("name")))[1].width)
    return rebuilt(saved, models, data, width, seed, options, device, progress, notify)


def _only_figures(name: str, is_table: bool) -> None:
    if is_table:
        raise StudioError(f"{name} is a table: make it with studio.figures.table.")


def _only_tables(name: str, is_table: bool) -> None:
    if not is_table:
        raise StudioError(f"{name} is a figure: make it with studio.figures.draw.")
