"""An FLF run: its y and s, what it holds out, and its network."""

import hashlib
import json
from collections.abc import Callable
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

import numpy as np
from accelerate import Accelerator

from studio.data.collection import Collection, default_target
from studio.data.labels import Labels, column_list, joint_labels
from studio.data.prepared import Prepared
from studio.data.preprocessing import Preprocessing
from studio.data.splits import FLF_SPLIT, SPLITS, split_by_image, split_by_person
from studio.errors import StudioError
from studio.models.flf import FlfNetwork, FlfShape
from studio.models.model import Model
from studio.progress import Progress
from studio.training import flf_review
from studio.training.flf import FlfMethod
from studio.training.flf_batches import FlfBatches
from studio.training.flf_erasure import erasable
from studio.training.flf_settings import FlfSettings
from studio.training.plan import Review

_OPEN_SET_CLASSES = 20  # faces in this many classes are taken to be people, of whom some are held out
_MAX_VALIDATION, _FEW_STRAYS = 3000, 5
_NOT_LABELS = ("id", "path", "split", FLF_SPLIT)


class FlfPlan:
    def __init__(self, collection: Collection, settings: FlfSettings) -> None:
        target = _columns(settings.target or [default_target(collection) or ""], collection)
        attributes = _columns(settings.attributes, collection)
        spare = ", ".join(name for name in collection.table if name not in (*_NOT_LABELS, *target))
        choose = f"choose from {spare}" if spare else "give a CSV of paths with such a column"
        if not target:
            raise StudioError(
                f"Name the class or person in each image of {collection.name} with --target: {choose}."
            )
        if not attributes:
            raise StudioError(f"Name the labels that s is to hold with --attributes: {choose}.")
        if both := [name for name in attributes if name in target]:
            raise StudioError(f"{both[0]} cannot be both kept in d and kept out of it: name it only once.")
        spared = [name for name in _columns(settings.spared, collection) if name in attributes]
        for names in (target, attributes):
            Labels.of(collection, names)  # refuse a column that cannot be learnt before the slow part
        align: Any = collection._align if settings.align == "auto" else settings.align
        self.settings = replace(settings, target=target, attributes=attributes, spared=spared, align=align)
        self.preprocessing, self.target = Preprocessing(align, settings.size), ",".join(target)

    def divide(self, prepared: Prepared, notify: Callable[[str], None]) -> dict[str, Prepared]:
        settings, table = self.settings, prepared.collection.table
        labelled = (Labels.found(table, settings.target).numbers(table) >= 0).any(axis=1)
        if not labelled.all():
            notify(f"Images with no {self.target} are left out: {(~labelled).sum():,}.")
        splits = np.full(len(table), "", object)
        splits[labelled] = self._splits(prepared.select(np.flatnonzero(labelled)))
        self.parts = {name: prepared.select(np.flatnonzero(splits == name)) for name in SPLITS}
        training = self.parts["train"].collection
        self.y, self.s = (Labels.of(training, names) for names in (settings.target, settings.attributes))
        notify(", ".join(f"{name}: {len(part):,} images" for name, part in self.parts.items()) + ".")
        notify(f"y is {self.y.described()}; s is {self.s.described()}.")
        for name, values in self.s.values.items():
            common = Labels.found(training.table, [name], fewest=2).values.get(name)
            if common is not None and 0 < len(lone := sorted(set(values) - set(common))) <= _FEW_STRAYS:
                notify(
                    f"Only one training image has {name} = {' or '.join(map(repr, lone))}: is that a slip?"
                )
        whole = erasable(self.s, min(settings.d_size, settings.l_size)).columns
        if (wide := self.s.without(whole).columns) and settings.learning_steps < settings.steps:
            notify(f"d_size or l_size leaves no room to erase {', '.join(wide)}: only adversaries hide it.")
        if gaps := (self.s.numbers(training.table) < 0).any(axis=1).sum():
            notify(f"{gaps:,} training images lack a label of s, so the decoder gets the predicted one.")
        return self.parts

    def labels(self, part: Prepared) -> list[str]:
        return joint_labels(part.collection.table, self.settings.target).tolist()

    def facts(self, split: dict[str, dict[str, str]]) -> dict[str, Any]:
        s = self.s.numbers(self.parts["train"].collection.table)
        held_out = {*split["validation"].values(), *split["test"].values()}
        unseen = len(self.y.columns) == 1 and held_out and held_out.isdisjoint(split["train"].values())
        return {
            "faces": hashlib.sha256(
                json.dumps([split["train"], self.s.values]).encode() + s.tobytes()
            ).hexdigest(),
            "held_out": "classes" if unseen else "images",
        }

    def method(self, start: Model | None, accelerator: Accelerator, review: Review) -> FlfMethod:
        values: dict[str, Any] = vars(self.settings) | {"y": self.y.values, "s": self.s.values}
        self.network = FlfNetwork(FlfShape(**{field.name: values[field.name] for field in fields(FlfShape)}))
        if start:
            self._take_over(start._network)
        batches = FlfBatches(self.parts["train"], self.network, self.settings, accelerator.device)
        return FlfMethod(self.network, batches, accelerator, review)

    def begin(self, folder: Path) -> None:
        """Nothing is drawn before the first review."""

    def review(self, model: Model, folder: Path, finished: bool, progress: Progress) -> dict[str, Any]:
        training, validation = self.parts["train"], self.parts["validation"]
        if self.network.decodes:
            flf_review.draw_samples(
                model, validation if len(validation) else training, folder / "samples.png"
            )
        measured: dict[str, Any] = {"scores": flf_review.quick_scores(model, validation)}
        if finished and len(validation):
            measured["report"] = flf_review.report(model, training, validation, self.settings.steps, progress)
        return measured

    def _splits(self, data: Prepared) -> np.ndarray:
        settings, table = self.settings, data.collection.table
        classes = np.unique(self.labels(data), return_inverse=True)[1]
        people = (
            settings.align == "face" and len(settings.target) == 1 and classes.max() + 1 >= _OPEN_SET_CLASSES
        )
        by_class = settings.hold_out == "classes" or (settings.hold_out == "auto" and people)
        given = table.get(FLF_SPLIT, table.get("split"))
        if given is None and by_class:
            return split_by_person(classes, settings.split_seed)
        if given is None:
            return split_by_image(classes, settings.split_seed, ("test", "validation"), len(classes))
        splits = given.fillna("").to_numpy(object, copy=True)
        if "validation" not in splits:  # settings must never be chosen on the test split
            rows = splits == "train"
            splits[rows] = split_by_image(
                classes[rows], settings.split_seed, ("validation",), _MAX_VALIDATION
            )
        return splits

    def _take_over(self, start: Any) -> None:
        """All that the starting model has in common with this one. Layers tied to other labels start anew."""
        anew = ["d_eraser", "l_eraser", "decoder.d_eraser"]
        if start.y != self.y or start.angular != self.network.angular:
            anew.append("classifier")
        if list(start.s.names) != self.s.names:
            anew += ["s_head", "s_predictor", "decoder.spread"]
        weights = {key: value for key, value in start.state_dict().items() if not key.startswith(tuple(anew))}
        self.network.load_state_dict(weights, strict=False)


def _columns(typed: list[str], collection: Collection) -> list[str]:
    return list(dict.fromkeys(name for text in typed for name in column_list(text, collection)))
