"""A DAG run: its labels, its split by person, and its network."""

import hashlib
import json
from collections.abc import Callable
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np
from accelerate import Accelerator

from studio.data.collection import Collection, class_numbers, column, default_target
from studio.data.prepared import Prepared
from studio.data.preprocessing import Preprocessing
from studio.data.splits import SPLITS, split_by_person
from studio.errors import StudioError
from studio.models.dag import DagNetwork, DagShape
from studio.models.model import Model
from studio.progress import Progress
from studio.training.dag import DagMethod
from studio.training.dag_batches import DagBatches
from studio.training.dag_review import Validation, draw_sample_pairs
from studio.training.dag_settings import DagSettings
from studio.training.plan import Review

_WHOLE_FACE = 0.6  # of the side: a smaller crop cannot hold the eyes and the chin


class DagPlan:
    def __init__(self, collection: Collection, settings: DagSettings, target: str | None) -> None:
        self.settings, self.preprocessing = settings, Preprocessing("face", settings.size)
        self.target = target or default_target(collection) or ""
        if not self.target:
            raise StudioError(
                f"{collection.name} does not say who each photo shows: use a folder per person, "
                "or a CSV with a person column, or name the column with --target."
            )
        column(collection, self.target)  # refuse a wrong name before the slow part

    def divide(self, prepared: Prepared, notify: Callable[[str], None]) -> dict[str, Prepared]:
        settings = self.settings
        if unlabelled := column(prepared.collection, self.target).isna().sum():
            notify(f"Images with no {self.target} are left out: {unlabelled:,}.")
        if settings.crop[2] < _WHOLE_FACE * settings.size:
            notify(
                f"crop = {settings.crop} shows only a part of the {settings.size}-pixel face: see pairs.png."
            )
        self.parts = split_for_training(prepared, self.target, settings)
        self.people = {name: len(set(self.labels(part))) for name, part in self.parts.items()}
        sizes = (
            f"{name}: {len(part):,} images of {self.people[name]:,} people"
            for name, part in self.parts.items()
        )
        notify(", ".join(sizes) + ".")
        if self.people["train"] < 2:
            raise StudioError(
                f"{prepared.collection.name} has fewer than two people to train on: "
                f"check its {self.target} column."
            )
        return self.parts

    def labels(self, part: Prepared) -> list[str]:
        return list(map(str, column(part.collection, self.target)))

    def facts(self, split: dict[str, dict[str, str]]) -> dict[str, Any]:
        return {
            "faces": hashlib.sha256(json.dumps(split["train"]).encode()).hexdigest(),
            "people": self.people["train"],
            "validation_people": self.people["validation"],
        }

    def method(self, start: Model | None, accelerator: Accelerator, review: Review) -> DagMethod:
        self.network = DagNetwork(
            DagShape(**{f.name: getattr(self.settings, f.name) for f in fields(DagShape)})
        )
        if start:
            self.network.load_state_dict(start._network.state_dict())
        self.validation = Validation(*self._numbered("validation"))
        self.batches = DagBatches(*self._numbered("train"), self.settings, accelerator.device)
        return DagMethod(self.network, self.batches, accelerator, review)

    def begin(self, folder: Path) -> None:
        draw_sample_pairs(self.batches, folder / "pairs.png")

    def review(self, model: Model, folder: Path, finished: bool, progress: Progress) -> dict[str, Any]:
        return {"scores": self.validation(model)}

    def _numbered(self, name: str) -> tuple[Prepared, np.ndarray]:
        return self.parts[name], class_numbers(column(self.parts[name].collection, self.target))


def split_for_training(prepared: Prepared, target: str, settings: DagSettings) -> dict[str, Prepared]:
    table = prepared.collection.table
    people = class_numbers(column(prepared.collection, target))
    given = table["split"].fillna("").to_numpy(object) if "split" in table else None
    splits = split_by_person(people, settings.split_seed) if given is None else given
    splits = np.where(people < 0, "", splits)
    if settings.max_people:
        everyone = np.random.default_rng(settings.split_seed).permutation(
            np.unique(people[splits == "train"])
        )
        splits[(splits == "train") & ~np.isin(people, everyone[: settings.max_people])] = ""
    return {name: prepared.select(np.flatnonzero(splits == name)) for name in SPLITS}
