"""Every figure and table in one folder, with an index page."""

from hashlib import sha256
from html import escape
from pathlib import Path

from studio.atomic import write_text
from studio.errors import StudioError
from studio.figures.build import Builder
from studio.figures.catalogue import FIGURES
from studio.printing.figure import PrintFigure, inches
from studio.printing.inputs import Inputs, view_beside
from studio.printing.saving import Printable, is_as_saved, save
from studio.printing.table import PrintTable
from studio.workspace.workspace import Workspace

_OF_ALL, _SEAL_START = "of_all", "<!-- SHA-256 of the above: "
_INDEX_START = '<html lang="en"><head><meta charset="utf-8"><title>Figures of '
_STYLE = """
body { max-width: 900px; margin: 32px auto; padding: 0 16px; font: 15px/1.5 system-ui, sans-serif; }
h2 { margin: 40px 0 0; font-size: 17px; } img { max-width: 100%; } small { color: #555; }
a { margin-right: 8px; } table { border-collapse: collapse; border-block: 2px solid; }
th { border-bottom: 1px solid; } td, th { padding: 3px 10px; }"""


def save_every_figure(builder: Builder, folder: Path, dpi: float | None) -> dict[str, str]:
    """Returns the reason for each figure that was skipped."""
    index = folder / "index.html"
    _check_index(index)
    workspace, sections, skipped = builder.workspace(), [], {}
    # A wrong width or model is one error, and not a reason to skip each figure.
    inches(builder.width or "single"), workspace.encoders
    for name in FIGURES:
        try:
            result = builder.build_named(name, workspace, {})
            _check_made_here(folder, name, workspace)
        except StudioError as error:
            skipped[name] = str(error)
            builder.notify(f"Skipped {name}. {error}")
            continue
        assert result.saved_view is not None
        result.saved_view.figure[_OF_ALL] = True
        for suffix in result.suffixes:
            save(result, folder / f"{name}{suffix}", dpi)
        advice = result.advice if isinstance(result, PrintFigure) else ()
        builder.notify(" ".join([f"Made {name}.", *advice]))
        sections.append(_section(folder, name, result))
    reasons = "".join(
        f"<li><b>{name}</b>. {escape(reason)} {_links(folder, name)}</li>" for name, reason in skipped.items()
    )
    title = escape(f"Figures of {workspace.collection.name}")
    sections += [f"<h2>Skipped</h2><ul>{reasons}</ul>"] * bool(skipped)
    head = f'<head><meta charset="utf-8"><title>{title}</title><style>{_STYLE}</style></head>'
    body = f"<body><h1>{title}</h1>\n{''.join(sections)}</body>"
    page = f'<!doctype html>\n<html lang="en">{head}\n{body}</html>\n'
    write_text(index, page + _seal(page))
    return skipped


def _seal(page: str) -> str:
    return f"{_SEAL_START}{sha256(page.encode()).hexdigest()} -->\n"


def _check_index(index: Path) -> None:
    if not index.exists():
        return
    text = index.read_text(encoding="utf-8", errors="replace") if index.is_file() else ""
    if _INDEX_START not in text[:200]:
        raise StudioError(f"{index} is not an index of figures: move it, or write into another folder.")
    page, sealed, _ = text.partition(_SEAL_START)
    if sealed and text != page + _seal(page):
        raise StudioError(f"{index} has been changed: move it, or write into another folder.")


def _check_made_here(folder: Path, name: str, workspace: Workspace) -> None:
    """The user did not name this figure's files, so only an earlier version of it may be replaced."""
    files = [folder / f"{name}{suffix}" for suffix in (*FIGURES[name].kind.suffixes, ".view")]
    for file in filter(Path.exists, files):
        Inputs(workspace.collection).check_free(file)
        if not (view := view_beside(file)) or view.page or view.figure.get("name") != name:
            raise StudioError(f"{file} is not an earlier version of it: move that, or use another folder.")
        # Older views have neither key.
        if "files" in view.figure and _OF_ALL not in view.figure:
            raise StudioError(f"It was last made on its own: move {folder / name}.*, or use another folder.")
        if file.suffix != ".view" and not is_as_saved(file, view):
            raise StudioError(f"{file} has been changed, or is your own: move it, or use another folder.")


def _links(folder: Path, name: str) -> str:
    files = (f"{name}{suffix}" for suffix in (*FIGURES[name].kind.suffixes, ".view"))
    return "".join(f'<a href="{file}">{file}</a>' for file in files if (folder / file).is_file())


def _section(folder: Path, name: str, result: Printable) -> str:
    about = FIGURES[name].about
    if isinstance(result, PrintTable):
        body = result.html()
    else:
        body = f'<img src="{name}.png" alt="{escape(about)}" width="{round(result.get_figwidth() * 128)}">'
        body += f"<p><small>{escape(result.caption)}</small></p>"
    return f"<h2>{escape(about)}</h2><p>{_links(folder, name)}</p>{body}\n"
