"""Every figure that the models and data allow, with an index page."""

from html import escape
from pathlib import Path

from studio.atomic import write_text
from studio.errors import StudioError
from studio.figures import printed, tables
from studio.figures.catalogue import ENTRIES
from studio.figures.keeping import write
from studio.figures.making import Made, Maker

_STYLE = """
body { max-width: 900px; margin: 32px auto; padding: 0 16px; font: 15px/1.5 system-ui, sans-serif; }
h2 { margin: 40px 0 0; font-size: 17px; } img { max-width: 100%; } small { color: #555; }
a { margin-right: 8px; } table { border-collapse: collapse; border-block: 2px solid; }
th { border-bottom: 1px solid; } td, th { padding: 3px 10px; }"""


def write_all(
    maker: Maker, folder: Path, width: str | float | None, seed: int | None, dpi: float | None
) -> dict[str, str]:
    """Gives the reason for each that was skipped."""
    sections, skipped = [], {}
    if width:
        printed.inches(width)  # one refusal, and not a reason to skip each
    for name, entry in ENTRIES.items():
        try:
            made = maker.make(name, width, seed, {})
        except StudioError as error:
            skipped[name] = str(error)
            maker.notify(f"Skipped {name}. {error}")
            continue
        suffixes = printed.SUFFIXES if entry.width else tables.SUFFIXES
        for suffix in suffixes:
            write(made, folder / f"{name}{suffix}", dpi, with_view=suffix == suffixes[0])
        maker.notify(f"Made {name}.")
        sections.append(_section(name, made, suffixes))
    reasons = "".join(f"<li><b>{name}</b>. {escape(reason)}</li>" for name, reason in skipped.items())
    title = escape(f"Figures of {maker.workspace.collection.name}")
    sections += [f"<h2>Skipped</h2><ul>{reasons}</ul>"] * bool(skipped)
    head = f'<head><meta charset="utf-8"><title>{title}</title><style>{_STYLE}</style></head>'
    body = f"<body><h1>{title}</h1>\n{''.join(sections)}</body>"
    write_text(folder / "index.html", f'<!doctype html>\n<html lang="en">{head}\n{body}</html>\n')
    return skipped


def _section(name: str, made: Made, suffixes: tuple[str, ...]) -> str:
    about = ENTRIES[name].about
    links = "".join(f'<a href="{name}{suffix}">{name}{suffix}</a>' for suffix in (*suffixes, ".view"))
    if isinstance(made, tables.Table):
        body = made._repr_html_()
    else:
        body = f'<img src="{name}.png" alt="{escape(about)}" width="{round(made.get_figwidth() * 128)}">'
        body += f"<p><small>{escape(made.caption)}</small></p>"
    return f"<h2>{escape(about)}</h2><p>{links}</p>{body}\n"
