"""Pictures in rows and columns, with text at its true size."""

import textwrap
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.font_manager import FontProperties
from matplotlib.patches import Rectangle
from matplotlib.textpath import TextToPath

from studio.printing.captions import shortened_apart
from studio.printing.figure import GREY, SMALL, TEXT, PrintFigure

INPUT, SECOND_INPUT = "#3f90da", "#ffa90e"  # the colours of the frames around input pictures
_GAP, _WIDE_GAP, _EDGE, _LINE, _LARGEST = 0.025, 0.1, 0.015, 0.135, 1.7  # inches
_NUMBER = "0.0000"
_MOST_LINES = 4


@dataclass(frozen=True)
class Cell:
    picture: np.ndarray
    caption: str = ""
    frame: str = ""


def picture_grid(
    width: float,
    rows: Sequence[Sequence[Cell | None]],
    headings: Sequence[tuple[int, int, str] | str] = (),
    labels: Sequence[str] = (),
    gaps: Collection[int] = (),
    row_gaps: Collection[int] = (),
    side_label: str = "",
) -> PrintFigure:
    """A heading is `(first column, last column, text)`, or just the text above the column of its position.

    A wider gap follows the columns in `gaps` and the rows in `row_gaps`.
    `side_label` is written along all rows but the first.
    """
    count = max(map(len, rows))
    spans = [(at, at, each) if isinstance(each, str) else each for at, each in enumerate(headings)]
    labels = [_shortened_to(label, labels, width / 4, TEXT) for label in labels]
    margin = _margin(labels) or (_LINE + 0.02) * bool(side_label)
    steps = np.cumsum([0, *(_WIDE_GAP if column in gaps else _GAP for column in range(count - 1))])
    side = min(_LARGEST, (width - 2 * _EDGE - margin - steps[-1]) / count)
    lefts = (width + margin - steps[-1] - count * side) / 2 + steps + side * np.arange(count)
    # Captions that the cells have no room for are left out whole, as half a number would mislead.
    captioned = [_caption_lines(row, side) for row in rows]
    heights = [
        side
        + lines * (_LINE - 0.012)
        + (_WIDE_GAP if number in row_gaps else _GAP) * (number < len(rows) - 1)
        for number, lines in enumerate(captioned)
    ]
    spans = [(a, b, _wrapped_to(text, lefts[b] + side - lefts[a] + _GAP)) for a, b, text in spans]
    above = _LINE * min(_MOST_LINES, max((text.count("\n") + 1 for *_, text in spans), default=0))
    tops = _EDGE + above + np.cumsum([0, *heights])
    figure = PrintFigure(figsize=(width, tops[-1] + _EDGE))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, width), ylim=(tops[-1] + _EDGE, 0), autoscale_on=False)
    axes.set_axis_off()
    for first, last, text in spans:
        left, right = lefts[first], lefts[last] + side
        axes.text(
            (left + right) / 2,
            tops[0] - 0.03,
            _shortened_to(text, [span[2] for span in spans], right - left + _GAP, TEXT),
            ha="center",
            va="bottom",
        )
    if side_label:
        axes.text(lefts[0] - 0.04, (tops[1] + tops[-1]) / 2, side_label, ha="right", va="center", rotation=90)
    for top, label in zip(tops, labels, strict=False):
        axes.text(lefts[0] - 0.05, top + side / 2, label, ha="right", va="center")
    for top, row, lines in zip(tops, rows, captioned, strict=False):
        for left, cell in zip(lefts, row, strict=False):
            if cell is None:
                continue
            high, wide = np.array(cell.picture.shape[:2]) * side / max(cell.picture.shape[:2])
            x, y = left + (side - wide) / 2, top + (side - high) / 2
            axes.imshow(cell.picture, extent=(x, x + wide, y + high, y), aspect="auto")
            if cell.frame:
                axes.add_patch(Rectangle((x, y), wide, high, fill=False, edgecolor=cell.frame, linewidth=1.3))
            if cell.caption and lines:
                caption = _shortened_to(
                    cell.caption, [each.caption for each in row if each], side + _GAP, SMALL, lines
                )
                axes.text(
                    left + side / 2,
                    top + side + 0.025,
                    caption,
                    ha="center",
                    va="top",
                    size=SMALL,
                    color=GREY,
                )
    return figure


def captioned_columns(width: float, labels: Sequence[str]) -> int:
    """The most columns, with one wider gap among them, under whose pictures a number still fits."""
    margin = _margin([_shortened_to(label, labels, width / 4, TEXT) for label in labels])
    return int((width - 2 * _EDGE - margin - _WIDE_GAP + 2 * _GAP) / _width_of(_NUMBER, SMALL))


def _margin(labels: Sequence[str]) -> float:
    return max((1.04 * _width_of(label, TEXT) + 0.06 for label in labels), default=0)


def _caption_lines(row: Sequence[Cell | None], side: float) -> int:
    lines = max((cell.caption.count("\n") + 1 for cell in row if cell and cell.caption), default=0)
    return lines if side + _GAP >= _width_of(_NUMBER, SMALL) else 0


def _width_of(text: str, size: float) -> float:
    font = FontProperties(size=size)
    return (
        max(TextToPath().get_text_width_height_descent(line, font, False)[0] for line in text.split("\n"))
        / 72
    )


def _wrapped_to(text: str, room: float) -> str:
    """Broken at spaces, if that lets all of it fit. If not, it stays as it is, to be shortened."""

    def broken(line: str) -> str:
        options = (
            textwrap.fill(line, most, break_long_words=False, break_on_hyphens=False)
            for most in range(min(len(line), 120), 0, -1)
        )
        return next((option for option in options if _width_of(option, TEXT) <= room), line)

    if _width_of(text, TEXT) <= room:
        return text
    wrapped = "\n".join(map(broken, text.split("\n")))
    return wrapped if wrapped.count("\n") < _MOST_LINES else text


def _shortened_to(
    text: str, beside: Sequence[str], room: float, size: float, most_lines: int = _MOST_LINES
) -> str:
    """What tells `text` from the texts `beside` it is kept."""
    others = [line for each in beside for line in each.split("\n")]

    def fitted(line: str) -> str:
        options = (shortened_apart([line, *others], most)[0] for most in range(min(len(line), 120), 2, -1))
        return next((option for option in options if _width_of(option, size) <= room), line[:2])

    lines = text.split("\n")
    return "\n".join(map(fitted, [*lines[: most_lines - 1], " ".join(lines[most_lines - 1 :])][: len(lines)]))
