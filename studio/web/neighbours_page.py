"""The answers to the neighbours page."""

from dataclasses import replace

import numpy as np

from studio.explore.neighbours_view import PLAIN_SETTINGS, NeighboursView, Subject, similarity_texts
from studio.explore.photo import Photo
from studio.web.collection_page import CollectionPage
from studio.web.page import Reply, State


class NeighboursPage(CollectionPage):
    REQUESTS = (*CollectionPage.REQUESTS, "show", "random")
    VIEW = NeighboursView

    def view(self, state: State) -> NeighboursView:
        explorer = self.explorer(model := state.get("model", 0))
        probe, second = (self.subject(state.get(name)) for name in ("probe", "second"))
        view = NeighboursView(
            self.workspace, int(explorer._places[0]) if probe is None else probe, model, second
        )
        return replace(view, **{name: state[name] for name in PLAIN_SETTINGS if name in state}).settled()

    def state(self, view: NeighboursView) -> State:
        subjects = {name: self.named(getattr(view, name)) for name in ("probe", "second")}
        return {"model": view.model, **subjects, **{name: getattr(view, name) for name in PLAIN_SETTINGS}}

    def show(self, state: State) -> Reply:
        view = self.view(state)
        explorer, rows = view.explorer, []
        for row in view.rows():
            cards = self.cards(explorer._places[row.found.rows].tolist(), view.model, view.label)["cards"]
            for card, text in zip(cards, similarity_texts(row.found.similarities), strict=True):
                card["similarity"] = text
            rows.append({"kind": row.kind, "title": row.title, "cards": cards})
        return self.about(view.model) | {
            "state": self.state(view),
            "columns": [name for name in explorer.collection.table if name != "path"],
            "people": explorer._people is not None,
            "probe": self._card(view.probe, view),
            "second": None if view.second is None else self._card(view.second, view),
            "rows": rows,
        }

    def random(self, model: int) -> Reply:
        return {"place": int(np.random.default_rng().choice(self.explorer(model)._places))}

    def _card(self, subject: Subject, view: NeighboursView) -> Reply:
        if isinstance(subject, Photo):
            return self.photo_card(subject, view.model)
        return self.cards([subject], view.model, view.label)["cards"][0]
