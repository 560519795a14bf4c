"""What `train` needs to know about a method, beside its step."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, Protocol

from accelerate import Accelerator

from studio.data.prepared import Prepared
from studio.data.preprocessing import Preprocessing
from studio.loop.method import Method
from studio.models.model import Model
from studio.progress import Progress

Review = Callable[[int], dict[str, float]]


class Plan(Protocol):
    """`train` calls these in order."""

    settings: Any
    preprocessing: Preprocessing
    target: str
    network: Any

    def divide(self, prepared: Prepared, notify: Callable[[str], None]) -> dict[str, Prepared]:
        """The train, validation and test parts."""
        ...

    def labels(self, part: Prepared) -> list[str]:
        """Each image's y, as the run's split file records it."""
        ...

    def facts(self, split: dict[str, dict[str, str]]) -> dict[str, Any]:
        """For the run's record. `faces` is a hash of all that is trained on."""
        ...

    def method(self, start: Model | None, accelerator: Accelerator, review: Review) -> Method:
        """Makes `network` too."""
        ...

    def begin(self, folder: Path) -> None: ...

    def review(self, model: Model, folder: Path, finished: bool, progress: Progress) -> dict[str, Any]:
        """What goes into the checkpoint's config: `scores`, and anything else that was measured."""
        ...
