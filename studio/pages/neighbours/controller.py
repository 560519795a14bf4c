"""The actions of the neighbours page."""

from dataclasses import replace
from functools import partial
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from studio.data.collection import default_target
from studio.data.spreadsheet import csv_text
from studio.errors import StudioError
from studio.evaluation.held_out import splits_of
from studio.explore.copies import copies_across
from studio.explore.encoded import similarity_texts
from studio.explore.query import matching
from studio.pages.collection_controller import CollectionController
from studio.pages.controller import Json, Upload, action, download, request
from studio.pages.controls import Control, among, as_choices, with_values
from studio.pages.neighbours.search import Search
from studio.pages.neighbours.view import MAX_K, SETTINGS, SUBJECTS, NeighboursView
from studio.workspace.photo import Photo
from studio.workspace.saved_view import SavedView
from studio.workspace.workspace import Subject

_MATCHES_AT_ONCE, _PAIRS_SHOWN = 24, 100


class NeighboursController(CollectionController[NeighboursView]):
    name, view_type = "neighbours", NeighboursView
    summary = "The images nearest to a probe, by each code. Click one to make it the probe."
    receives: ClassVar = {"Find its neighbours": ("receive",)}

    def settled(self, view: NeighboursView) -> NeighboursView:
        encoded, collection = self.encoded(view.model), self.workspace.collection
        fits = len(view.blended) == len(set(view.blended) & set(encoded.code_names)) == 2
        return replace(
            view,
            probe=int(encoded.indices[0]) if view.probe is None else view.probe,
            blended=view.blended if fits else encoded.default_pair,
            blend=float(np.clip(view.blend, 0, 1)),
            k=int(np.clip(view.k, 1, MAX_K)),
            other_people=view.other_people and encoded.people is not None,
            label=view.label if view.label in collection.table else default_target(collection) or "id",
        )

    def controls(self, view: NeighboursView) -> dict[str, Control]:
        encoded = self.encoded(view.model)
        named, codes = encoded.people is not None, as_choices(encoded.code_names)
        people = "Leave out the probe's own person" if named else "This collection does not say who is who"
        references = "Also search by raw landmarks and raw pixels, with no model"
        settings = {
            "model": Control("select", "Model", dict(enumerate(self.workspace.names))),
            "k": Control("number", "Neighbours", limits=(1, MAX_K, 1)),
            "label": Control("select", "Label", as_choices(encoded.collection.table)),
            "among": Control("search", "Only among", info="any label"),
            "other_people": Control("checkbox", "Other people only", info=people, enabled=named),
            "references": Control("checkbox", "References", info=references),
            "blend": Control("slider", "Blend", limits=(0, 1, 0.05)),
        }
        return with_values(settings, view) | {
            f"blended {at}": Control(
                "select", label, codes, value=view.blended[at], action=("set_blended", at)
            )
            for at, label in enumerate(("First code", "Second code"))
        }

    def show(self, view: NeighboursView) -> Json:
        search, rows = Search(self.workspace, view), []
        for row in search.rows():
            cards = self.cards(search.encoded.indices[row.nearest.rows].tolist(), view.model, view.label)[
                "cards"
            ]
            texts = similarity_texts(row.nearest.similarities)
            for card, text, mark in zip(cards, texts, search.copy_marks(row), strict=True):
                card |= {"similarity": text, "copy": mark}
            rows.append({"kind": row.kind, "title": row.title, "cards": cards})
        return {
            "summary": self.summary_of(view.model),
            "probe": self.card(search.subject, view.model, view.label),
            "second": None if view.second is None else self.card(view.second, view.model, view.label),
            "rows": rows,
            "nobody_left_out": view.other_people and not search.leaves_person_out,
        }

    @action
    def set(self, view: NeighboursView, name: str, value: Any) -> NeighboursView:
        if name == "other_people" and value:
            self.encoded(view.model).require_people()
        if name == "among":  # A query that cannot be read is refused here.
            matching(self.workspace.collection.table, value)
        return super().set(view, name, value)

    @action
    def set_probe(self, view: NeighboursView, source: Subject | Upload) -> NeighboursView:
        return replace(view, probe=self.subject_from(source, view.model))

    @action
    def set_second(self, view: NeighboursView, source: Subject | Upload | None) -> NeighboursView:
        return replace(view, second=None if source is None else self.subject_from(source, view.model))

    @action
    def random_probe(self, view: NeighboursView) -> NeighboursView:
        return replace(view, probe=int(np.random.default_rng().choice(self.encoded(view.model).indices)))

    @action
    def receive(self, view: NeighboursView, sent: Json) -> NeighboursView:
        """An image from another page becomes the probe, under the model with which that page showed it."""
        return self.set_probe(self.set(view, "model", sent["model"]), sent["subject"])

    @action
    def set_blended(self, view: NeighboursView, at: int, code: str) -> NeighboursView:
        """If the code is already the other one of the blend, the two change places."""
        pair = list(view.blended[::-1] if code == view.blended[1 - at] else view.blended)
        pair[at] = code
        return self.set_pair(view, pair)

    def set_pair(self, view: NeighboursView, codes: Any) -> NeighboursView:
        pair = among("blended", codes, self.encoded(view.model).code_names)
        if len(pair) != 2 or pair[0] == pair[1]:
            raise StudioError("blended takes two different codes, such as ('appearance', 'geometry').")
        return replace(view, blended=pair)

    @request
    def find(self, text: str, model: int, start: int = 0) -> Json:
        """How many images match a query on the labels, and the cards of some, from number `start` on."""
        encoded = self.encoded(model)
        indices = encoded.indices[matching(encoded.collection.table, text)]
        return self.cards(indices[start:][:_MATCHES_AT_ONCE].tolist(), model) | {"count": len(indices)}

    @request
    def copies(self, model: int) -> Json:
        """The first pairs of copies that lie in two splits, as cards."""
        table, pairs = self.copies_table(model), []
        for one, split, other, other_split, kind in table.head(_PAIRS_SHOWN).to_numpy():
            first, second = self.cards(self.workspace.indices([one, other]).tolist(), model, "id")["cards"]
            pairs.append({"cards": [first, second], "text": f"{split} and {other_split}: {kind}"})
        return {"pairs": pairs, "count": len(table)}

    @request
    def copies_csv(self, model: int) -> Json:
        return download("copies.csv", csv_text(self.copies_table(model)).encode())

    def copies_table(self, model: int) -> pd.DataFrame:
        encoded = self.encoded(model)
        if (splits := splits_of(encoded.whole, [encoded.encoder])) is None:
            raise StudioError(
                f"{encoded.whole.name} has no splits: give it a split column, or choose a run that was "
                "trained on it."
            )
        return self.slow(("copies", model), partial(copies_across, encoded, splits))

    def saved(self, view: NeighboursView) -> SavedView:
        workspace = self.workspace
        photos = tuple(each for each in (view.probe, view.second) if isinstance(each, Photo))
        settings = {name: getattr(view, name) for name in SETTINGS}
        settings |= {name: self.stored_subject(getattr(view, name), photos) for name in SUBJECTS}
        return SavedView("neighbours", settings, workspace.sources([view.model]), workspace.source, photos)

    def restored(self, saved: SavedView, models: list[int]) -> NeighboursView:
        def subject(stored: Json) -> Subject:
            if "photo" in stored:
                return saved.photos[stored["photo"]]
            if not len(indices := self.workspace.indices([stored["id"]])):
                raise StudioError(
                    f"{saved.name} shows {stored['id']}, which {self.workspace.collection.name} lacks: "
                    "open it with `studio launch FILE.view`, or name its collection with --data."
                )
            return int(indices[0])

        with saved.reading_settings() as settings:
            second = settings["second"] and subject(settings["second"])
            return self.view_of(
                settings | {"model": models[0], "probe": subject(settings["probe"]), "second": second}
            )
