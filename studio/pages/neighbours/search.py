"""The rows of nearest images that follow from a neighbours view."""

from dataclasses import dataclass

import pandas as pd

from studio.explore.copies import copy_marks
from studio.explore.encoded import Nearest, Probe
from studio.explore.query import matching
from studio.pages.neighbours.view import NeighboursView
from studio.workspace.workspace import Workspace


@dataclass(frozen=True)
class Row:
    kind: str  # code, blend or reference
    title: str
    nearest: Nearest


class Search:
    """The view must be settled."""

    def __init__(self, workspace: Workspace, view: NeighboursView) -> None:
        assert view.probe is not None
        self.workspace, self.view, self.encoded = workspace, view, workspace.encoded(view.model)
        self.subject, self.probe = view.probe, workspace.probe(view.probe, view.model)
        self.among = matching(self.encoded.collection.table, view.among) if view.among else None

    @property
    def leaves_person_out(self) -> bool:
        """Whether `other_people` has an effect, for which the probe's person must be known."""
        return self.view.other_people and self.encoded.knows_person_of(self.probe)

    def copy_marks(self, row: Row) -> list[str]:
        return copy_marks(self.encoded, self.probe, row.nearest.rows)

    def by_code(self, code: str) -> Nearest:
        return self._nearest({code: self.probe}, {code: 1.0})

    def rows(self) -> list[Row]:
        view, (first, second) = self.view, self.view.blended
        other = self.probe if view.second is None else self.workspace.probe(view.second, view.model)
        weights = {first: 1 - view.blend, second: view.blend}
        title = " + ".join(f"{weight:.0%} {code}" for code, weight in weights.items())
        references = [name for name in self.encoded.code_names if name not in self.encoded.codes]
        return [
            *(Row("code", code, self.by_code(code)) for code in self.encoded.codes),
            Row("blend", title, self._nearest({first: self.probe, second: other}, weights)),
            *(Row("reference", name, self.by_code(name)) for name in references * view.references),
        ]

    def table(self) -> pd.DataFrame:
        """All the rows in one table: `code`, `id`, `path`, `similarity` and the labels."""
        table = pd.concat(
            self.encoded.table_with(
                row.nearest.rows, {"code": row.title, "similarity": row.nearest.similarities}
            )
            for row in self.rows()
        )
        return table[["code", *table.columns.drop("code")]].reset_index(drop=True)

    def _nearest(self, probes: dict[str, Probe], weights: dict[str, float]) -> Nearest:
        return self.encoded.search(probes, weights, self.view.k, self.view.other_people, self.among)
