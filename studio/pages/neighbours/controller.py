"""The actions of the neighbours page."""

from dataclasses import replace
from typing import Any, ClassVar

import numpy as np

from studio.data.collection import default_target
from studio.errors import StudioError
from studio.explore.encoded import similarity_texts
from studio.pages.collection_controller import CollectionController
from studio.pages.controller import Json, Upload, action, request
from studio.pages.controls import Control, among, as_choices, with_values
from studio.pages.neighbours.search import Search
from studio.pages.neighbours.view import MAX_K, SETTINGS, SUBJECTS, NeighboursView
from studio.workspace.photo import Photo
from studio.workspace.saved_view import SavedView
from studio.workspace.workspace import Subject

_MAX_MATCHES = 9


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
            for card, text in zip(cards, similarity_texts(row.nearest.similarities), strict=True):
                card["similarity"] = text
            rows.append({"kind": row.kind, "title": row.title, "cards": cards})
        return {
            "summary": self.summary_of(view.model),
            "probe": self.card(search.subject, view.model, view.label),
            "second": None if view.second is None else self.card(view.second, view.model, view.label),
            "rows": rows,
        }

    @action
    def set(self, view: NeighboursView, name: str, value: Any) -> NeighboursView:
        if name == "other_people" and value:
            self.encoded(view.model).require_people()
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
    def find(self, text: str, model: int) -> Json:
        """The first images whose id or person contains the text."""
        encoded = self.encoded(model)
        table, columns = encoded.collection.table, filter(None, ["id", default_target(encoded.collection)])
        hits = sum(
            table[name].astype("string").str.contains(text, case=False, regex=False, na=False).to_numpy(bool)
            for name in columns
        )
        return self.cards(encoded.indices[hits > 0][:_MAX_MATCHES].tolist(), model)

    def saved(self, view: NeighboursView) -> SavedView:
        """An image of the collection is stored by its id, which survives a change of the collection."""
        workspace, photos = (
            self.workspace,
            [each for each in (view.probe, view.second) if isinstance(each, Photo)],
        )

        def stored(subject: Subject | None) -> Json | None:
            if isinstance(subject, Photo):
                return {"photo": photos.index(subject)}
            return None if subject is None else {"id": workspace.ids[subject]}

        settings = {name: getattr(view, name) for name in SETTINGS}
        settings |= {name: stored(getattr(view, name)) for name in SUBJECTS}
        return SavedView(
            "neighbours", settings, workspace.sources([view.model]), workspace.source, tuple(photos)
        )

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
