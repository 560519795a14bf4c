"""The key to a printed map's colours."""

from typing import Any

import numpy as np
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.lines import Line2D

from studio.explore.colouring import CATEGORICAL, RAMP, Colouring
from studio.printing.captions import shortened
from studio.printing.figure import FAINT, GREY, SMALL


def key_of(colouring: Colouring, selection: tuple[int, ...]) -> Colouring:
    """The colours that the key lists. With a selection, those are only the colours of the selected images."""
    shown = np.unique(colouring.values[list(selection)])
    if not 0 < len(shown) < len(CATEGORICAL) or colouring.limits or colouring.repeats:
        return colouring
    texts, colours = ([each[value] for value in shown] for each in (colouring.texts, colouring.colours))
    return Colouring(np.zeros(1, int), [*texts, "not selected", ""], [*colours, FAINT, ""])


def _entries(colouring: Colouring) -> list[tuple[str, str]]:
    count = colouring.classes + colouring.any_missing
    return [
        (shortened(text, 28), colour)
        for text, colour in zip(colouring.texts[:count], colouring.colours, strict=False)
    ]


def _columns(colouring: Colouring, width: float, name: str = "") -> int:
    texts = [text for text, _ in _entries(colouring)] + [shortened(name, 22)] * bool(name)
    return max(1, min(len(texts), int(width / (0.25 + 0.055 * max(map(len, texts))))))


def _fits_a_line(name: str, colouring: Colouring, width: float) -> bool:
    """Whether the name and all the values fit on one line. If not, the name goes above them."""
    return _columns(colouring, width, name) > len(_entries(colouring))


def key_height(name: str, colouring: Colouring, width: float) -> float:
    if not name or colouring.limits or colouring.repeats:
        return 0.42 if colouring.limits else 0.17 * bool(name)
    lines = -(-len(_entries(colouring)) // _columns(colouring, width))
    return 0.08 + 0.13 * (1 if _fits_a_line(name, colouring, width) else 1 + lines)


def draw_key(part: Any, panels: np.ndarray, name: str, colouring: Colouring, width: float) -> None:
    if colouring.limits:
        shades = ScalarMappable(Normalize(*colouring.limits), RAMP)
        bar = part.colorbar(
            shades, ax=panels, location="bottom", shrink=0.4, aspect=35, pad=0.02, extend="both"
        )
        bar.set_label(shortened(name, 40), size=SMALL, labelpad=1)
    elif colouring.repeats:
        part.supxlabel(
            f"Colour: {shortened(name, 22)} ({colouring.classes:,} values; colours repeat)",
            size=SMALL,
            color=GREY,
        )
    else:
        one_line = _fits_a_line(name, colouring, width)
        entries = [(f"{shortened(name, 22)}:", "none")] * one_line + _entries(colouring)
        dots = [Line2D([], [], marker="o", markersize=4, linestyle="", color=colour) for _, colour in entries]
        part.legend(
            dots,
            [text for text, _ in entries],
            loc="outside lower center",
            title=None if one_line else shortened(name, 40),
            ncols=len(entries) if one_line else _columns(colouring, width),
            handletextpad=0,
            columnspacing=0.6,
            borderpad=0,
            borderaxespad=0.2,
        )
