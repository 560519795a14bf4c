"""The neighbours widget."""

from typing import Any

import pandas as pd
import traitlets

from studio.pages.controls import among
from studio.pages.neighbours.controller import NeighboursController
from studio.pages.neighbours.search import Search
from studio.pages.neighbours.view import MAX_K, SETTINGS, SUBJECTS, NeighboursView
from studio.widgets.base import Amount, Anything, PageWidget, script_of, subject_value


class Neighbours(PageWidget):
    """A probe, and its nearest images by each code. `model` is as for `Explorer`, an explorer, or a list.

    `probe` and `second` are ids of the collection, or photos. The last row blends the two codes `blended`,
    with the share `blend` of the second, which comes from `second` if that is set.
    `among` is a query on the labels, such as "smiling, age > 30", which the neighbours must meet.
    """

    _page, _esm = "neighbours", script_of("neighbours")
    _controller: NeighboursController

    model_name = traitlets.Unicode()
    probe = Anything()
    second = Anything()
    blended = Anything()
    blend = Amount(0.5, min=0, max=1)
    k = traitlets.Int(8, min=1, max=MAX_K)
    other_people = traitlets.Bool()
    references = traitlets.Bool()
    label = traitlets.Unicode()
    among = traitlets.Unicode()

    @property
    def result(self) -> pd.DataFrame:
        """The rows that are shown: `code`, `id`, `path`, `similarity` and the labels."""
        return Search(self._controller.workspace, self._view).table()

    def copies_across_splits(self) -> pd.DataFrame:
        """Held-out images with a copy elsewhere: `id`, `split`, `copy_id`, `copy_split`, `kind`."""
        with self._waiting():
            return self._controller.copies_table(self._view.model)

    def _values(self, view: NeighboursView) -> dict[str, Any]:
        workspace = self._controller.workspace
        return {
            "model_name": workspace.names[view.model],
            **{name: subject_value(getattr(view, name), workspace) for name in SUBJECTS},
            **{name: getattr(view, name) for name in SETTINGS},
        }

    def _with_trait(self, view: NeighboursView, name: str, value: Any) -> NeighboursView:
        controller, names = self._controller, self._controller.workspace.names
        if name == "model_name":
            return controller.set(view, "model", names.index(among(name, value, names)[0]))
        if name == "probe":  # A linked map in which nothing was clicked yet gives None.
            return (
                view
                if value is None
                else controller.set_probe(view, controller.subject_named(value, view.model))
            )
        if name == "second":
            return controller.set_second(
                view, None if value is None else controller.subject_named(value, view.model)
            )
        return controller.set_pair(view, value) if name == "blended" else controller.set(view, name, value)
