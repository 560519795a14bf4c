"""The pages' scripts and styles as text. Each page defines `mount`, as `toolkit.js` explains."""

from importlib.metadata import distribution
from pathlib import Path

_STATIC = Path(__file__).with_name("static")
_PARTS = {"map": ("cards", "scatter", "legend", "map"), "neighbours": ("cards", "neighbours")}


def script(*names: str) -> str:
    parts = ["toolkit", *(part for name in names for part in _PARTS.get(name, (name,)))]
    return "\n".join((_STATIC / f"{part}.js").read_text(encoding="utf-8") for part in parts)


def styles() -> str:
    return "\n".join(path.read_text(encoding="utf-8") for path in sorted(_STATIC.glob("*.css")))


def plotly() -> str:
    path = distribution("plotly").locate_file("plotly/package_data/plotly.min.js")
    return Path(str(path)).read_text(encoding="utf-8")
