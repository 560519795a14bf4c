"""What every measure is given: the models, the held-out images, their labels and the options."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from studio.data.aligned_set import AlignedSet
from studio.data.collection import Collection, class_numbers, column, default_target
from studio.data.labels import column_list
from studio.errors import StudioError
from studio.evaluation.evaluation_set import EvaluationSet
from studio.evaluation.pairs import Pairs
from studio.models.encoder import Codes, Encoder
from studio.models.similarity import unit
from studio.progress import Progress

ENSEMBLE = "ensemble"
Columns = str | Sequence[str] | None


class UnmeasurableError(StudioError):
    """The data or the models cannot give a measure. The message completes "The measure cannot be taken:"."""

    def __init__(self, reason: str, models: str = "") -> None:
        super().__init__(reason)
        self.models = models  # their names, if they are the cause and the data is not


@dataclass
class Context:
    encoders: list[Encoder]
    collection: Collection  # all of it, whichever split is scored
    splits: pd.Series | None  # the split of each of its images
    split: str
    tested: EvaluationSet
    columns: dict[str, list[str]]  # of y and of s
    pairs: Pairs | None  # those of a pairs file
    distractors: EvaluationSet | None
    flip: bool
    ensemble: bool
    epochs: int
    progress: Progress
    notify: Callable[[str], None]
    roc_curves: list[dict[str, Any]] = field(default_factory=list)
    factors: list[str] = field(default_factory=list)  # the columns that the standard scores read
    details: dict[str, list[dict[str, Any]]] = field(default_factory=dict)  # curves and matrices, by JSON key
    _samples: dict[bytes, EvaluationSet] = field(default_factory=dict)

    @cached_property
    def training(self) -> EvaluationSet:
        """The images that a probe or a judge learns from."""
        if self.splits is None or self.split in ("all", "train") or not (self.splits == "train").any():
            raise UnmeasurableError(
                "it needs a train split to learn from and another to score, which a `split` column gives"
            )
        images = in_folder_order(self.collection, np.flatnonzero(self.splits == "train"))
        return EvaluationSet(
            images, self.encoders, self.progress, lambda text: self.notify(f"To learn from: {text}")
        )

    @property
    def person_column(self) -> str | None:
        """Several columns of y describe an image, and so do not say who it shows."""
        return self.columns["y"][0] if len(self.columns["y"]) == 1 else default_target(self.collection)

    @cached_property
    def people(self) -> np.ndarray:
        """A number for the person in each tested image, or -1 if that is unknown."""
        scored, name = self.tested.collection, self.person_column
        return class_numbers(column(scored, name)) if name else np.full(len(scored), -1)

    @property
    def people_are_unseen(self) -> bool:
        if not (name := self.person_column) or self.splits is None:
            return True
        trained_on = column(self.collection, name)[self.splits == "train"].dropna()
        return not column(self.tested.collection, name).isin(trained_on).any()

    def models_that(self, can: Callable[[Encoder], Any], need: str) -> list[Encoder]:
        if not (able := list(filter(can, self.encoders))):
            raise UnmeasurableError(need, ", ".join(encoder.name for encoder in self.encoders))
        return able

    def sample(self, rows: np.ndarray) -> EvaluationSet:
        """These rows of the tested images. Measures that ask for the same ones share their codes."""
        if rows.tobytes() not in self._samples:
            self._samples[rows.tobytes()] = self.tested.select(rows)
        return self._samples[rows.tobytes()]

    def face_models(self, among: list[Encoder], measure: str = "") -> list[Encoder]:
        """Leaves out other people's models that take whole images, if any model is left."""
        whole = [m for m in among if m.foreign and not m.preprocessing_for(self.collection).finds_faces]
        if len(whole) == len(among):
            return among
        if whole and measure:
            names = ", ".join(model.name for model in whole)
            self.notify(f"The measure {measure} needs aligned faces, so it leaves out {names}.")
        return [model for model in among if model not in whole]

    def faces(self, encoder: Encoder) -> AlignedSet:
        if not (data := self.tested.images(encoder)).preprocessing.finds_faces:
            raise UnmeasurableError("it needs landmarks, which resized images lack")
        return data

    def recognition_codes(self, images: EvaluationSet) -> dict[str, Codes]:
        """By model, with the mirror images and the ensemble if those were asked for."""
        by_model = {encoder.name: images.codes(encoder, self.flip) for encoder in self.encoders}
        if self.ensemble:
            members = list(by_model.values())
            if not (shared := [code for code in members[0] if all(code in member for member in members)]):
                raise StudioError(
                    "These models have no code in common: an ensemble needs one, such as identity."
                )
            by_model[ENSEMBLE] = {code: np.hstack([unit(m[code]) for m in members]) for code in shared}
        return by_model


def label_columns(
    collection: Collection, encoders: list[Encoder], target: Columns, attributes: Columns
) -> dict[str, list[str]]:
    """The columns of y and of s: those that were asked for, or else the models' own."""
    trained, present = [each for each in encoders if each.training], set(collection.table)
    targets = [each.y.columns or [each.training["target"]] for each in trained]
    own_y = next(filter(present.issuperset, [*targets, [default_target(collection) or ""]]), [])
    own_s = [name for each in trained for name in each.s.columns if name in present]
    y = column_list(target or own_y, collection)
    s = column_list(own_s if attributes is None else attributes, collection)
    return {"y": y, "s": [name for name in s if name not in y]}


def in_folder_order(collection: Collection, rows: np.ndarray) -> Collection:
    """These rows as a folder would list them, so that seeded draws do not depend on a table's order."""
    if collection.origin.benchmark:
        return collection.select(rows)
    parts = [name.split("/") for name in collection.table["id"]]
    return collection.select(sorted(rows, key=lambda row: (parts[row][:-1], parts[row][-1])))
