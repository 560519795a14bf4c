"""The FLF paper's table: y and s, read from each code by fresh probes."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pandas as pd

from studio.data.aligned_set import AlignedSet
from studio.data.collection import class_numbers
from studio.data.labels import Labels
from studio.evaluation.classifiers import probes
from studio.evaluation.context import Context, UnmeasurableError
from studio.faces.resample import resize
from studio.models.checkpoint import Checkpoint
from studio.models.encoder import Codes, Encoder
from studio.models.scores import PIXELS, PROBE, RAW, Measure, Score, per_column
from studio.progress import Progress

MAX_IMAGES = 12_000  # that a probe is fitted on, or scores
OWN_CLASSIFIER = "own classifier"
_PIXEL_SIDE = 32


def probe_test(context: Context) -> Iterator[Score]:
    tested, training = context.tested.select(varied_rows(context.tested.table, context.columns["s"])), None
    with suppress(UnmeasurableError):
        training = context.training.select(varied_rows(context.training.table, context.columns["s"]))
    table = LeakTable(context.columns, tested.table, training and training.table)
    if not table.tasks:
        raise UnmeasurableError(
            "it needs labels with two or more images each of two or more values (--target, --attributes)"
        )
    for letter, flag in (("y", "--target"), ("s", "--attributes")):
        read = dict.fromkeys(n for task in table.tasks if task.reads == letter for n in task.labels.columns)
        none = f"No probe reads {letter}: name other columns for it with {flag}."
        context.notify(f"The probes read {', '.join(read)} as {letter}." if read else none)
    training = training if any(task.known is not None for task in table.tasks) else None
    if live := [each for each in context.encoders if each.takes_images]:
        first = max(live, key=lambda model: bool(model.s.values))
        if len(live) > 1:
            context.notify(f"The pixels are those that {first.name} sees.")
        here, known = (pixels(each.images(first), first) if each else {} for each in (tested, training))
        yield from table.scores(RAW, here, known, context.progress)
    for encoder in context.encoders:
        known = training.codes(encoder) if training else {}
        yield from table.scores(encoder.name, tested.codes(encoder), known, context.progress)


def own_classifiers(context: Context) -> list[Score]:
    if not (models := [each for each in context.encoders if isinstance(each, Checkpoint) and each.y.values]):
        raise UnmeasurableError("it needs an FLF model")
    scores = [s for m in models for s in classifier_scores(m, context.tested.codes(m), context.tested.table)]
    if not scores:
        raise UnmeasurableError("it needs the columns and values of y or s that the model's card lists")
    return scores


@dataclass(frozen=True)
class _Task:
    reads: str  # y or s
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

    def scores(self, model: str, codes: Codes, training: Codes, progress: Progress) -> Iterator[Score]:
        # FLF's s is a prediction of the labels, which `classifier_scores` covers.
        names = [name for name in codes if name != "s" or not {"d", "l"} <= set(codes)]
        jobs = [(name, task, kind) for name in names for task in self.tasks for kind in probes.KINDS]
        for done, (name, task, kind) in enumerate(jobs, start=1):
            if task.known is None:
                people = self.people if task.reads == "s" else None
                read = probes.cross_validated(kind, codes[name], task.true, task.labels, self.strata, people)
            else:
                read = probes.transferred(kind, training[name], task.known, task.labels, codes[name])
            yield from _balanced(
                model,
                name,
                Measure(PROBE, reads=task.reads, probe=kind, protocol=task.protocol),
                read,
                task.true,
                task.labels,
            )
            progress(f"Probing {model}", done, len(jobs))


def classifier_scores(model: Checkpoint, codes: Codes, table: pd.DataFrame) -> Iterator[Score]:
    """The model's own classifier of y and predictor of s, on the labels that it was taught."""
    for letter, code, labels in (("y", next(iter(codes)), model.y), ("s", "s", model.s)):
        usable = labels.transferable(table)
        # If the run held out whole people, its classifier knows nobody in the tested images.
        strangers = letter == "y" and model.training.get("held_out") == "classes"
        if code not in codes or not usable.values or strangers:
            continue
        places = [labels.columns.index(name) for name in usable.columns]
        read = (model.predict_y(codes) if letter == "y" else labels.decided(codes["s"]))[:, places]
        true = usable.numbers(table)
        yield from _balanced(model.name, code, Measure(OWN_CLASSIFIER, reads=letter), read, true, usable)
        if letter == "y" and len(places) > 1:
            each = {
                name: (
                    np.mean((guess == label)[label >= 0]),
                    np.bincount(label[label >= 0]).max() / (label >= 0).sum(),
                    (label >= 0).sum(),
                )
                for name, guess, label in zip(usable.columns, read.T, true.T, strict=True)
            }
            yield from per_column(model.name, code, Measure("mean attribute accuracy"), each, len(true))


def pixels(data: AlignedSet, model: Encoder) -> Codes:
    """The images as `model` sees them, shrunk."""
    seen = (image for batch in data.batches() for image in model.seen(batch.images))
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
    model: str, code: str, measure: Measure, read: np.ndarray, true: np.ndarray, labels: Labels
) -> Iterator[Score]:
    each = dict(zip(labels.columns, map(probes.balanced_accuracy, read.T, true.T), strict=True))
    return per_column(model, code, measure, each, int((true >= 0).any(axis=1).sum()))
