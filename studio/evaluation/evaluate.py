"""`studio.evaluate`: several models on the same held-out images."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import torch

from studio.data.collection import Collection, class_numbers, column, default_target
from studio.data.labels import column_list
from studio.data.opening import CollectionSource, open_collection
from studio.errors import StudioError
from studio.evaluation.attributes import PAPER_EPOCHS
from studio.evaluation.bench import Bench
from studio.evaluation.encoders import Encoder, LiveEncoder, ModelSource, flf_model, open_encoders, own_model
from studio.evaluation.flf_measures import FlfMeasures
from studio.evaluation.held_out import cautions, scored_rows, splits_of
from studio.evaluation.measures import Measures, UnmeasurableError
from studio.evaluation.pairs_file import read_pairs
from studio.evaluation.scores import Score, table_of
from studio.models.model import Model
from studio.progress import Progress, silent

_DAG_DEFAULTS = ["verification", "identification", "swap", "neighbours"]
_FLF_DEFAULTS = ["probes", "classifier", "open-set", "reconstruction", "edits"]
_MEASURES = [*_DAG_DEFAULTS, "attributes", "attributes-tuned", *_FLF_DEFAULTS]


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
    asked = _asked(measures)
    collection, encoders = open_collection(data), open_encoders(models, device)
    if ensemble and len(encoders) < 2:
        raise StudioError("An ensemble needs two or more models: give more, or leave --ensemble out.")
    if epochs < 1:
        raise StudioError(f"{epochs} epochs would train nothing: give 1 or more.")
    ours = list(filter(None, map(own_model, encoders)))
    columns = _label_columns(collection, ours, target, attributes)
    pairs_file = Path(pairs).expanduser() if pairs else collection._pairs if split is None else None
    if pairs_file:
        read_pairs(pairs_file, collection)  # likewise

    splits = splits_of(collection, ours, for_flf=any(map(flf_model, encoders)) or "probes" in asked)
    split, rows = scored_rows(collection, splits, split or ("all" if pairs_file else None))
    bench = Bench(collection.select(rows), encoders, progress, notify)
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
        return Bench(collection.select(np.flatnonzero(splits == "train")), encoders, progress, notify)

    # Several columns of y describe an image, and so do not say who it shows.
    person = columns["y"][0] if len(columns["y"]) == 1 else default_target(collection)
    people = class_numbers(column(scored, person)) if person else np.full(len(scored), -1)
    trained_on = (
        set(column(collection, person)[splits == "train"].dropna())
        if person and splits is not None
        else set()
    )
    unseen = not person or split == "all" or trained_on.isdisjoint(column(scored, person).dropna())
    flf = FlfMeasures(bench, people, columns, open_training, unseen, flip)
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
    takers = {"attributes": dag.attributes_frozen}
    scores: list[Score] = []
    for name in asked or _defaults(encoders, pairs_file is not None, attributes is not None):
        try:
            scores += (
                takers.get(name) or getattr(flf if name in _FLF_DEFAULTS else dag, name.replace("-", "_"))
            )()
        except UnmeasurableError as reason:
            message = f"The measure {name} cannot be taken on {collection.name}: {reason}."
            if asked:
                raise StudioError(message) from None
            notify(message)
    if not scores:
        raise StudioError(f"Nothing can be measured on {collection.name}: give photos of several people.")
    table = table_of(scores, encoders)
    table.attrs = {"data": collection.name, "split": split, "flip": flip, "roc": dag.curves}
    return table


def _defaults(encoders: list[Encoder], with_pairs: bool, with_attributes: bool) -> list[str]:
    others = [encoder for encoder in encoders if not flf_model(encoder)]
    live = any(isinstance(encoder, LiveEncoder) for encoder in others)
    if len(others) == len(encoders):
        return _DAG_DEFAULTS[: 4 if live else 2] + ["probes"] * with_attributes
    if with_pairs:  # such a set is made for verification, and seldom has the labels that the rest need
        return ["verification", "open-set", "reconstruction"]
    return _DAG_DEFAULTS[: 4 if live else 2 if others else 0] + _FLF_DEFAULTS


def _label_columns(
    collection: Collection,
    models: list[Model],
    target: str | Sequence[str] | None,
    attributes: str | Sequence[str] | None,
) -> dict[str, list[str]]:
    """The columns of y and of s: those that were asked for, or else those of the first model that fits."""
    trained = [model._config["training"] for model in models]
    ys = [each["settings"].get("target") or [each["target"]] for each in trained] + [
        [default_target(collection)]
    ]
    y = (
        column_list(target, collection)
        if target
        else next((y for y in ys if set(y) <= set(collection.table)), [])
    )
    known = (
        name
        for each in trained
        for name in each["settings"].get("attributes", [])
        if name in collection.table
    )
    s = list(dict.fromkeys(known)) if attributes is None else column_list(attributes, collection)
    return {"y": y, "s": [name for name in s if name not in y]}


def _asked(measures: str | Iterable[str] | None) -> list[str]:
    text = measures if isinstance(measures, str) else " ".join(measures or [])
    names = text.lower().replace(",", " ").replace("neighbors", "neighbours").split()
    for name in names:
        if name not in _MEASURES:
            raise StudioError(f"There is no measure {name!r}: choose from {', '.join(_MEASURES)}.")
    return list(dict.fromkeys(names))
