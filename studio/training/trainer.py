"""What `train` needs from a method."""

import hashlib
import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any

from accelerate import Accelerator

from studio.data.aligned_set import AlignedSet
from studio.data.aligning import Preprocessing
from studio.data.collection import Collection
from studio.data.labels import joint_labels
from studio.loop.step import Step
from studio.models.checkpoint import Checkpoint
from studio.models.network import Network
from studio.progress import Progress, silent

Columns = str | Sequence[str] | None
Split = dict[str, dict[str, str]]  # for each split, each image's id and its y


class Trainer(ABC):
    """One run of a method. `train` calls the methods below in their order."""

    settings: Any
    preprocessing: Preprocessing
    target: list[str]  # the columns of y, which say who or what each image shows
    parts: dict[str, AlignedSet]  # train, validation and test
    network: Network
    pretrained = ""  # a model to start from, whose settings and framing are not inherited
    resumes = False  # whether a saved state will replace the weights that `build` sets
    terms: Sequence[str] = ()  # those of any pretrained network that the run learns from
    progress: Progress = staticmethod(silent)
    notify: Callable[[str], None] = staticmethod(lambda message: None)

    @staticmethod
    def arguments_as_settings(target: Columns, attributes: Columns, align: str | None) -> dict[str, Any]:
        """Those of `train`'s arguments that are settings of this method. It refuses unusable ones."""
        return {}

    @staticmethod
    def preset_for_tuning(start: Checkpoint) -> str | None:
        """The preset that keeps what `start` has learnt, where the usual one would undo it."""
        return None

    @abstractmethod
    def __init__(self, collection: Collection, settings: Any, target: Columns) -> None:
        """Sets `settings`, `preprocessing` and `target`. Wrong labels are refused here, before slow work."""

    @abstractmethod
    def split(self, data: AlignedSet, notify: Callable[[str], None]) -> None:
        """Sets `parts`."""

    def labels(self, part: AlignedSet) -> list[str]:
        """Each image's y, as the run's split file records it."""
        return joint_labels(part.collection.table, self.target).tolist()

    def facts(self, split: Split) -> dict[str, Any]:
        """What the run's record says of the data. `faces` is a hash of all that is trained on."""
        return {"faces": hashlib.sha256(json.dumps(split["train"]).encode()).hexdigest()}

    @abstractmethod
    def build(self, start: Checkpoint | None, accelerator: Accelerator) -> Step:
        """Sets `network`, with the weights of `start` if there is one."""

    def draw_first_batch(self, folder: Path) -> None:  # noqa: B027 (it is optional)
        """A chance to show the user what the network will see."""

    def validate(self, model: Checkpoint, folder: Path, finished: bool, progress: Progress) -> dict[str, Any]:
        """What goes into the checkpoint's config: `scores`, and anything else that was measured."""
        return {"scores": {}}

    def new_network(self, kind: Any, **more: Any) -> Any:
        """A network whose config takes its values from the settings of the same names, and from `more`."""
        values = vars(self.settings) | more
        return kind.build(
            kind.config_type(**{field.name: values[field.name] for field in fields(kind.config_type)})
        )
