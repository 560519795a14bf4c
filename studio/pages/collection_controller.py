"""What the neighbours and map pages share. They serve an image by its index, and never by a path."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from studio.data.collection import default_target
from studio.data.spreadsheet import csv_text
from studio.errors import StudioError
from studio.explore.encoded import EncodedCollection
from studio.markup import file_source, source_of
from studio.pages.controller import OUT_OF_DATE, Controller, Json, Upload, View, download, request
from studio.printing.captions import shortened_apart
from studio.workspace.photo import Photo
from studio.workspace.workspace import Subject

_MAX_CARDS, _CAPTION_LETTERS = 500, 18


class CollectionController(Controller[View]):
    def first_view(self) -> View:
        return self.settled(self.view_type())

    def encoded(self, model: int) -> EncodedCollection:
        if model not in range(len(self.workspace.encoders)):
            raise StudioError(OUT_OF_DATE)
        return self.slow(("encoded", model), lambda progress: self.workspace.encoded(model, progress))

    def subject_from(self, source: Subject | Upload, model: int) -> Subject:
        """An image that this model can use, or else an error that says why it cannot.

        An upload that is a file of the collection counts as that image, with its labels.
        """
        if isinstance(source, Upload):
            row = (encoded := self.encoded(model)).row_of_file(source.path)
            return self.photo_from(source, model) if row is None else int(encoded.indices[row])
        self.workspace.probe(source, model)
        return source

    def photo_from(self, file: Upload, model: int) -> Photo:
        photo = Photo.of(file.path, self.encoded(model).aligned.preprocessing.finds_faces, file.name)
        self.workspace.probe(photo, model)
        return photo

    def stored_subject(self, subject: Subject | None, photos: Sequence[Photo]) -> Json | None:
        """For a saved view. An image of the collection goes by its id, which outlasts its index."""
        if isinstance(subject, Photo):
            return {"photo": photos.index(subject)}
        return None if subject is None else {"id": self.workspace.ids[subject]}

    def subject_named(self, value: Any, model: int) -> Subject:
        """From a value in Python: a row, id or path of the collection, or a new photo."""
        encoded = self.encoded(model)
        if (row := encoded.find_row(value)) is not None:
            return int(encoded.indices[row])
        return Photo.of(value, encoded.aligned.preprocessing.finds_faces)

    def summary_of(self, model: int) -> Json:
        encoded = self.encoded(model)
        return {
            "collection": self.workspace.collection.name,
            "count": len(encoded.collection),
            "skipped": len(encoded.skipped),
            "model": model,
        }

    @request
    def cards(self, indices: list[int], model: int, label: str | None = None) -> Json:
        """The name, label and thumbnail of each of these images."""
        encoded = self.encoded(model)
        rows, table = [encoded.row_at(index) for index in indices[:_MAX_CARDS]], encoded.collection.table
        labels = table[label if label in table else default_target(encoded.collection) or "id"].iloc[rows]
        names, texts = table["id"].iloc[rows].tolist(), list(map(label_text, labels))
        captions = shortened_apart(
            (text or name for text, name in zip(texts, names, strict=True)), _CAPTION_LETTERS
        )
        parts = zip(indices, names, texts, captions, encoded.aligned.thumbnails(rows), strict=False)
        cards = [
            {"subject": index, "name": name, "label": text, "caption": caption, "image": file_source(jpeg)}
            for index, name, text, caption, jpeg in parts
        ]
        return {"cards": cards}

    def card(self, subject: Subject, model: int, label: str | None = None) -> Json:
        if not isinstance(subject, Photo):
            return self.cards([subject], model, label)["cards"][0]
        image = source_of(self.workspace.thumbnail(subject, model))
        return {"subject": subject, "name": subject.name, "label": "Your photo", "image": image}

    @request
    def skipped_csv(self, model: int) -> Json:
        return download("skipped.csv", csv_text(self.encoded(model).skipped).encode())


def label_text(label: Any) -> str:
    return "" if pd.isna(label) else str(label)
