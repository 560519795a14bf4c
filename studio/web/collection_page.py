"""What the neighbours and map pages share."""

from typing import Any, ClassVar

import pandas as pd

from studio.data.collection import default_target
from studio.data.spreadsheet import csv_text
from studio.errors import StudioError
from studio.explore.explorer import Explorer
from studio.explore.neighbours_view import Subject
from studio.explore.photo import Photo
from studio.explore.saved_view import SavedView
from studio.explore.workspace import Workspace
from studio.markup import file_source, source_of
from studio.web.jobs import Jobs
from studio.web.page import Keeper, Page, Reply, State, download
from studio.web.uploads import Uploads

_MAX_CARDS, _MAX_MATCHES = 500, 9


class CollectionPage(Page):
    """A page about a whole collection. It serves images by their place in it, and never by a path."""

    REQUESTS = (*Page.REQUESTS, "cards", "search", "skipped")
    VIEW: ClassVar[Any]

    def __init__(
        self, workspace: Workspace, keep: Keeper, uploads: Uploads | None = None, jobs: Jobs | None = None
    ) -> None:
        super().__init__(keep, uploads)
        self.workspace, self.jobs = workspace, jobs or Jobs()

    def explorer(self, model: int) -> Explorer:
        if model not in range(len(self.workspace.encoders)):
            raise StudioError("The page is out of date: load it again.")
        return self.workspace.opened(model) or self.jobs.result(
            ("explorer", model), lambda progress: self.workspace.explorer(model, progress)
        )

    def restored(self, saved: SavedView) -> tuple[State, list[str]]:
        """The state that shows a saved view, and what has changed since it was saved."""
        models, news = self.workspace.matched(saved)
        return self.state(self.VIEW.restored(saved, self.workspace, models)), news

    def takes_faces(self, model: int) -> bool:
        return self.explorer(model)._examined.preprocessing.align == "face"

    def subject(self, named: dict | None) -> Subject | None:
        if not named:
            return None
        return self.uploads[named["photo"]] if "photo" in named else int(named["place"])

    def named(self, subject: Subject | None) -> dict | None:
        if subject is None:
            return None
        return {"photo": self.uploads.token(subject)} if isinstance(subject, Photo) else {"place": subject}

    def about(self, model: int) -> Reply:
        explorer = self.explorer(model)
        return {
            "collection": self.workspace.collection.name,
            "count": len(explorer.collection),
            "skipped": len(explorer.skipped),
            "models": self.workspace.names,
            "codes": explorer._names,
        }

    def cards(self, places: list[int], model: int, label: str | None = None) -> Reply:
        explorer = self.explorer(model)
        rows = [explorer._row_at(place) for place in places[:_MAX_CARDS]]
        table = explorer.collection.table
        label = label if label in table else default_target(explorer.collection) or "id"
        cards = zip(
            places,
            table["id"].iloc[rows],
            table[label].iloc[rows],
            explorer._examined.thumbnails(rows),
            strict=False,
        )
        return {
            "cards": [
                {
                    "place": place,
                    "name": name,
                    "label": "" if pd.isna(text) else str(text),
                    "image": file_source(jpeg),
                }
                for place, name, text, jpeg in cards
            ]
        }

    def photo_card(self, photo: Photo, model: int) -> Reply:
        sight: Any = self.explorer(model)._probe(photo)
        image = source_of(sight.thumbnail)
        return {"photo": self.uploads.token(photo), "name": photo.name, "label": "Your photo", "image": image}

    def search(self, text: str, model: int) -> Reply:
        explorer = self.explorer(model)
        table = explorer.collection.table
        columns = filter(None, ["id", default_target(explorer.collection)])
        hits = sum(
            table[name].astype("string").str.contains(text, case=False, regex=False, na=False).to_numpy(bool)
            for name in columns
        )
        return self.cards(explorer._places[hits > 0][:_MAX_MATCHES].tolist(), model)

    def skipped(self, model: int) -> Reply:
        return download("skipped.csv", csv_text(self.explorer(model).skipped).encode())
