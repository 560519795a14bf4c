"""What one figure is built from: models, data and options."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from studio.data.collection import Collection, class_numbers, default_target
from studio.errors import StudioError
from studio.models.encoder import Encoder
from studio.progress import Progress
from studio.workspace.photo import Photo
from studio.workspace.samples import is_gallery, member_photo, preprocessing_of, reads_digits, samples_for
from studio.workspace.workspace import Subject, Workspace

_MOST_LISTED = 5
_MAX_UNUSABLE = 200  # images that are tried in vain before the search for usable ones ends


@dataclass
class FigureContext:
    workspace: Workspace
    models: list[int]  # the numbers of the workspace's models that suit this figure
    options: dict[str, Any]
    width: float
    seed: int
    progress: Progress
    notify: Callable[[str], None]
    score_cache: dict = field(default_factory=dict)  # shared by the figures of one `Builder`
    remarks: list[str] = field(default_factory=list)  # as `PrintFigure`'s

    @property
    def collection(self) -> Collection:
        return self.workspace.collection

    @property
    def encoders(self) -> list[Encoder]:
        return [self.workspace.encoders[model] for model in self.models]

    def named_images(self, find_faces: bool) -> list[Subject]:
        """The option `images`. Each outside photo is loaded into it, so that the view stores the photo."""
        subjects: list[Subject] = []
        for at, each in enumerate(images := self.options["images"]):
            if isinstance(each, str) and each in self.workspace.ids:
                subjects.append(int(self.workspace.ids.get_loc(each)))
            elif isinstance(each, str) and not Path(each).expanduser().exists():
                raise StudioError(
                    f"{each} is neither a file nor an id of {self.collection.name}: give a photo, "
                    f"or an id such as {self.workspace.ids[0]}."
                )
            else:
                images[at] = Photo.of(each, find_faces)
                subjects.append(images[at])
        return subjects

    def shuffled(self, indices: np.ndarray | None = None) -> np.ndarray:
        """A seeded order in which no person or class comes twice before all have come once."""
        indices = np.arange(len(self.collection)) if indices is None else indices
        indices = np.random.default_rng(self.seed).permutation(indices)
        if target := default_target(self.collection):
            people = self.collection.table[target].iloc[indices]
            turn = people.groupby(class_numbers(people)).cumcount().to_numpy()
            indices = indices[np.argsort(turn, kind="stable")]
        return indices

    def photos(self, model: Encoder | None = None, times: int = 1) -> list[tuple[int | None, Photo]]:
        """The named images, or else `times * count` seeded ones, each with its index if it has one.

        They are as a decoder's `model` takes them, or without a model, faces to warp.
        """
        collection, count = self.collection, self.options["count"] * times
        if named := self.named_images(preprocessing_of(model, collection).finds_faces):
            return [
                (None, s) if isinstance(s, Photo) else (s, member_photo(collection, s, model)) for s in named
            ]
        if model and is_gallery(collection) and reads_digits(model):
            openers = samples_for(model).openers
            return [
                (None, openers[n]())
                for n in np.random.default_rng(self.seed).permutation(len(openers))[:count]
            ]
        if model is None and collection.origin.align == "resize":
            raise StudioError(f"{collection.name} holds no faces to warp: give photos of faces with --data.")
        found: list[tuple[int | None, Photo]] = []
        errors: list[StudioError] = []
        for index in self.shuffled()[: count + _MAX_UNUSABLE].tolist():
            try:
                found.append((index, member_photo(collection, index, model)))
            except StudioError as error:
                errors.append(error)
            if len(found) == count:
                break
        if not found:
            raise errors[-1] if errors else StudioError(f"{collection.name} is empty: give some images.")
        if len(found) < count:
            self.remarks += [f"Left out: {error}" for error in errors[:_MOST_LISTED]]
            if more := len(errors[_MOST_LISTED:]):
                self.remarks.append(f"Left out: {more} more.")
        return found
