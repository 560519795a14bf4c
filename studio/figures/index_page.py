"""Every figure that the models and data allow, with an index page."""

from html import escape
from pathlib import Path

from studio.atomic import write_text
from studio.errors import StudioError
from studio.figures.build import Builder
from studio.figures.catalogue import FIGURES
from studio.printing.figure import inches
from studio.printing.saving import Printable, save
from studio.printing.table import PrintTable

_STYLE = """
body { max-width: 900px; margin: 32px auto; padding: 0 16px; font: 15px/1.5 system-ui, sans-serif; }
h2 { margin: 40px 0 0; font-size: 17px; } img { max-width: 100%; } small { color: #555; }
a { margin-right: 8px; } table { border-collapse: collapse; border-block: 2px solid; }
th { border-bottom: 1px solid; } td, th { padding: 3px 10px; }"""


def save_every_figure(builder: Builder, folder: Path, dpi: float | None) -> dict[str, str]:
    """Returns the reason for each figure that was skipped."""
    workspace, sections, skipped = builder.workspace(), [], {}
    # A wrong width or model is one error, and not a reason to skip each figure.
    inches(builder.width or "single"), workspace.encoders
    for name in FIGURES:
        try:
            result = builder.build_named(name, workspace, {})
        except StudioError as error:
            skipped[name] = str(error)
            builder.notify(f"Skipped {name}. {error}")
            continue
        for suffix in result.suffixes:
            save(result, folder / f"{name}{suffix}", dpi, with_view=suffix == result.suffixes[0])
        builder.notify(f"Made {name}.")
        sections.append(_section(name, result))
    reasons = "".join(f"<li><b>{name}</b>. {escape(reason)}</li>" for name, reason in skipped.items())
    title = escape(f"Figures of {workspace.collection.name}")
    sections += [f"<h2>Skipped</h2><ul>{reasons}</ul>"] * bool(skipped)
    head = f'<head><meta charset="utf-8"><title>{title}</title><style>{_STYLE}</style></head>'
    body = f"<body><h1>{title}</h1>\n{''.join(sections)}</body>"
    write_text(folder / "index.html", f'<!doctype html>\n<html lang="en">{head}\n{body}</html>\n')
    return skipped


def _section(name: str, result: Printable) -> str:
    about = FIGURES[name].about
    links = "".join(f'<a href="{name}{suffix}">{name}{suffix}</a>' for suffix in (*result.suffixes, ".view"))
    if isinstance(result, PrintTable):
        body = result.html()
    else:
        body = f'<img src="{name}.png" alt="{escape(about)}" width="{round(result.get_figwidth() * 128)}">'
        body += f"<p><small>{escape(result.caption)}</small></p>"
    return f"<h2>{escape(about)}</h2><p>{links}</p>{body}\n"
