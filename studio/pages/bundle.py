"""The pages' scripts and styles as text."""

import inspect
from importlib.metadata import distribution
from pathlib import Path

from studio.pages.controller import Controller

_HERE = Path(__file__).parent
_SHARED = ("elements.js", "controls.js", "messages.js", "session.js", "cards.js")


def script(page: type[Controller] | None, *host: Path) -> str:
    """The shared scripts, then the page's own, which defines `mount`, and last the one that calls it."""
    own = [Path(inspect.getfile(page)).with_name(name) for name in page.scripts] if page else []
    paths = [*(_HERE / "static" / name for name in _SHARED), *own, *host]
    return "\n".join(path.read_text(encoding="utf-8") for path in paths)


def styles() -> str:
    paths = [_HERE / "static" / "shared.css", *sorted(_HERE.glob("*/style.css"))]
    return "\n".join(path.read_text(encoding="utf-8") for path in paths)


def plotly() -> str:
    path = distribution("plotly").locate_file("plotly/package_data/plotly.min.js")
    return Path(str(path)).read_text(encoding="utf-8")
