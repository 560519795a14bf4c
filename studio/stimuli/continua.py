"""Writing numbered morph continua: for one pair of photos, for a collection, or for a table of pairs."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from studio.data.spreadsheet import write_csv
from studio.errors import StudioError
from studio.faces.face import Face
from studio.faces.measures import KEEP_HINT, poses_differ
from studio.faces.morph import morph
from studio.faces.photo import check_savable
from studio.faces.swap import Names, check_amount, checked_keep, checked_regions
from studio.progress import Progress, silent
from studio.stimuli.averages import average_inputs
from studio.stimuli.earlier_output import left_over
from studio.stimuli.inputs import Input, Pair, open_inputs, read_pairs
from studio.stimuli.output import Report, check_count, check_free, numbered, pair_stem, with_labels

MAX_STEPS = 1001
_COLUMNS = ("file", "a", "b", "step", "geometry", "appearance", "keep", "regions", "landmark_model", "note")


@dataclass(frozen=True)
class Continuum:
    """`steps` faces, evenly spaced from the first photo to the amounts `geometry` and `appearance`."""

    steps: int = 11
    geometry: float = 1.0
    appearance: float = 1.0
    regions: Names = None
    keep: Names = ()

    def __post_init__(self) -> None:
        if not 2 <= self.steps <= MAX_STEPS:
            raise StudioError(f"A continuum cannot have {self.steps} steps: choose from 2 to {MAX_STEPS:,}.")
        check_amount(self.geometry, "geometry amount")
        check_amount(self.appearance, "appearance amount")
        checked_regions(self.regions)
        checked_keep(self.keep)

    @property
    def amounts(self) -> list[list[float]]:
        """Each step's geometry and appearance."""
        return np.linspace(0, (self.geometry, self.appearance), self.steps).round(6).tolist()

    def faces(self, a: Face, b: Face) -> Iterator[Face]:
        return (morph(a, b, *amounts, regions=self.regions, keep=self.keep) for amounts in self.amounts)


def write_continua(
    a: str,
    b: str | None,
    out: Path,
    continuum: Continuum,
    *,
    tem: bool = False,
    suffix: str = ".png",
    overwrite: bool = False,
    progress: Progress = silent,
) -> Report:
    """A continuum from each photo of `a` to each of `b`, and a table of them, in the folder `out`.

    Without `b`, `a` is a table of pairs, or a collection whose faces each go to its average.
    """
    table = out / "morphs.csv"
    report = Report([table])
    pairs = _pairs(a, b, tem, continuum.steps, progress)
    stems = [pair_stem(pair, "to", number, len(pairs)) for number, pair in enumerate(pairs, start=1)]
    steps = range(continuum.steps)
    paths = [[out / f"{stem}-{numbered(step, steps[-1])}{suffix}" for step in steps] for stem in stems]
    check_savable(paths[0][0])
    inputs = (photo for pair in pairs for photo in (pair.a, pair.b))
    check_free([table, *(path for row in paths for path in row)], inputs, filter(None, (a, b)), overwrite)
    report.note(left_over(table, chain(*paths)))

    read_face = lru_cache(maxsize=2)(lambda photo: photo.read_face())  # Neighbouring pairs often share one.
    keep, regions = checked_keep(continuum.keep), checked_regions(continuum.regions)
    rows = []
    for number, (pair, files) in enumerate(zip(pairs, paths, strict=True)):
        row: dict[str, Any] = dict.fromkeys(_COLUMNS, "") | {"a": pair.a.name, "b": pair.b.name}
        try:
            first, second = read_face(pair.a), read_face(pair.b)
            faces = continuum.faces(first, second)
            faces = chain([next(faces)], faces)  # Whatever refuses a pair refuses its first step.
        except StudioError as error:
            if len(pairs) == 1:
                raise
            rows.append(with_labels(row | {"note": report.skip(error)}, pair.labels))
            continue
        row |= {"keep": " ".join(keep), "regions": " ".join(regions)}
        row["note"] = report.note(first.warnings + second.warnings)
        if "pose" not in keep and continuum.geometry and poses_differ(first, second):
            report.note([KEEP_HINT])
        for step, face, path, (geometry, appearance) in zip(
            steps, faces, files, continuum.amounts, strict=True
        ):
            face.save(path)
            report.pictures += 1
            row |= {"file": path.name, "step": step, "geometry": geometry, "appearance": appearance}
            rows.append(with_labels(row | {"landmark_model": face.landmark_model}, pair.labels))
            progress("Morphing", number * len(steps) + step + 1, len(pairs) * len(steps))
    if not report.pictures:
        raise StudioError(f"No pair could be morphed. {next(iter(report.notes))}")
    write_csv(table, pd.DataFrame(rows))
    return report


def _pairs(a: str, b: str | None, tem: bool, steps: int, progress: Progress) -> list[Pair]:
    if listed := read_pairs(a, tem):
        if b is not None:
            raise StudioError(f"{a} is a table of pairs, so it needs no second photo: leave out {b}.")
        check_count(len(listed) * steps)
        return listed
    firsts = open_inputs(a, tem)
    if b is None and len(firsts) == 1:
        raise StudioError(f"{a} is one photo: name a second one to morph it towards.")
    seconds = [_average_of(firsts, progress)] if b is None else open_inputs(b, tem)
    check_count(len(firsts) * len(seconds) * steps)
    pairs = [Pair(first, second) for first in firsts for second in seconds]
    return [pair for pair in pairs if not pair.a.path or pair.a.path != pair.b.path] or pairs


def _average_of(inputs: list[Input], progress: Progress) -> Input:
    @cache
    def average() -> Face:
        # A photo that the average lacks is reported when its own continuum is skipped.
        face, _ = average_inputs(inputs, Report(), progress)
        if face is None:
            raise StudioError("No photo has a face, so there is no average to morph towards.")
        return face

    return Input("average", None, lambda: average().image, average)
