"""The table of methods. Code outside a method's folder asks what a model can do, never which method it is."""

from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from studio.errors import StudioError


@dataclass(frozen=True)
class Method:
    """A package with a `presets` folder, and three classes in it, each named as `module:Class`.

    The classes are imported when they are needed, because listing models and presets must not wait for torch.
    """

    package: str
    settings: str  # a `studio.training.settings.Settings`
    network: str  # a `studio.models.network.Network`
    trainer: str  # a `studio.training.trainer.Trainer`

    def load(self, part: str) -> Any:
        return resolve_name(f"{self.package}.{getattr(self, part)}")

    @property
    def presets(self) -> Path:
        return Path(str(files(self.package) / "presets"))


METHODS = {
    "dag": Method("studio.methods.dag", "settings:DagSettings", "network:DagNetwork", "trainer:DagTrainer"),
    "flf": Method("studio.methods.flf", "settings:FlfSettings", "network:FlfNetwork", "trainer:FlfTrainer"),
}
DEFAULT_METHOD = "dag"  # `studio preset` takes a name without a prefix to be one of this method's


def method_named(name: str) -> Method:
    if name not in METHODS:
        raise StudioError(f"There is no method {name!r}: choose {' or '.join(METHODS)}.")
    return METHODS[name]
