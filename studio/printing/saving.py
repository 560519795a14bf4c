"""Saving a figure or table, with the `.view` that rebuilds it."""

import json
from dataclasses import replace
from hashlib import sha256
from pathlib import Path
from typing import Any

from studio.atomic import replacing
from studio.errors import StudioError
from studio.printing.figure import PrintFigure
from studio.printing.inputs import view_beside
from studio.printing.table import PrintTable
from studio.workspace.saved_view import SavedView

Printable = PrintFigure | PrintTable
DPI = 300
_MAX_PIXELS = 200_000_000


def attach_view(result: Printable, view: SavedView, **about: Any) -> None:
    """Records how `result` was made. `about` has its name, width and seed."""
    text = json.dumps(result.numbers, default=lambda value: value.item())
    numbers = json.loads(text, parse_constant=lambda _: None)  # JSON has no NaN
    result.saved_view = replace(view, figure=about | {"caption": result.caption}, numbers=numbers)


def check_suffix(path: Path, kind: type[Printable]) -> None:
    if path.suffix.lower() not in kind.suffixes:
        endings = ", ".join(kind.suffixes)
        raise StudioError(f"Cannot save a {kind.noun} as {path}: end its name in one of {endings}.")


def save(result: Printable, path: Path, dpi: float | None = None, with_view: bool = True) -> None:
    if not isinstance(result, Printable) or (view := result.saved_view) is None:
        raise StudioError(
            "That is not one of the studio's figures or tables: give what `draw` or `table` returned."
        )
    check_suffix(path, type(result))
    result.inputs.check_free(path)
    if isinstance(result, PrintTable):
        content = result.file(path.suffix.lower())
    else:
        dpi = view.figure.get("dpi", DPI) if dpi is None else dpi
        most = int((_MAX_PIXELS / result.get_size_inches().prod()) ** 0.5)
        if not (isinstance(dpi, int | float) and 30 <= dpi <= most):
            raise StudioError(f"{dpi!r} dots per inch is not allowed at this size: give 30 to {most:,}.")
        content, view = (
            result.file(path.suffix.lower(), dpi),
            replace(view, figure=view.figure | {"dpi": dpi}),
        )
    if with_view:
        _check_view_is_free(path, result, view)
        view = _with_checksum(view, path, content)
    with replacing(path) as draft:
        draft.write_bytes(content)
        if with_view:  # The view is finished first, so that no figure is ever without it.
            view.write(path.with_suffix(".view"))


def is_as_saved(file: Path, view: SavedView) -> bool:
    """Whether nobody has changed a figure's `file`. A view without checksums is taken at its word."""
    if not (checksums := _checksums(view)):
        return True
    return file.is_file() and checksums.get(file.suffix.lower()) == sha256(file.read_bytes()).hexdigest()


def _checksums(view: SavedView) -> dict[str, str]:
    """By the suffix of each file that was saved with it."""
    return files if isinstance(files := view.figure.get("files"), dict) else {}


def _with_checksum(view: SavedView, path: Path, content: bytes) -> SavedView:
    """The files of one name share a view, so it keeps the others' checksums."""
    files = _checksums(view_beside(path) or view) | {path.suffix.lower(): sha256(content).hexdigest()}
    return replace(view, figure=view.figure | {"files": files})


def _check_view_is_free(path: Path, result: Printable, new: SavedView) -> None:
    """The user named only `path`, so the new view may replace only an earlier figure's, or its page's."""
    if not (file := path.with_suffix(".view")).exists():
        return
    old = view_beside(path)
    if not old or not (old.figure or old.page == new.page):
        raise StudioError(
            f"{file} is not the view of a figure: move it, or choose another name than {path.name}."
        )
    # A table and a figure with the same file name would share a view, and the first would lose it.
    other_kind = PrintFigure if isinstance(result, PrintTable) else PrintTable
    # A view without checksums does not say which files are its own.
    saved = _checksums(old) or (other_kind.suffixes if old.figure else ())
    others = (path.with_suffix(suffix) for suffix in other_kind.suffixes if suffix in saved)
    if (other := next(filter(Path.is_file, others), None)) and old.figure.get("name") != new.figure["name"]:
        raise StudioError(f"{file} is the view of {other.name}: choose another name than {path.name}.")
