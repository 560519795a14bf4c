"""The FLF paper's table: y and s, read from each code by fresh probes."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from studio.data.collection import class_numbers
from studio.data.labels import Labels
from studio.data.prepared import Prepared
from studio.evaluation import probes
from studio.evaluation.scores import Score, per_column
from studio.faces.resample import resize
from studio.models.model import Codes, Model
from studio.models.report import PIXELS
from studio.progress import Progress

MAX_IMAGES = 12_000  # that a probe is fitted on, or scores
_PIXEL_SIDE = 32


@dataclass(frozen=True)
class _Task:
    letter: str
    protocol: str
    labels: Labels
    true: np.ndarray
    known: np.ndarray | None  # the training split's labels, for the paper's protocol


class LeakTable:
    """`columns` lists those of y and of s. Without a training table, only the strict protocol applies."""

    def __init__(
        self, columns: Mapping[str, list[str]], tested: pd.DataFrame, training: pd.DataFrame | None
    ) -> None:
        self.tasks: list[_Task] = []
        self.strata = list(Labels.found(tested, [*columns["y"], *columns["s"]]).numbers(tested).T)
        self.people = class_numbers(tested[columns["y"][0]]) if len(columns["y"]) == 1 else None
        for letter, names in columns.items():
            if training is not None and (labels := Labels.found(training, names).transferable(tested)).values:
                self.tasks.append(
                    _Task(letter, "paper", labels, labels.numbers(tested), labels.numbers(training))
                )
            if (labels := Labels.found(tested, names, fewest=2)).values:
                self.tasks.append(_Task(letter, "strict", labels, labels.numbers(tested), None))

    @property
    def uses_training(self) -> bool:
        return any(task.known is not None for task in self.tasks)

    def scores(self, model: str, codes: Codes, training: Codes, progress: Progress) -> Iterator[Score]:
        # FLF's s is a prediction of the labels, which `classifier_scores` covers.
        names = [name for name in codes if name != "s" or not {"d", "l"} <= set(codes)]
        jobs = [(name, task, kind) for name in names for task in self.tasks for kind in probes.KINDS]
        for done, (name, task, kind) in enumerate(jobs, start=1):
            if task.known is None:
                people = self.people if task.letter == "s" else None
                read = probes.cross_validated(kind, codes[name], task.true, task.labels, self.strata, people)
            else:
                read = probes.transferred(kind, training[name], task.known, task.labels, codes[name])
            yield from _balanced(
                model, name, f"{task.letter}, {kind} probe, {task.protocol}", read, task.true, task.labels
            )
            progress(f"Probing {model}", done, len(jobs))


def classifier_scores(model: Model, codes: Codes, table: pd.DataFrame) -> Iterator[Score]:
    """The model's own classifier of y and predictor of s, on the labels that it was taught."""
    network = model._flf
    for letter, code, labels in (("y", "d", network.y), ("s", "s", network.s)):
        usable = labels.transferable(table)
        # Its own people were held out whole, so the same names elsewhere would be other people.
        strangers = letter == "y" and model._config["training"]["held_out"] == "classes"
        if code not in codes or not usable.values or strangers:
            continue
        places = [labels.columns.index(name) for name in usable.columns]
        read = (model._classify(codes["d"]) if letter == "y" else labels.decided(codes["s"]))[:, places]
        true = usable.numbers(table)
        yield from _balanced(model.name, code, f"{letter}, own classifier", read, true, usable)
        if letter == "y" and len(places) > 1:
            each = {
                name: (
                    np.mean((guess == label)[label >= 0]),
                    np.bincount(label[label >= 0]).max() / (label >= 0).sum(),
                    (label >= 0).sum(),
                )
                for name, guess, label in zip(usable.columns, read.T, true.T, strict=True)
            }
            yield from per_column(model.name, code, "mean attribute accuracy", each, len(true))


def pixels(data: Prepared, model: Model | None) -> Codes:
    """The images as `model` sees them, shrunk."""
    images = (data.images(slice(row, row + 256)) for row in range(0, len(data), 256))
    seen = (image for batch in images for image in (model._seen(batch) if model else batch))
    small = [resize(image, *[min(_PIXEL_SIDE, len(image))] * 2)[0].ravel() for image in seen]
    return {PIXELS: np.array(small, np.float32)}


def varied_rows(table: pd.DataFrame, names: list[str], limit: int = MAX_IMAGES) -> np.ndarray:
    """Up to `limit` seeded rows. Common combinations of these labels are thinned, and rare ones kept."""
    order = np.random.default_rng(0).permutation(len(table))
    if names:
        depth = table.iloc[order].groupby(names, dropna=False).cumcount().to_numpy()
        order = order[np.argsort(depth, kind="stable")]
    return np.sort(order[:limit])


def _balanced(
    model: str, code: str, measure: str, read: np.ndarray, true: np.ndarray, labels: Labels
) -> Iterator[Score]:
    each = dict(zip(labels.columns, map(probes.balanced_accuracy, read.T, true.T), strict=True))
    return per_column(model, code, measure, each, int((true >= 0).any(axis=1).sum()))
