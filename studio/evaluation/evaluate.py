"""`studio.evaluate`: several models on the same held-out images."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path

import pandas as pd
import torch

from studio.data.labels import column_list
from studio.data.opening import CollectionSource, open_collection
from studio.errors import StudioError
from studio.evaluation.context import Columns, Context, UnmeasurableError, in_folder_order, label_columns
from studio.evaluation.evaluation_set import EvaluationSet
from studio.evaluation.held_out import cautions, collection_to_score, scored_rows, splits_of
from studio.evaluation.measures import FACTOR_MEASURES, MEASURES, default_measures, named_measures
from studio.evaluation.measures.attributes import PAPER_EPOCHS
from studio.evaluation.pairs_file import read_pairs
from studio.evaluation.results import Results
from studio.evaluation.stray_labels import with_known_labels
from studio.models.catalogue import with_runs_listed
from studio.models.opening import ModelSource, open_encoders
from studio.models.scores import Score
from studio.progress import Progress, silent

_FEW_PEOPLE = 10
_VAGUE = ("label", "class")  # Such a column may hold a mood, say, and not the person.
_OF_PEOPLE = {"verification", "identification"}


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

    A model is whatever `load_model` takes or gives, any object with `encode`, or a file of codes.
    `measures` are by default verification, identification, swap and neighbours; and for FLF, probes,
    classifier, open-set, reconstruction and edits, which add a `chance` column. attributes and
    attributes-tuned (for `epochs` passes) run when asked. The probes read the columns `target` (y) and
    `attributes` (s), by default an FLF model's own. `split` is test by default; with a `pairs` file, all
    images count. `flip` adds each mirror image's code, and `ensemble` scores all models joined.
    sensitivity says what each code answers to. mig, dci, sap and factor-vae read a set's own factors, or else
    the columns `attributes`.
    """
    return score_models(**locals()).table()


def score_models(
    models: ModelSource | Sequence[ModelSource] | Mapping[str, ModelSource],
    data: CollectionSource,
    *,
    pairs: str | os.PathLike[str] | None = None,
    measures: str | Iterable[str] | None = None,
    split: str | None = None,
    target: Columns = None,
    attributes: Columns = None,
    flip: bool = False,
    ensemble: bool = False,
    distractors: CollectionSource = None,
    epochs: int = PAPER_EPOCHS,
    device: str | torch.device | None = None,
    progress: Progress = silent,
    notify: Callable[[str], None] = lambda message: None,
) -> Results:
    """As `evaluate`, with scores that keep their fields."""
    asked = named_measures(measures)
    encoders = open_encoders(with_runs_listed(models), device)
    collection = with_known_labels(collection_to_score(data, encoders), encoders, notify)
    encoders = [encoder.matched_to(collection) for encoder in encoders]
    if ensemble and len(encoders) < 2:
        raise StudioError("An ensemble needs two or more models: give more, or leave --ensemble out.")
    if epochs < 1:
        raise StudioError(f"{epochs} epochs would train nothing: give 1 or more.")
    columns = label_columns(collection, encoders, target, attributes)
    pairs_file = Path(pairs).expanduser() if pairs else collection.origin.pairs if split is None else None
    if pairs_file:
        read_pairs(pairs_file, collection)  # refuse a bad file before the slow part
    factors = column_list(attributes, collection) if attributes else list(collection.origin.factors)
    if not asked and collection.origin.factors and not any(encoder.s.values for encoder in encoders):
        wanted = [*FACTOR_MEASURES, *["reconstruction"] * any(encoder.decodes for encoder in encoders)]
    else:
        wanted = asked or default_measures(encoders, pairs_file is not None, attributes is not None)
    if split is None and set(wanted) <= set(FACTOR_MEASURES) and "split" not in collection.table:
        split = "all"  # The field takes these scores on a whole set, whatever a run held out.
    splits = splits_of(collection, encoders, probing="probes" in asked)
    split, rows = scored_rows(collection, splits, split or ("all" if pairs_file else None))
    tested = EvaluationSet(in_folder_order(collection, rows), encoders, progress, notify)
    notify(f"Scoring {len(tested.collection):,} images of {collection.name} (split: {split}).")
    for caution in cautions(collection, tested.collection, split, encoders):
        notify(caution)
    crowd = (
        None
        if distractors is None
        else EvaluationSet(open_collection(distractors), encoders, progress, notify)
    )
    context = Context(
        encoders,
        collection,
        splits,
        split,
        tested,
        columns,
        read_pairs(pairs_file, tested.collection, quiet=True) if pairs_file else None,
        crowd,
        flip,
        ensemble,
        epochs,
        progress,
        notify,
        factors=factors,
    )
    if context.person_column in _VAGUE and not (target or pairs_file) and _OF_PEOPLE.intersection(wanted):
        count = len(set(context.people) - {-1})
        notify(
            f"The column {context.person_column} is taken to say who each image shows ({count:,} different)."
        )
    if (
        splits is not None
        and context.people_are_unseen
        and 0 < (count := len(set(context.people) - {-1})) < _FEW_PEOPLE
    ):
        notify(f"With so few people or classes among them ({count}), the scores are rough.")

    scores: list[Score] = []
    for name in wanted:
        try:
            scores += MEASURES[name](context)
        except UnmeasurableError as reason:
            culprit = f"with {reason.models}" if reason.models else f"on {collection.name}"
            message = f"The measure {name} cannot be taken {culprit}: {reason}."
            if asked:
                raise StudioError(message) from None
            notify(message)
    if not scores:
        raise StudioError(f"Nothing can be measured on {collection.name}: give photos of several people.")
    return Results(
        scores,
        encoders,
        {"data": collection.name, "split": split, "flip": flip, "roc": context.roc_curves, **context.details},
    )
