"""A score, what it measures, and the scores that a checkpoint stores. This needs no torch.

A checkpoint's report is `{"on": which images, "rows": [{"model", "code", "measure", "value", "chance"}]}`.
"""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from studio.data.labels import Labels

RAW, PIXELS = "raw input", "pixels"  # the model and the code of the scores that probe the images themselves
EDIT_SUCCEEDS, PROBE = "edit succeeds", "probe"
WEAK = 0.8  # an edit that the judge reads less often than this is marked as weak


@dataclass(frozen=True)
class Measure:
    """What a score measures. `str` gives its public name, which nothing takes apart again."""

    kind: str
    column: str = ""  # if the score is for one label column, and not the mean of all
    value: str = ""  # for an edit: the value that the column was set to
    reads: str = ""  # for a probe or a classifier: y or s
    probe: str = ""  # linear or MLP
    protocol: str = ""  # paper or strict
    format: str = ".2%"
    is_distance: bool = False
    is_error: bool = False

    def __str__(self) -> str:
        name = ", ".join(filter(None, (self.reads, f"{self.probe} {self.kind}".strip(), self.protocol)))
        return f"{name}: {self.subject}" if self.column else name

    @property
    def subject(self) -> str:
        return f"{self.column}={self.value}" if self.value else self.column


PROBES = [
    Measure(PROBE, reads=reads, probe=probe, protocol=protocol)
    for reads in "ys"
    for protocol in ("paper", "strict")
    for probe in ("linear", "MLP")
]


@dataclass(frozen=True)
class Score:
    model: str
    code: str
    measure: Measure
    value: float
    count: int = 0  # of pairs, trials, probes, images or seeds
    spread: float = math.nan  # a standard deviation, over folds or seeds
    chance: float = math.nan  # what guessing, or changing nothing, would score


def per_column(
    model: str, code: str, measure: Measure, each: Mapping[str, tuple], count: int, always: bool = False
) -> Iterator[Score]:
    """From each column's value, chance and count: their mean, and if there are several, a score for each."""
    if each:
        value, chance, _ = (sum(numbers) / len(each) for numbers in zip(*each.values(), strict=True))
        yield Score(model, code, measure, value, count, chance=chance)
    for name, (value, chance, own) in each.items() if always or len(each) > 1 else ():
        yield Score(model, code, replace(measure, column=name), value, int(own), chance=chance)


def report_of(scores: Iterable[Score], on: str) -> dict[str, Any]:
    """The form in which a checkpoint stores scores. It leaves out the probes of single columns."""
    rows = [
        {"model": score.model, "code": score.code, "measure": str(score.measure)}
        | {
            key: round(float(n), 4)
            for key, n in (("value", score.value), ("chance", score.chance))
            if not math.isnan(n)
        }
        for score in scores
        if not (score.measure.probe and score.measure.column)
    ]
    return {"on": on, "rows": rows}


def stored_scores(report: Mapping[str, Any], s: Labels | None = None) -> list[Score]:
    """A report's scores. The fields of the probes, and of the edits of `s`, are looked up by their names."""
    columns = s.values.items() if s else ()
    edits = [Measure(EDIT_SUCCEEDS, name, v) for name, values in columns for v in ("", *(values or "01"))]
    known = {str(measure): measure for measure in (*PROBES, *edits)}
    return [
        Score(**row | {"measure": known.get(row["measure"], Measure(row["measure"]))})
        for row in report.get("rows", [])
        if "value" in row
    ]


def edit_success(report: Mapping[str, Any], s: Labels) -> dict[str, float]:
    """For each column of s, and each `name=value`: how often an independent judge read the edit.

    What the judge would have read without the edit is taken off. Otherwise a decoder that always draws
    the same thing would score well.
    """
    return {
        score.measure.subject: max(0, score.value - score.chance) / max(1e-9, 1 - score.chance)
        for score in stored_scores(report, s)
        if score.measure.kind == EDIT_SUCCEEDS and score.measure.column
    }


Cells = dict[tuple[str, str], dict[tuple[str, str], Score]]  # by label and code, then by protocol and probe


def leak_cells(scores: Iterable[Score], name_models: bool = False) -> tuple[Cells, list[tuple[str, str]]]:
    """The probes' scores, and each protocol and probe that was run."""
    cells: Cells = {}
    for score in sorted((s for s in scores if s.measure in PROBES), key=lambda s: s.measure.reads != "y"):
        source = f"{score.model}: {score.code}" if name_models and score.model != RAW else score.code
        cells.setdefault((score.measure.reads, source), {})[score.measure.protocol, score.measure.probe] = (
            score
        )
    kinds = dict.fromkeys((measure.protocol, measure.probe) for measure in PROBES)
    return cells, [kind for kind in kinds if any(kind in line for line in cells.values())]


def leak_table(scores: Iterable[Score], name_models: bool = False) -> list[list[str]]:
    """The header, then a line for each label and code. It is empty if no probe was run."""
    cells, used = leak_cells(scores, name_models)
    lines = [
        [
            f"{reads} from {source}",
            " / ".join(dict.fromkeys(f"{score.chance:.1%}" for score in line.values())),
            *(f"{line[kind].value:.1%}" if kind in line else "" for kind in used),
        ]
        for (reads, source), line in cells.items()
    ]
    header = ["Probe reads", "Chance", *(f"{protocol.capitalize()}, {probe}" for protocol, probe in used)]
    return [header, *lines] if lines else []
