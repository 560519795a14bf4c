"""Writing a figure or table, with its view beside it."""

from contextlib import suppress
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any

from studio.atomic import replacing
from studio.errors import StudioError
from studio.explore.saved_view import SavedView
from studio.figures import printed, tables
from studio.figures.printed import Printed
from studio.figures.tables import Table

DPI = 300
_MAX_PIXELS = 200_000_000


def check_suffix(path: Path, is_table: bool) -> None:
    if path.suffix.lower() not in (suffixes := tables.SUFFIXES if is_table else printed.SUFFIXES):
        kind = "table" if is_table else "figure"
        raise StudioError(f"Cannot save a {kind} as {path}: end its name in one of {', '.join(suffixes)}.")


def write(made: Printed | Table, path: Path, dpi: float | None = None, with_view: bool = True) -> None:
    if not isinstance(made, Printed | Table) or made._view is None:
        raise StudioError(
            "That is not one of the studio's figures or tables: give what `draw` or `table` returned."
        )
    check_suffix(path, isinstance(made, Table))
    view = made._view
    if isinstance(made, Table):
        content = made._file(path.suffix.lower())
    else:
        dpi = view.figure.get("dpi", DPI) if dpi is None else dpi
        most = int((_MAX_PIXELS / made.get_size_inches().prod()) ** 0.5)
        if not (isinstance(dpi, int | float) and 30 <= dpi <= most):
            raise StudioError(f"{dpi!r} dots per inch is not allowed at this size: give 30 to {most:,}.")
        content, view = made.file(path.suffix.lower(), dpi), replace(view, figure=view.figure | {"dpi": dpi})
    if with_view:
        _spare_other_kind(path, isinstance(made, Table), view.figure["name"])
    with replacing(path) as draft:
        draft.write_bytes(content)
        if with_view:  # first, so that no figure is ever without its view
            view.write(path.with_suffix(".view"))


def _spare_other_kind(path: Path, is_table: bool, name: str) -> None:
    """A table and a figure of one name would share a view, and the first would lose its record."""
    others = (path.with_suffix(suffix) for suffix in (printed.SUFFIXES if is_table else tables.SUFFIXES))
    if (other := next(filter(Path.is_file, others), None)) and (view := path.with_suffix(".view")).is_file():
        with suppress(StudioError):
            if SavedView.read(view).figure.get("name") == name:
                return
        raise StudioError(f"{view} is the view of {other.name}: choose another name than {path.name}.")


def keep_page(view: Any, folder: Path, figure: bool) -> list[Path]:
    """A page's view and, if asked, its figure, under a name that is not yet taken."""
    from studio.figures.making import page_figure

    made, saved = page_figure(view) if figure else None, view.saved()
    suffixes = [".pdf", ".png"] * figure + [".view"]
    names = (saved.page + f"-{number}" * (number > 1) for number in count(1))
    name = next(
        name for name in names if not any((folder / f"{name}{suffix}").exists() for suffix in suffixes)
    )
    paths = [folder / f"{name}{suffix}" for suffix in suffixes]
    if made is None:
        saved.write(paths[0])
    else:
        for path in paths[:-1]:
            write(made, path, with_view=path is paths[0])
    return paths
