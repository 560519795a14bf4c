"""What an FLF run measures and draws as it goes, and at its end."""

from pathlib import Path
from typing import Any

import numpy as np

from studio.data.collection import class_numbers
from studio.data.labels import Labels
from studio.data.prepared import Prepared
from studio.evaluation import edit_test, leaks, probes
from studio.evaluation.identification import open_set_rank_one
from studio.faces.photo import save_photo
from studio.faces.sheet import sheet
from studio.models.model import Model
from studio.models.report import stored
from studio.progress import Progress

_MAX_IMAGES, _SHOWN, _SHOWN_EDITS, _CELL = 3000, 10, 8, 96


def quick_scores(model: Model, validation: Prepared) -> dict[str, float]:
    if not len(validation):
        return {}
    data, network = _sample(model, validation), model._flf
    codes, table = model._encode_prepared(data), data.collection.table
    names = {"y, own classifier": "y from d", "s, own classifier": "s predicted"}
    scores = {
        names[s.measure]: s.value for s in leaks.classifier_scores(model, codes, table) if s.measure in names
    }
    if "y from d" not in scores and (
        folds := open_set_rank_one(codes["d"], class_numbers(table[network.y.columns[0]]))
    ):
        scores["open-set rank-1"] = folds[0].mean()
    if (labels := Labels.found(table, network.s.columns, fewest=2)).values:
        true, classes = labels.numbers(table), Labels.found(table, network.y.columns).numbers(table)
        people = classes[:, 0] if classes.shape[1] == 1 else None
        for code in [name for name in codes if name != "s"]:
            read = probes.cross_validated("linear", codes[code], true, labels, list(classes.T), people)
            leak, chance, _ = np.mean(list(map(probes.balanced_accuracy, read.T, true.T)), axis=0)
            scores[f"s from {code} (chance {chance:.0%})"] = leak
    return {f"validation: {name}": float(value) for name, value in scores.items()}


def report(
    model: Model, training: Prepared, validation: Prepared, steps: int, progress: Progress
) -> dict[str, Any]:
    """The leak table and the judge's scores, which the card and the codes page show."""
    network, tested = model._flf, _sample(model, validation)
    known = training.select(leaks.varied_rows(training.collection.table, network.s.columns, _MAX_IMAGES))
    columns = {"y": network.y.columns, "s": network.s.columns}
    table = leaks.LeakTable(columns, tested.collection.table, known.collection.table)
    scores = list(
        table.scores(model.name, model._encode_prepared(tested), model._encode_prepared(known), progress)
    )
    if network.decodes:
        scores += edit_test.judged(model, training, validation, progress, max_steps=steps)
    return stored(map(vars, scores), f"{len(tested):,} validation images of {tested.collection.name}")


def draw_samples(model: Model, data: Prepared, path: Path) -> None:
    """Rows: images; their reconstructions; each with its left neighbour's d; then a row per edit of s."""
    images = data.images(np.random.default_rng(0).permutation(len(data))[:_SHOWN])
    codes, labels = model._encode_squares(images), model._flf.s
    mixes = [codes, codes | {"d": np.roll(codes["d"], 1, axis=0)}]
    edits = [(name, n) for name, values in labels.values.items() for n in range(len(values)) or [1]]
    mixes += [codes | {"s": labels.edited(codes["s"], *edit)} for edit in edits[:_SHOWN_EDITS]]
    save_photo(sheet([model._seen(images), *(model.decode(**mix) for mix in mixes)], _CELL), path)


def _sample(model: Model, data: Prepared) -> Prepared:
    """If whole people were held out, all images of the first of them; else a varied draw."""
    table, network = data.collection.table, model._flf
    if model._config["training"]["held_out"] == "classes":
        return data.select(
            np.argsort(class_numbers(table[network.y.columns[0]]), kind="stable")[:_MAX_IMAGES]
        )
    return data.select(leaks.varied_rows(table, network.s.columns, _MAX_IMAGES))
