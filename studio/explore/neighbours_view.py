"""What the neighbours page shows: a probe, and a row of its nearest images for each code."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from studio.data.collection import default_target
from studio.errors import StudioError
from studio.explore.explorer import Explorer, Found
from studio.explore.photo import Photo
from studio.explore.saved_view import SavedView
from studio.explore.workspace import Workspace

MAX_K = 50
Subject = int | Photo  # a member's place, or a new photo


@dataclass(frozen=True)
class NeighbourRow:
    kind: str  # code, blend or reference
    weights: dict[str, float]
    found: Found

    @property
    def title(self) -> str:
        if self.kind != "blend":
            return next(iter(self.weights))
        return " + ".join(f"{weight:.0%} {code}" for code, weight in self.weights.items())


def similarity_texts(similarities: np.ndarray, decimals: int = 2) -> list[str]:
    """With more decimals where all are close to 1, as those of raw landmarks are."""
    decimals += 2 * (similarities.min(initial=1) > 0.99)
    return [f"{value:.{decimals}f}" for value in similarities]


@dataclass(frozen=True)
class NeighboursView:
    workspace: Workspace
    probe: Subject
    model: int = 0
    second: Subject | None = None  # gives the second of the blended codes
    blended: tuple[str, ...] = ()
    blend: float = 0.5  # the share of the second code
    k: int = 8
    other_people: bool = False
    references: bool = False
    label: str | None = None  # the column to show; by default the person

    @property
    def explorer(self) -> Explorer:
        return self.workspace.explorer(self.model)

    @property
    def knows_person(self) -> bool:
        """Whether `other_people` has anyone to leave out."""
        people, probe = self.explorer._people, self.probed(self.probe)
        return people is not None and isinstance(probe, int) and bool(people[probe] >= 0)

    def settled(self) -> "NeighboursView":
        """With a default for each setting that this model or collection cannot follow."""
        explorer, table = self.explorer, self.workspace.collection.table
        fits = len(set(self.blended)) == 2 and set(self.blended) <= set(explorer._names)
        return replace(
            self,
            blended=tuple(self.blended) if fits else explorer._pair,
            blend=float(np.clip(self.blend, 0, 1)),
            k=int(np.clip(self.k, 1, MAX_K)),
            other_people=bool(self.other_people) and explorer._people is not None,
            label=self.label if self.label in table else default_target(self.workspace.collection) or "id",
        )

    def rows(self) -> list[NeighbourRow]:
        explorer, (first, second) = self.explorer, self.blended
        own = self.probed(self.probe)
        other = own if self.second is None else self.probed(self.second)
        queries: list[tuple[str, dict[str, Any], dict[str, float]]] = [
            *(("code", {code: own}, {code: 1.0}) for code in explorer.codes),
            ("blend", {first: own, second: other}, {first: 1 - self.blend, second: self.blend}),
        ]
        if self.references:
            plain = [name for name in explorer._names if name not in explorer.codes]
            queries += [("reference", {name: own}, {name: 1.0}) for name in plain]
        return [
            NeighbourRow(kind, weights, explorer._search(probes, weights, self.k, self.other_people))
            for kind, probes, weights in queries
        ]

    def probed(self, subject: Subject) -> Any:
        return self.explorer._probe(subject if isinstance(subject, Photo) else self.explorer._row_at(subject))

    def name_of(self, subject: Subject) -> str:
        return subject.name if isinstance(subject, Photo) else self.workspace.ids[subject]

    def picture_of(self, subject: Subject) -> np.ndarray:
        probe = self.probed(subject)
        return self.explorer._pictures([probe])[0] if isinstance(probe, int) else probe.thumbnail

    def saved(self) -> SavedView:
        photos = [each for each in (self.probe, self.second) if isinstance(each, Photo)]

        def stored(subject: Subject) -> dict[str, Any]:
            return (
                {"photo": photos.index(subject)}
                if isinstance(subject, Photo)
                else {"id": self.name_of(subject)}
            )

        settings = {name: getattr(self, name) for name in PLAIN_SETTINGS}
        settings |= {
            "probe": stored(self.probe),
            "second": None if self.second is None else stored(self.second),
        }
        return SavedView(
            "neighbours", settings, self.workspace.sources([self.model]), self.workspace.source, tuple(photos)
        )

    @classmethod
    def restored(cls, saved: SavedView, workspace: Workspace, models: list[int]) -> "NeighboursView":
        def subject(stored: dict[str, Any]) -> Subject:
            if "photo" in stored:
                return saved.photos[stored["photo"]]
            if not len(places := workspace.places([stored["id"]])):
                raise StudioError(
                    f"{saved.name} shows {stored['id']}, which {workspace.collection.name} lacks: "
                    "open it with `studio launch FILE.view`, or name its collection with --data."
                )
            return int(places[0])

        with saved.trusted() as settings:
            plain = {name: kind(settings[name]) for name, kind in PLAIN_SETTINGS.items()}
            second = settings["second"] and subject(settings["second"])
            return cls(workspace, subject(settings["probe"]), models[0], second, **plain)


PLAIN_SETTINGS: dict[str, Any] = {
    "blended": tuple,
    "blend": float,
    "k": int,
    "other_people": bool,
    "references": bool,
    "label": str,
}
