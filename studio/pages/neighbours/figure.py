"""The neighbours page in print."""

from studio.explore.encoded import EncodedCollection, Nearest, similarity_texts
from studio.pages.neighbours.controller import NeighboursController
from studio.pages.neighbours.search import Search
from studio.pages.neighbours.view import NeighboursView
from studio.printing.captions import counted, training_note
from studio.printing.figure import PrintFigure, inches
from studio.printing.picture_grid import INPUT, SECOND_INPUT, Cell, picture_grid


def draw(controller: NeighboursController, view: NeighboursView, width: str | float | None) -> PrintFigure:
    workspace, search = controller.workspace, Search(controller.workspace, view)
    encoded, found = search.encoded, search.rows()
    k = max(1, *(len(row.nearest.rows) for row in found))
    probe, second = Cell(workspace.thumbnail(search.subject, view.model), frame=INPUT), []
    if view.second is not None:
        second.append(Cell(workspace.thumbnail(view.second, view.model), view.blended[1], SECOND_INPUT))
    rows = [
        [probe, *(cell if row.kind == "blend" else None for cell in second), *cells(encoded, row.nearest, k)]
        for row in found
    ]
    headings = [(0, len(second), "Probe"), (len(second) + 1, len(second) + k, "Nearest, with the cosine")]
    labels = [row.title.replace(" + ", " +\n") for row in found]
    return picture_grid(inches(width or "double"), rows, headings, labels, gaps={len(second)}).with_caption(
        f"The nearest of {counted(len(encoded.collection), 'image')} of {workspace.collection.name} to "
        f"{workspace.name_of(search.subject)}{' among other people' if search.leaves_person_out else ''}"
        f"{f', of those that match {view.among!r}' * bool(view.among)}, by "
        f"{encoded.encoder.name}. {training_note([encoded])}",
        neighbours={row.title: by_id(encoded, row.nearest) for row in found},
    )


def cells(encoded: EncodedCollection, nearest: Nearest, count: int) -> list[Cell | None]:
    """Each neighbour above its cosine, and then blanks up to `count`."""
    found = map(Cell, encoded.thumbnails(nearest.rows), similarity_texts(nearest.similarities))
    return [*found, *[None] * (count - len(nearest.rows))]


def by_id(encoded: EncodedCollection, nearest: Nearest) -> dict[str, float]:
    ids = encoded.collection.table["id"].iloc[nearest.rows]
    return dict(zip(ids, nearest.similarities.tolist(), strict=True))
