"""The neighbours widget."""

from dataclasses import replace
from typing import Any

import pandas as pd
import traitlets

from studio.data.opening import CollectionSource
from studio.errors import StudioError
from studio.explore.neighbours_view import MAX_K, PLAIN_SETTINGS, NeighboursView
from studio.explore.workspace import Workspace
from studio.web import bundle
from studio.web.neighbours_page import NeighboursPage
from studio.widgets.base import PageWidget, keep_beside_notebook, progress_bar
from studio.widgets.subjects import subject_of, value_of
from studio.widgets.traits import Amount, Anything, among


class Neighbours(PageWidget):
    """A probe, and its nearest images by each code. `model` is as for `Explorer`, an explorer, or a list.

    `probe` and `second` are ids of the collection, or photos. The last row blends the two codes `blended`,
    with the share `blend` of the second, which comes from `second` if that is set.
    """

    _esm = bundle.script("neighbours", "notebook")

    model_name = traitlets.Unicode()
    probe = Anything()
    second = Anything()
    blended = Anything()
    blend = Amount(0.5, min=0, max=1)
    k = traitlets.Int(8, min=1, max=MAX_K)
    other_people = traitlets.Bool()
    references = traitlets.Bool()
    label = traitlets.Unicode()

    def __init__(
        self, model: Any = None, collection: CollectionSource = None, *, device: Any = None, **traits: Any
    ) -> None:
        workspace = Workspace(model, collection, device)
        with progress_bar() as progress:
            workspace.explorer(0, progress)
        page = NeighboursPage(workspace, keep_beside_notebook)
        self._begin(page, page.view({}), traits)

    @property
    def result(self) -> pd.DataFrame:
        """The rows that are shown: `code`, `id`, `path`, `similarity` and the labels."""
        tables = []
        for row in self._view.rows():
            table = self._view.explorer._rows_with(
                row.found.rows, {"code": row.title, "similarity": row.found.similarities}
            )
            tables.append(table[["code", *table.columns.drop("code")]])
        return pd.concat(tables, ignore_index=True)

    def _values(self, view: NeighboursView) -> dict[str, Any]:
        subjects = {name: value_of(getattr(view, name), view.workspace) for name in ("probe", "second")}
        return {
            "model_name": view.workspace.names[view.model],
            **subjects,
            **{n: getattr(view, n) for n in PLAIN_SETTINGS},
        }

    def _with(self, name: str, value: Any) -> NeighboursView:
        view: NeighboursView = self._view
        if name == "model_name":
            name, value = "model", view.workspace.names.index(among(name, value, view.workspace.names)[0])
            with progress_bar() as progress:
                view.workspace.explorer(value, progress)
        elif name in ("probe", "second"):
            if value is None:  # as from a linked map in which nothing was clicked yet
                return view if name == "probe" else replace(view, second=None)
            view.probed(value := subject_of(value, view.workspace, view.model))
        elif name == "blended" and len(set(value := among(name, value, view.explorer._names))) != 2:
            raise StudioError("blended takes two different codes, such as ('appearance', 'geometry').")
        elif name == "label":
            (value,) = among(name, value, view.workspace.collection.table)
        elif name == "other_people" and value:
            view.explorer.neighbours(0, other_people=True)  # refuses, if nobody is named
        return replace(view, **{name: value}).settled()
