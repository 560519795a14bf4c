"""An FLF run: its y and s, what it holds out, and its network."""

import hashlib
import json
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from accelerate import Accelerator

from studio.data.aligned_set import AlignedSet
from studio.data.aligning import Preprocessing
from studio.data.collection import Collection, default_target
from studio.data.labels import Labels, column_list
from studio.data.splits import FLF_SPLIT, SPLITS, split_by_image, split_by_person
from studio.errors import StudioError
from studio.methods.flf import validation
from studio.methods.flf.batches import FlfBatches
from studio.methods.flf.erasure import erasable
from studio.methods.flf.network import FlfNetwork
from studio.methods.flf.portrait.batches import PortraitBatches
from studio.methods.flf.portrait.lasting import LastingNetwork
from studio.methods.flf.portrait.network import PortraitNetwork
from studio.methods.flf.portrait.start import fit_linear_model
from studio.methods.flf.portrait.step import PortraitStep
from studio.methods.flf.settings import FlfSettings
from studio.methods.flf.step import FlfStep
from studio.models.checkpoint import Checkpoint
from studio.models.resnet import IMAGENET_TERMS
from studio.progress import Progress
from studio.training.trainer import Columns, Split, Trainer

_OPEN_SET_CLASSES = 20  # faces in this many classes are taken to be people, of whom some are held out
_MAX_VALIDATION, _FEW_STRAYS = 3000, 5
_FOR_EFFECTS = 2000  # images; the effect of age from 200 has no lines left
_NOT_LABELS = ("id", "path", "split", FLF_SPLIT)
# A missing column may be one that the preset names, and the user never typed.
_OF_Y, _OF_S = "Name the person or class with --target.", "Name the labels of s with --attributes."
_SPARED = 'The setting `spared` names it: clear that with --set "spared=[]".'
_CONFOUNDERS = (
    "The setting `confounders` names it, so that an edit does not change the sex, say. "
    """Name your own such columns with --set "confounders=['sex']", or none with --set "confounders=[]"."""
)


class FlfTrainer(Trainer):
    settings: FlfSettings
    network: FlfNetwork

    @staticmethod
    def arguments_as_settings(target: Columns, attributes: Columns, align: str | None) -> dict[str, Any]:
        return {"target": target, "attributes": attributes, "align": align}

    @staticmethod
    def preset_for_tuning(start: Checkpoint) -> str | None:
        if not start.recipe.get("portrait"):
            return None
        return "portraits-2" if start.recipe["patch_directions"] else "portraits"

    def __init__(self, collection: Collection, settings: FlfSettings, target: Columns = None) -> None:
        target = _columns(settings.target or [default_target(collection) or ""], collection, _OF_Y)
        attributes = _columns(settings.attributes, collection, _OF_S)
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
        spared = [name for name in _columns(settings.spared, collection, _SPARED) if name in attributes]
        for names in (target, attributes):
            Labels.of(collection, names)  # refuse a column that cannot be learnt before the slow part
        align: Any = collection.origin.align if settings.align == "auto" else settings.align
        align = "head" if settings.portrait else align
        settings = replace(settings, confounders=_columns(settings.confounders, collection, _CONFOUNDERS))
        self.settings = replace(settings, target=target, attributes=attributes, spared=spared, align=align)
        self.preprocessing, self.target = Preprocessing(align, settings.size), target
        self.terms = [IMAGENET_TERMS] * (settings.portrait and settings.perceptual_weight > 0)

    def split(self, data: AlignedSet, notify: Callable[[str], None]) -> None:
        settings, table = self.settings, data.collection.table
        labelled = (Labels.found(table, settings.target).numbers(table) >= 0).any(axis=1)
        if not labelled.all():
            notify(f"Images with no {','.join(self.target)} are left out: {(~labelled).sum():,}.")
        splits = np.full(len(table), "", object)
        splits[labelled] = self._splits(data.select(np.flatnonzero(labelled)))
        self.parts = {name: data.select(np.flatnonzero(splits == name)) for name in SPLITS}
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

    def facts(self, split: Split) -> dict[str, Any]:
        s = self.s.numbers(self.parts["train"].collection.table)
        held_out = {*split["validation"].values(), *split["test"].values()}
        unseen = len(self.y.columns) == 1 and held_out and held_out.isdisjoint(split["train"].values())
        return {
            "faces": hashlib.sha256(
                json.dumps([split["train"], self.s.values]).encode() + s.tobytes()
            ).hexdigest(),
            "held_out": "classes" if unseen else "images",
        }

    def build(self, start: Checkpoint | None, accelerator: Accelerator) -> FlfStep:
        self.network = self.new_network(FlfNetwork, y=self.y.values, s=self.s.values)
        if start:
            self._take_over(start.network)
        given = (self.parts["train"], self.network, self.settings, accelerator.device)
        if not isinstance(network := self.network, PortraitNetwork):
            return FlfStep(network, FlfBatches(*given), accelerator)
        step = PortraitStep(
            network, batches := PortraitBatches(*given, self.progress), accelerator, self.notify
        )
        tuning = start is not None and start.s == self.s
        few = start is not None and len(self.parts["train"]) < min(_FOR_EFFECTS, start.training["images"])
        if start and start.decodes and tuning and few:  # A control has no effects to keep.
            self.notify(f"So few images would blur each attribute's effect, so those of {start.name} stay.")
        elif not self.resumes:
            fit_linear_model(network, batches, tuning, self.progress)
        return step

    def validate(self, model: Checkpoint, folder: Path, finished: bool, progress: Progress) -> dict[str, Any]:
        training, held_out = self.parts["train"], self.parts["validation"]
        if finished and isinstance(self.network, LastingNetwork):
            self.network.fit_eraser(training, np.array(self.labels(training)), self.notify, progress)
        if self.network.decodes:
            validation.draw_samples(model, held_out if len(held_out) else training, folder / "samples.png")
        measured: dict[str, Any] = {
            "scores": validation.quick_scores(model, held_out),
            "scored_images": len(held_out),
        }
        if finished and len(held_out):
            measured["report"] = validation.report(model, training, held_out, self.settings.steps, progress)
        return measured

    def _splits(self, data: AlignedSet) -> np.ndarray:
        settings, table = self.settings, data.collection.table
        classes = np.unique(self.labels(data), return_inverse=True)[1]
        people = (
            self.preprocessing.finds_faces
            and len(settings.target) == 1
            and classes.max() + 1 >= _OPEN_SET_CLASSES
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
        """Copies the weights of the starting model. Layers that are tied to other labels start anew."""
        anew = ["d_eraser", "l_eraser", "decoder.d_eraser", "quadratic_eraser"]
        if start.y != self.y or start.angular != self.network.angular:
            anew.append("classifier")
        if list(start.s.names) != self.s.names:
            self.notify(
                f"The starting model's s is {start.s.described()}. This s differs, so reading and drawing "
                "all of it is learnt anew, which takes about as many steps as a new model."
            )
            anew += ["s_head", "s_predictor", "decoder.spread", "decoder.seed", "decoder.of_s", "linear."]
        weights = {key: value for key, value in start.state_dict().items() if not key.startswith(tuple(anew))}
        self.network.load_state_dict(weights, strict=False)


def _columns(typed: list[str], collection: Collection, remedy: str) -> list[str]:
    try:
        return list(dict.fromkeys(name for text in typed for name in column_list(text, collection)))
    except StudioError as error:
        raise StudioError(f"{error} {remedy}") from error
