"""`studio.evaluate`: several models on the same held-out images."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import torch

from studio.data.collection import Collection, class_numbers, column, default_target
from studio.data.opening import CollectionSource, open_collection
from studio.errors import StudioError
from studio.evaluation.attributes import PAPER_EPOCHS
from studio.evaluation.bench import Bench
from studio.evaluation.choices import (
    DAG_MEASURES,
    FLF_MEASURES,
    default_measures,
    label_columns,
    named_measures,
)
from studio.evaluation.encoders import ModelSource, flf_model, open_encoders, own_model
from studio.evaluation.flf_measures import FlfMeasures
from studio.evaluation.held_out import cautions, scored_rows, splits_of
from studio.evaluation.measures import Measures, UnmeasurableError
from studio.evaluation.pairs_file import read_pairs
from studio.evaluation.scores import Score, table_of
from studio.evaluation.summary import show_as_summary
from studio.progress import Progress, silent

_FEW_PEOPLE = 10


def evaluate(
    models: ModelSource | Sequence[ModelSource] | Mapping[str, ModelSource],
    data: CollectionSource,
    *,
    pairs: str | os.PathLike[str] | None = None,
    measures: str | Iterable[str] | None = None,
    split: str | None = None,
    target: str | Sequence[str] | None = None,
    attributes: str | Sequence[str] | None = None,
    flip: bool = False,
    ensemble: bool = False,
    distractors: CollectionSource = None,
    epochs: int = PAPER_EPOCHS,
    device: str | torch.device | None = None,
    progress: Progress = silent,
    notify: Callable[[str], None] = lambda message: None,
) -> pd.DataFrame:
    """A row per model, code and measure, with `value`, `spread` and `count`. `attrs["roc"]` holds the curves.

    A model is one of ours (or its name or folder), any object with `encode`, or an `.npz` of codes.
    `measures` are by default verification, identification, swap and neighbours; and for FLF, probes,
    classifier, open-set, reconstruction and edits, which add a `chance` column. attributes and
    attributes-tuned (for `epochs` passes) run when asked. The probes read the columns `target` (y) and
    `attributes` (s), by default an FLF model's own. `split` is test by default; with a `pairs` file, all
    images count. `flip` adds each mirror image's code, and `ensemble` scores all models joined.
    """
    asked = named_measures(measures)
    collection, encoders = open_collection(data), open_encoders(models, device)
    if ensemble and len(encoders) < 2:
        raise StudioError("An ensemble needs two or more models: give more, or leave --ensemble out.")
    if epochs < 1:
        raise StudioError(f"{epochs} epochs would train nothing: give 1 or more.")
    ours = list(filter(None, map(own_model, encoders)))
    columns = label_columns(collection, ours, target, attributes)
    pairs_file = Path(pairs).expanduser() if pairs else collection._pairs if split is None else None
    if pairs_file:
        read_pairs(pairs_file, collection)  # refuse a bad file before the slow part

    splits = splits_of(collection, ours, for_flf=any(map(flf_model, encoders)) or "probes" in asked)
    split, rows = scored_rows(collection, splits, split or ("all" if pairs_file else None))
    bench = Bench(_in_order(collection, rows), encoders, progress, notify)
    scored = bench.collection
    notify(f"Scoring {len(scored):,} images of {collection.name} (split: {split}).")
    for caution in cautions(collection, scored, split, encoders):
        notify(caution)

    @cache
    def open_training() -> Bench:
        if splits is None or split in ("all", "train") or not (splits == "train").any():
            raise UnmeasurableError(
                "it needs a train split to learn from and another to score, which a `split` column gives"
            )
        training = _in_order(collection, np.flatnonzero(splits == "train"))
        return Bench(training, encoders, progress, lambda message: notify(f"To learn from: {message}"))

    # Several columns of y describe an image, and so do not say who it shows.
    person = columns["y"][0] if len(columns["y"]) == 1 else default_target(collection)
    people = class_numbers(column(scored, person)) if person else np.full(len(scored), -1)
    unseen = True
    if person and splits is not None:
        unseen = not column(scored, person).isin(column(collection, person)[splits == "train"].dropna()).any()
    if splits is not None and unseen and 0 < (count := len(set(people[people >= 0]))) < _FEW_PEOPLE:
        notify(f"With so few people or classes among them ({count}), the scores are rough.")
    flf = FlfMeasures(bench, people, columns, open_training, unseen, flip, notify)
    dag = Measures(
        bench,
        people,
        read_pairs(pairs_file, scored) if pairs_file else None,
        None if distractors is None else Bench(open_collection(distractors), encoders, progress, notify),
        open_training,
        flip,
        ensemble,
        epochs,
    )
    scores: list[Score] = []
    for name in asked or default_measures(encoders, pairs_file is not None, attributes is not None):
        try:
            scores += FLF_MEASURES[name](flf) if name in FLF_MEASURES else DAG_MEASURES[name](dag)
        except UnmeasurableError as reason:
            message = f"The measure {name} cannot be taken on {collection.name}: {reason}."
            if asked:
                raise StudioError(message) from None
            notify(message)
    if not scores:
        raise StudioError(f"Nothing can be measured on {collection.name}: give photos of several people.")
    table = table_of(scores, encoders)
    table.attrs = {"data": collection.name, "split": split, "flip": flip, "roc": dag.curves}
    show_as_summary(table)
    return table


def _in_order(collection: Collection, rows: np.ndarray) -> Collection:
    """As a folder lists them, so that seeded draws do not depend on how a table was sorted."""
    if collection._benchmark:
        return collection.select(rows)
    parts = [name.split("/") for name in collection.table["id"]]
    return collection.select(sorted(rows, key=lambda row: (parts[row][:-1], parts[row][-1])))
