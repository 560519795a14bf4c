"""What one figure is to be made from: models, data and options."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from studio.data.collection import Collection, class_numbers, default_target
from studio.errors import StudioError
from studio.explore.photo import Photo
from studio.explore.samples import is_gallery, member, samples_for
from studio.explore.workspace import Workspace
from studio.models.checkpoint import Checkpoint
from studio.models.opening import Encoder, flf_model
from studio.progress import Progress

_TRIES = 200  # unusable images, before a collection is given up


@dataclass
class Brief:
    workspace: Workspace
    models: list[int]  # those of the workspace that suit this figure
    options: dict[str, Any]
    width: float
    seed: int
    progress: Progress
    notify: Callable[[str], None]
    shared: dict = field(default_factory=dict)  # results that several figures use

    @property
    def collection(self) -> Collection:
        return self.workspace.collection

    @property
    def encoders(self) -> list[Encoder]:
        return [self.workspace.encoders[model] for model in self.models]

    @property
    def decoder(self) -> Checkpoint:
        model = flf_model(self.encoders[0])
        assert model is not None
        return model

    def named(self, faces: bool) -> list[int | Photo]:
        """The option `images`: members by their place, and other photos, which the view will then carry."""
        subjects: list[int | Photo] = []
        for at, each in enumerate(images := self.options["images"]):
            if isinstance(each, str) and each in self.workspace.ids:
                subjects.append(int(self.workspace.ids.get_loc(each)))
            elif isinstance(each, str) and not Path(each).expanduser().exists():
                raise StudioError(
                    f"{each} is neither a file nor an id of {self.collection.name}: give a photo, "
                    f"or an id such as {self.workspace.ids[0]}."
                )
            else:
                images[at] = Photo.of(each, faces)
                subjects.append(images[at])
        return subjects

    def shuffled(self, places: np.ndarray | None = None) -> np.ndarray:
        """In a seeded order in which no person or class comes twice before all have come once."""
        places = np.arange(len(self.collection)) if places is None else places
        places = np.random.default_rng(self.seed).permutation(places)
        if target := default_target(self.collection):
            people = self.collection.table[target].iloc[places]
            turn = people.groupby(class_numbers(people)).cumcount().to_numpy()
            places = places[np.argsort(turn, kind="stable")]
        return places

    def photos(self, model: Checkpoint | None = None, times: int = 1) -> list[tuple[int | None, Photo]]:
        """The named images or `count` seeded ones, with their places: as `model` takes them, or faces."""
        if subjects := self.named(model is None or model.preprocessing.align == "face"):
            return [
                (None, s) if isinstance(s, Photo) else (s, member(self.collection, s, model))
                for s in subjects
            ]
        count = self.options["count"] * times
        if model and is_gallery(self.collection) and model.y.columns == ["digit"]:
            openers = samples_for(model).openers
            return [
                (None, openers[at]())
                for at in np.random.default_rng(self.seed).permutation(len(openers))[:count]
            ]
        if model is None and self.collection.origin.align != "face":
            raise StudioError(
                f"{self.collection.name} holds no faces to warp: give photos of faces with --data."
            )
        found: list[tuple[int | None, Photo]] = []
        trouble = StudioError(f"{self.collection.name} is empty: give some images.")
        for place in self.shuffled()[: count + _TRIES].tolist():
            try:
                found.append((place, member(self.collection, place, model)))
            except StudioError as error:
                trouble = error
            if len(found) == count:
                break
        if not found:
            raise trouble
        return found
