"""What an FLF run measures and draws as it goes, and at its end."""

from pathlib import Path
from typing import Any

import numpy as np

from studio.data.aligned_set import AlignedSet
from studio.data.collection import class_numbers
from studio.data.labels import Labels
from studio.evaluation.classifiers import probes
from studio.evaluation.measures import edits, leaks
from studio.evaluation.measures.identification import open_set_rank_one
from studio.faces.photo import save_photo
from studio.faces.sheet import sheet
from studio.models.checkpoint import Checkpoint
from studio.models.scores import report_of
from studio.progress import Progress

_MAX_IMAGES, _SHOWN, _SHOWN_EDITS, _CELL = 3000, 10, 8, 96


def quick_scores(model: Checkpoint, validation: AlignedSet) -> dict[str, float]:
    if not len(validation):
        return {}
    data = _sample(model, validation)
    codes, table = model.encode(data), data.collection.table
    names, own = {"y": "y from d", "s": "s predicted"}, leaks.classifier_scores(model, codes, table)
    scores = {names[s.measure.reads]: s.value for s in own if s.measure.reads and not s.measure.column}
    if "y from d" not in scores and (
        folds := open_set_rank_one(codes["d"], class_numbers(table[model.y.columns[0]]))
    ):
        scores["open-set rank-1"] = folds[0].mean()
    if (labels := Labels.found(table, model.s.columns, fewest=2)).values:
        true, classes = labels.numbers(table), Labels.found(table, model.y.columns).numbers(table)
        people = classes[:, 0] if classes.shape[1] == 1 else None
        for code in [name for name in codes if name != "s"]:
            read = probes.cross_validated("linear", codes[code], true, labels, list(classes.T), people)
            leak, chance, _ = np.mean(list(map(probes.balanced_accuracy, read.T, true.T)), axis=0)
            scores[f"s from {code} (chance {chance:.0%})"] = leak
    return {f"validation: {name}": float(value) for name, value in scores.items()}


def report(
    model: Checkpoint, training: AlignedSet, validation: AlignedSet, steps: int, progress: Progress
) -> dict[str, Any]:
    """The leak table and the judge's scores, which the card and the codes page show."""
    tested = _sample(model, validation)
    known = training.select(leaks.varied_rows(training.collection.table, model.s.columns, _MAX_IMAGES))
    columns = {"y": model.y.columns, "s": model.s.columns}
    table = leaks.LeakTable(columns, tested.collection.table, known.collection.table)
    scores = list(table.scores(model.name, model.encode(tested), model.encode(known), progress))
    if model.decodes:
        scores += edits.judged(model, training, validation, progress, max_steps=steps)
    return report_of(scores, f"{len(tested):,} validation images of {tested.collection.name}")


def draw_samples(model: Checkpoint, data: AlignedSet, path: Path) -> None:
    """Rows: images; their reconstructions; each with its left neighbour's d; then a row per edit of s."""
    squares = data.squares(np.random.default_rng(0).permutation(len(data))[:_SHOWN])
    codes, labels = model.encode_squares(squares), model.s
    mixes = [codes, codes | {"d": np.roll(codes["d"], 1, axis=0)}]
    changes = [(name, n) for name, values in labels.values.items() for n in range(len(values)) or [1]]
    mixes += [codes | {"s": labels.edited(codes["s"], *edit)} for edit in changes[:_SHOWN_EDITS]]
    names = [
        "image",
        "rebuilt",
        "with the d\nto its left",
        *(name.replace("=", " =\n") for name in labels.names[:_SHOWN_EDITS]),
    ]
    save_photo(
        sheet(
            [model.seen(squares.images), *map(model.decode, mixes)],
            max(_CELL, model.preprocessing.size),
            names,
        ),
        path,
    )


def _sample(model: Checkpoint, data: AlignedSet) -> AlignedSet:
    """If whole people were held out, all images of the first of them; else a varied draw."""
    table = data.collection.table
    if model.training["held_out"] == "classes":
        return data.select(np.argsort(class_numbers(table[model.y.columns[0]]), kind="stable")[:_MAX_IMAGES])
    return data.select(leaks.varied_rows(table, model.s.columns, _MAX_IMAGES))
