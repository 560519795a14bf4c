"""A Matplotlib figure that is sized and styled for print, whatever the user's own Matplotlib settings."""

import base64
import io
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from matplotlib import style
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, findfont
from matplotlib.rcsetup import cycler

from studio.errors import StudioError
from studio.explore.colouring import CATEGORICAL
from studio.printing.inputs import Inputs
from studio.workspace.saved_view import SavedView

WIDTHS = {"single": 3.25, "double": 6.875}  # inches, as at CVPR and WACV
_PAGE = 9.5  # inches of height
TEXT, SMALL = 7.5, 6.5  # points
GREY, FAINT = "#555b63", "#cfd4da"
_FONT = "DejaVu Sans"  # it ships with Matplotlib, so every computer draws the same
_STYLE: Any = {
    "font.family": _FONT,
    "font.size": TEXT,
    "axes.titlesize": TEXT,
    "xtick.labelsize": SMALL,
    "ytick.labelsize": SMALL,
    "legend.fontsize": SMALL,
    "legend.title_fontsize": SMALL,
    "legend.frameon": False,
    "axes.prop_cycle": cycler(color=CATEGORICAL),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.linewidth": 0.6,
    "xtick.major.width": 0.6,
    "ytick.major.width": 0.6,
    "xtick.major.size": 2.5,
    "ytick.major.size": 2.5,
    "lines.linewidth": 1.1,
    "image.interpolation": "spline16",
    "image.composite_image": False,
    "text.parse_math": False,  # a $ in a label is a $
    "pdf.fonttype": 42,
    "svg.fonttype": "none",
    "svg.hashsalt": "studio",
    "savefig.dpi": 300,
}
_lock = threading.RLock()


@contextmanager
def print_style() -> Iterator[None]:
    """Only one thread can use the style at a time, because Matplotlib's settings are global."""
    with _lock, style.context(["default", _STYLE]):
        yield


def inches(width: str | float) -> float:
    try:
        value = WIDTHS.get(str(width).lower()) or float(width)
    except (TypeError, ValueError):
        value = 0
    if not 2 <= value <= 20:
        raise StudioError(f"A width of {width!r} is not allowed: give single, double, or 2 to 20 inches.")
    return value


class PrintFigure(Figure):
    """`caption` says what it shows, and how that was measured. `numbers` are the values that it shows."""

    noun, suffixes = "figure", (".pdf", ".svg", ".png")
    caption: str = ""
    remarks: tuple[str, ...] = ()  # for whoever made it, and not for its readers
    numbers: dict[str, Any]
    saved_view: SavedView | None = None
    inputs: Inputs = Inputs()

    def with_caption(self, caption: str, **numbers: Any) -> "PrintFigure":
        self.caption, self.numbers = caption.strip(), numbers
        return self

    @property
    def advice(self) -> list[str]:
        """It is no warning, since the figure is what was asked for."""
        width, height = self.get_size_inches()
        tall = f"The figure is {height:.0f} inches tall, more than a page: show fewer rows."
        return [*self.remarks, *[tall] * bool(height > max(_PAGE, 1.5 * width))]

    def savefig(self, fname: Any, **options: Any) -> None:
        with print_style():
            # Each pass of the layout moves things a little, so a second file would differ from the first.
            boxes = [(axes, axes.get_position(original=True), axes.get_in_layout()) for axes in self.axes]
            try:
                super().savefig(fname, **options)
            finally:
                for axes, box, managed in boxes:
                    axes.set_position(box)
                    axes.set_in_layout(managed)

    def file(self, suffix: str, dpi: float) -> bytes:
        undated = {".pdf": {"CreationDate": None}, ".svg": {"Date": None}}.get(suffix)
        self.savefig(file := io.BytesIO(), format=suffix[1:], dpi=dpi, metadata=undated)
        return _with_fonts(file.getvalue().decode()).encode() if suffix == ".svg" else file.getvalue()

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        return self.file(".png", 240), {"width": round(self.get_figwidth() * 120)}


def new_figure(width: float, height: float) -> PrintFigure:
    figure = PrintFigure(figsize=(width, height), layout="constrained")
    figure.get_layout_engine().set(w_pad=0.03, h_pad=0.03)  # type: ignore[union-attr, call-arg]
    return figure


def _with_fonts(svg: str) -> str:
    """Matplotlib only names the font, so the letters that are used are added here."""
    from fontTools import subset

    rules = ""
    for weight in ("normal", "bold"):
        options = subset.Options(drop_tables=["FFTM", "GSUB", "MATH"])
        font = subset.load_font(Path(findfont(FontProperties(family=[_FONT], weight=weight))), options)
        subsetter = subset.Subsetter(options)
        subsetter.populate(text="".join(set(svg) | set("<>&\"'")))
        subsetter.subset(font)
        font.save(file := io.BytesIO())
        source = f"url(data:font/ttf;base64,{base64.b64encode(file.getvalue()).decode()})"
        rules += f"@font-face{{font-family:'{_FONT}';font-weight:{weight};src:{source} format('truetype')}}"
    return svg.replace("<defs>", f'<defs>\n  <style type="text/css">{rules}</style>', 1)
