"""The state of the neighbours page."""

from dataclasses import dataclass

from pydantic import InstanceOf

from studio.workspace.photo import Photo

MAX_K = 50
SETTINGS = ("blended", "blend", "k", "other_people", "references", "label", "among")
SUBJECTS = ("probe", "second")


@dataclass(frozen=True)
class NeighboursView:
    """An image of the collection is named by its index."""

    probe: int | InstanceOf[Photo] | None = None  # None means the first usable image
    model: int = 0
    second: int | InstanceOf[Photo] | None = None  # gives the second of the blended codes
    blended: tuple[str, ...] = ()
    blend: float = 0.5  # the share of the second code
    k: int = 8
    other_people: bool = False
    references: bool = False
    label: str | None = None  # the column to show; by default the person
    among: str = ""  # a query on the labels, which the neighbours must meet
