"""A table of results, as LaTeX, Markdown, CSV or HTML."""

import re
from dataclasses import dataclass
from typing import Any

import pandas as pd

from studio.data.spreadsheet import csv_text
from studio.markup import cell_output, html_table
from studio.printing.inputs import Inputs
from studio.workspace.saved_view import SavedView

_LATEX = {
    **{letter: f"\\{letter}" for letter in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",  # After \\ or a rule, a bracket would open an optional argument.
    "*": "{*}",
    "\u00b1": r"$\pm$",
}
_TEXT_WIDTH, _LETTER = 345, 5.0  # in points
_SIZES = {"small": 0.93, "footnotesize": 0.85}  # the width of their letters, against the usual ones


@dataclass(eq=False, repr=False)
class Table:
    """`data` has the unrounded numbers, a row for each cell. `caption` says how they were measured."""

    data: pd.DataFrame
    caption: str
    _lines: list[list[str]]  # the header, then the rows
    _labels: int  # how many columns at the left hold words
    _best: frozenset[tuple[int, int]] = frozenset()  # the line and the column of each best value

    def latex(self, whole: bool = False) -> str:
        """A `tabular` for booktabs; or a `whole` `table`, with its caption and the best values in bold."""

        def cell(line: int, column: int) -> str:
            text = _latex(self._lines[line][column])
            return rf"\textbf{{{text}}}" if whole and (line, column) in self._best else text

        count = len(self._lines[0])
        header, *rows = (
            " & ".join(cell(n, at) for at in range(count)) + r" \\" for n in range(len(self._lines))
        )
        columns = "l" * self._labels + "r" * (count - self._labels)
        body = [
            rf"\begin{{tabular}}{{{columns}}}",
            r"\toprule",
            header,
            r"\midrule",
            *rows,
            r"\bottomrule",
            r"\end{tabular}",
        ]
        if not whole:
            return "\n".join([f"% {_one_line(self.caption)}", *body, ""])
        caption = _latex(self.caption + " The best values are in bold." * bool(self._best))
        return "\n".join(
            [
                r"\begin{table}",
                r"\centering",
                rf"\caption{{{caption}}}",
                *self._smaller(),
                *body,
                r"\end{table}",
                "",
            ]
        )

    def _smaller(self) -> list[str]:
        """Smaller type for a table that is wider than the text of an article. It needs no package."""
        letters = [max(map(len, column)) for column in zip(*self._lines, strict=True)]
        if _LETTER * sum(letters) + 12 * len(letters) <= _TEXT_WIDTH:
            return []
        room = (_TEXT_WIDTH - 6 * len(letters)) / (_LETTER * sum(letters))
        size = next((name for name, scale in _SIZES.items() if scale <= room), "scriptsize")
        return [rf"\{size}\setlength{{\tabcolsep}}{{3pt}}"]

    def markdown(self) -> str:
        header, *rows = ([_markdown(cell) for cell in line] for line in self._lines)
        rule = ["---"] * self._labels + ["---:"] * (len(header) - self._labels)
        lines = [f"| {' | '.join(line)} |" for line in (header, rule, *rows)]
        return "\n".join([*lines, "", _markdown(self.caption), ""])

    def __repr__(self) -> str:
        return pd.DataFrame(self._lines[1:], columns=self._lines[0]).to_string(index=False)

    def _repr_html_(self) -> str:
        return cell_output("", html_table(self._lines, self._labels), note=self.caption)


class PrintTable(Table):
    """A `Table` with what saving needs, which is not public."""

    noun, suffixes = "table", (".tex", ".md", ".csv")
    saved_view: SavedView | None = None
    inputs: Inputs = Inputs()

    def html(self) -> str:
        return self._repr_html_()

    def cells(self) -> dict[str, Any]:
        """For a script to draw."""
        return {"lines": self._lines, "labels": self._labels, "best": sorted(self._best)}

    @property
    def numbers(self) -> dict[str, Any]:
        return {"table": self.data.to_dict("records")}

    def file(self, suffix: str) -> bytes:
        formats = {".tex": self.latex, ".md": self.markdown, ".csv": lambda: csv_text(self.data)}
        return formats[suffix]().encode()


def table_of(data: pd.DataFrame, rows: list[str], column: str, caption: str, rivals: str = "") -> PrintTable:
    """`data` has a row per cell, with its `value` as a share of 1 and its `spread`.

    Cells that agree in the column `rivals` compete, and the highest of them is the best.
    """
    texts = [percent(value, spread) for value, spread in data[["value", "spread"]].to_numpy()]
    best = is_best(data["value"], data[rivals]) if rivals else False
    return laid_out(data, data.assign(text=texts, best=best), rows, column, caption)


def is_best(values: pd.Series, groups: pd.Series) -> pd.Series:
    """The highest of each group, unless it has no rival."""
    grouped = values.groupby(groups.to_numpy())
    return (values == grouped.transform("max")) & (grouped.transform("count") > 1)


def laid_out(
    data: pd.DataFrame, cells: pd.DataFrame, rows: list[str], column: str, caption: str
) -> PrintTable:
    """`cells` has a row per cell, with its `text` and whether it is the `best`."""
    heads = list(cells[column].unique())
    lines, best = [[*(name.capitalize() for name in rows), *heads]], set[tuple[int, int]]()
    for key, line in cells.groupby(rows, sort=False):
        shown = dict(zip(line[column], line["text"], strict=True))
        best |= {(len(lines), len(rows) + heads.index(head)) for head in line[column][line["best"]]}
        lines.append([*map(str, key), *(shown.get(head, "") for head in heads)])
    return PrintTable(data.reset_index(drop=True), caption, lines, len(rows), frozenset(best))


def percent(value: float, spread: float = float("nan"), decimals: int = 1) -> str:
    return f"{100 * value:.{decimals}f}" + ("" if pd.isna(spread) else f" \u00b1 {100 * spread:.{decimals}f}")


def _one_line(text: str) -> str:
    return " ".join("".join(letter if letter.isprintable() else " " for letter in text).split())


def _latex(text: str) -> str:
    # A lone hyphen may stay; two would become a dash.
    return "".join(_LATEX.get(letter, letter) for letter in _one_line(text)).replace("--", "-{}-")


def _markdown(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|$~&#!])", r"\\\1", _one_line(text))
