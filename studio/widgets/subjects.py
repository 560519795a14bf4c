"""Images as widgets' traits name them: a member of the collection by its id, or any photo."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from studio.data.collection import Collection
from studio.explore.neighbours_view import Subject
from studio.explore.photo import Photo
from studio.explore.samples import member
from studio.explore.workspace import Workspace

if TYPE_CHECKING:
    from studio.models.checkpoint import Checkpoint


def photo_of(value: Any, collection: Collection, model: "Checkpoint | None" = None) -> Photo:
    """A face to swap, or an image for an FLF `model`."""
    ids = (
        collection.table["id"].tolist()
        if isinstance(value, str) and not Path(value).expanduser().is_file()
        else []
    )
    if isinstance(value, str) and value in ids:
        return member(collection, ids.index(value), model)
    return Photo.of(value, model is None or model.preprocessing.align == "face")


def subject_of(value: Any, workspace: Workspace, model: int) -> Subject:
    explorer = workspace.explorer(model)
    if (row := explorer._member(value)) is not None:
        return int(explorer._places[row])
    return Photo.of(value, explorer._examined.preprocessing.align == "face")


def value_of(subject: Subject | None, workspace: Workspace) -> Any:
    if subject is None:
        return None
    return subject.content if isinstance(subject, Photo) else workspace.ids[subject]
