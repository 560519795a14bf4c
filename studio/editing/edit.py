"""An edit that can be made to any number of photos."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from studio.editing.attributes import set_already, values_by_column, with_values
from studio.editing.photo_editor import PhotoEditor, checked_editor, stays_on, to_be_edited
from studio.errors import StudioError
from studio.faces.face import Face, FaceSource, load_face, remarks_on
from studio.models.encoder import Encoder


class Edit:
    """The attributes are set after any code was taken from another photo."""

    def __init__(
        self,
        model: Encoder,
        attributes: Mapping[str, Any] | None = None,
        d_from: FaceSource | None = None,
        s_from: FaceSource | None = None,
    ) -> None:
        if not isinstance(attributes, Mapping | None):
            raise StudioError(
                f'Give the attributes with their values, as {{"smiling": 1}}, not {attributes!r}.'
            )
        self.model = checked_editor(model)
        self.values = values_by_column(model, attributes or {})
        donors, fast = {"d": d_from, "s": s_from}, self.model.preprocessing.fast
        self.taken = {
            code: model.encode_photos([to_be_edited(model, load_face(donor, fast=fast))])[code]
            for code, donor in donors.items()
            if donor is not None
        }

    def __call__(self, photo: FaceSource) -> Face:
        editor = PhotoEditor(self.model, load_face(photo, fast=True))
        codes = editor.codes | self.taken
        s = with_values(self.model.s, codes["s"][0], self.values, codes["s"][0])
        edited = editor.edited(codes | {"s": s.astype(np.float32)})
        possible = {at: value for at, value in self.values.items() if value >= 0.5 or not editor.wears(at)}
        if possible != self.values and (said := stays_on(edited.name)) not in remarks_on(edited):
            edited = replace(edited, _remarks=(*remarks_on(edited), said))
        # A value that replaces one from another photo's s says nothing of this photo.
        same = [] if "s" in self.taken else set_already(self.model.s, codes["s"][0], possible)
        if not same:
            return edited
        said = as_asked_already(edited.name, same)
        if len(same) == len(self.values) and not self.taken:
            said = f"The model reads {edited.name} as that already, so little changes."
        return replace(edited, _remarks=(*remarks_on(edited), said))


def as_asked_already(photo: str, attributes: list[str]) -> str:
    return f"In {photo}, the model reads {' and '.join(attributes)} as asked already, so that changes little."
