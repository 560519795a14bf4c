"""The kinds of trait that the widgets share, and how a trait shows an image."""

import math
from collections.abc import Callable, Iterable
from typing import Any

import traitlets

from studio.models.model import as_many
from studio.workspace.photo import Photo
from studio.workspace.workspace import Subject, Workspace


class Anything(traitlets.Any):
    allow_none = False  # Otherwise traitlets would let None past the widget's validator.


class Amount(traitlets.CFloat):
    def validate(self, obj: Any, value: Any) -> Any:
        if math.isnan(number := super().validate(obj, value)):
            self.error(obj, value)
        return number


def subject_value(subject: Subject | None, workspace: Workspace) -> Any:
    """An image of the collection shows as its id, and a new photo as its face or its pixels."""
    if subject is None:
        return None
    return subject.content if isinstance(subject, Photo) else workspace.ids[subject]


def photos_of(value: Any, current: Iterable[Photo], read: Callable[[Any], Photo]) -> list[Photo]:
    """The photos in a trait's new value. One that the trait already showed is not read again."""
    known = {id(photo.content): photo for photo in current}
    return [
        known.pop(id(each)) if id(each) in known else read(each)
        for each in as_many(() if value is None else value)
    ]
