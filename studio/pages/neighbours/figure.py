"""The neighbours page in print."""

from collections.abc import Sequence
from itertools import zip_longest
from math import ceil

from studio.explore.encoded import EncodedCollection, Nearest, similarity_texts
from studio.pages.neighbours.controller import NeighboursController
from studio.pages.neighbours.search import Search
from studio.pages.neighbours.view import NeighboursView
from studio.printing.captions import counted, training_note
from studio.printing.figure import PrintFigure, inches
from studio.printing.picture_grid import INPUT, SECOND_INPUT, Cell, captioned_columns, picture_grid


def draw(controller: NeighboursController, view: NeighboursView, width: str | float | None) -> PrintFigure:
    workspace, search, width = (
        controller.workspace,
        Search(controller.workspace, view),
        inches(width or "double"),
    )
    encoded, found = search.encoded, search.rows()
    most = max(len(row.nearest.rows) for row in found)
    probe, second = Cell(workspace.thumbnail(search.subject, view.model), frame=INPUT), []
    if view.second is not None:
        second.append(Cell(workspace.thumbnail(view.second, view.model), view.blended[1], SECOND_INPUT))
    titles = [row.title.replace(" + ", " +\n") for row in found]
    # Neighbours go on to further lines before they get too small for their cosines.
    lines = ceil(max(most, 1) / max(1, captioned_columns(width, titles) - 1 - len(second)))
    k, marks = ceil((most or view.k) / lines), list(map(search.copy_marks, found))
    rows: list[list[Cell | None]] = []
    for row, copies in zip(found, marks, strict=True):
        nearest = cells(encoded, row.nearest, lines * k, copies)
        given = [probe, *(cell if row.kind == "blend" else None for cell in second)]
        rows += [
            [*(None if at else cell for cell in given), *nearest[at : at + k]]
            for at in range(0, lines * k, k)
        ]
    heading = "Nearest, with the cosine" if most else "No image matches"
    headings = [(0, len(second), "Probe"), (len(second) + 1, len(second) + k, heading)]
    labels = [text for title in titles for text in (title, *[""] * (lines - 1))]
    between = range(lines - 1, len(rows), lines) if lines > 1 else ()
    other = (
        ""
        if view.second is None
        else f" The blend takes its {view.blended[1]} from {workspace.name_of(view.second)}."
    )
    return picture_grid(width, rows, headings, labels, {len(second)}, between).with_caption(
        f"The nearest of {counted(len(encoded.collection), 'image')} of {workspace.collection.name} to "
        f"{workspace.name_of(search.subject)}{' among other people' if search.leaves_person_out else ''}"
        f"{f', of those that match {view.among!r}' * bool(view.among)}, by {encoded.encoder.name}.{other}"
        + " A copy is the probe's own picture, or nearly so." * any(map(any, marks))
        + f" {training_note([encoded])}",
        neighbours={row.title: by_id(encoded, row.nearest) for row in found},
    )


def cells(
    encoded: EncodedCollection, nearest: Nearest, count: int, copies: Sequence[str] = ()
) -> list[Cell | None]:
    """Each neighbour above its cosine, and then blanks up to `count`."""
    texts = zip_longest(similarity_texts(nearest.similarities), copies)
    found = map(
        Cell, encoded.thumbnails(nearest.rows), (text + "\ncopy" * bool(copy) for text, copy in texts)
    )
    return [*found, *[None] * (count - len(nearest.rows))]


def by_id(encoded: EncodedCollection, nearest: Nearest) -> dict[str, float]:
    ids = encoded.collection.table["id"].iloc[nearest.rows]
    return dict(zip(ids, nearest.similarities.tolist(), strict=True))
