"""A DAG run: its labels, its split by person, and its network."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from accelerate import Accelerator

from studio.data.aligned_set import AlignedSet
from studio.data.aligning import Preprocessing
from studio.data.collection import Collection, class_numbers, column, default_target
from studio.data.splits import SPLITS, split_by_person
from studio.errors import StudioError
from studio.methods.dag.batches import DagBatches
from studio.methods.dag.network import DagNetwork
from studio.methods.dag.settings import DagSettings
from studio.methods.dag.step import DagStep
from studio.methods.dag.teacher import teacher_codes
from studio.methods.dag.validation import Validation, draw_sample_pairs
from studio.models.checkpoint import Checkpoint
from studio.models.network import Network
from studio.progress import Progress
from studio.training.trainer import Columns, Split, Trainer

_WHOLE_FACE = {"face": 0.6, "head": 0.45}  # of the side: a smaller crop cannot hold the eyes and the chin


class DagTrainer(Trainer):
    settings: DagSettings

    @staticmethod
    def arguments_as_settings(target: Columns, attributes: Columns, align: str | None) -> dict[str, Any]:
        if align not in (None, "face", "head"):
            raise StudioError(
                "DAG warps faces by their landmarks, which resized images lack: use --align face."
            )
        if attributes or not isinstance(target, str | None):
            raise StudioError(
                "DAG learns from one column, which names the person: for more labels, train flf."
            )
        return {"align": align}

    @staticmethod
    def preset_for_tuning(start: Checkpoint) -> str | None:
        return "portraits" if start.training["settings"].get("own_shape") else None

    def __init__(self, collection: Collection, settings: DagSettings, target: Columns) -> None:
        self.settings, self.preprocessing = settings, Preprocessing(settings.align, settings.size)
        self.pretrained = settings.pretrained
        if not (person := target or default_target(collection)):
            remedy = (
                "use a folder per person, or a CSV with a person column, or name the column with --target"
            )
            if collection.origin.layout == "CelebA":
                remedy = "put its authors' identity_CelebA.txt, which Kaggle's copy lacks, beside its lists"
            raise StudioError(f"{collection.name} does not say who each photo shows: {remedy}.")
        self.target = [column(collection, str(person)).name]

    def split(self, data: AlignedSet, notify: Callable[[str], None]) -> None:
        settings, (person,) = self.settings, self.target
        if unlabelled := column(data.collection, person).isna().sum():
            notify(f"Images with no {person} are left out: {unlabelled:,}.")
        if settings.crop[2] < _WHOLE_FACE[settings.align] * settings.size:
            notify(
                f"crop = {settings.crop} shows only a part of the {settings.size}-pixel face: see pairs.png."
            )
        self.parts = split_for_training(data, person, settings)
        training = self.parts["train"].collection
        self.teacher = (
            teacher_codes(settings.teacher, data.collection, training) if settings.teacher else None
        )
        self.people = {name: len(set(self.labels(part))) for name, part in self.parts.items()}
        sizes = (
            f"{name}: {len(part):,} images of {self.people[name]:,} people"
            for name, part in self.parts.items()
        )
        notify(", ".join(sizes) + ".")
        if self.people["train"] < 2:
            raise StudioError(
                f"{data.collection.name} has fewer than two people to train on: check its {person} column."
            )

    def labels(self, part: AlignedSet) -> list[str]:
        return list(map(str, part.collection.table[self.target[0]]))

    def facts(self, split: Split) -> dict[str, Any]:
        return super().facts(split) | {
            "people": self.people["train"],
            "validation_people": self.people["validation"],
        }

    def build(self, start: Checkpoint | None, accelerator: Accelerator) -> DagStep:
        self.network = network = self.new_network(DagNetwork)
        if start:
            if _shapes_of(start.network) != _shapes_of(network):
                raise StudioError(
                    f"The weights of {start.name} do not fit these widths, units, sizes or this crop: "
                    'use its own, or give --set pretrained="" to start afresh.'
                )
            network.load_state_dict(start.network.state_dict())
        self.validation = Validation(*self._with_people("validation"), self.settings.own_shape)
        self.batches = DagBatches(
            *self._with_people("train"), self.settings, accelerator.device, self.teacher
        )
        return DagStep(network, self.batches, accelerator)

    def draw_first_batch(self, folder: Path) -> None:
        draw_sample_pairs(self.batches, folder / "pairs.png")

    def validate(self, model: Checkpoint, folder: Path, finished: bool, progress: Progress) -> dict[str, Any]:
        return {"scores": self.validation(model), "scored_images": len(self.validation.data)}

    def _with_people(self, split: str) -> tuple[AlignedSet, np.ndarray]:
        return self.parts[split], class_numbers(self.parts[split].collection.table[self.target[0]])


def _shapes_of(network: Network) -> dict[str, tuple[int, ...]]:
    return {name: tuple(weights.shape) for name, weights in network.state_dict().items()}


def split_for_training(prepared: AlignedSet, target: str, settings: DagSettings) -> dict[str, AlignedSet]:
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
