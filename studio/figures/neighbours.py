"""DAG's Figure 6, and the neighbours page."""

from studio.errors import StudioError
from studio.explore.explorer import Explorer, Found
from studio.explore.neighbours_view import NeighboursView, similarity_texts
from studio.figures.brief import Brief
from studio.figures.picture_grid import GIVEN, OTHER, Cell, picture_grid
from studio.figures.printed import Printed, counted
from studio.figures.scoring import training_note


def neighbours(brief: Brief) -> Printed:
    explorer, k = brief.workspace.explorer(brief.models[0], brief.progress), brief.options["k"]
    paper = ["geometry", "appearance"] if explorer._pair == ("appearance", "geometry") else explorer._pair
    codes = [explorer._named(code) for code in brief.options["codes"] or paper]
    faces = explorer._examined.preprocessing.align == "face"
    probes = brief.named(faces) or brief.shuffled(explorer._places)[: brief.options["count"]].tolist()
    strangers = brief.options["other_people"] and explorer._people is not None
    found, views = [], [NeighboursView(brief.workspace, probe, brief.models[0]) for probe in probes]
    for view in views:
        probe = view.probed(view.probe)
        found.append([explorer._search({code: probe}, {code: 1}, k, strangers) for code in codes])
    if not (k := max(len(each.rows) for row in found for each in row)):
        remedy = (
            "set other_people=false" if strangers and len(explorer.collection) > 1 else "give more images"
        )
        raise StudioError(f"{brief.collection.name} has no neighbours to show: {remedy}.")
    others = " among other people" * (strangers and all(view.knows_person for view in views))
    rows, numbers = [], []
    for view, blocks in zip(views, found, strict=True):
        given = Cell(view.picture_of(view.probe), frame=GIVEN)
        rows.append([cell for block in blocks for cell in (given, *_cells(explorer, block, k))])
        by_code = {code: _numbers(explorer, block) for code, block in zip(codes, blocks, strict=True)}
        numbers.append({"probe": view.name_of(view.probe), "neighbours": by_code})
    starts = range(0, len(codes) * (k + 1), k + 1)
    headings = [(start, start + k, f"Nearest by {code}") for start, code in zip(starts, codes, strict=True)]
    return picture_grid(brief.width, rows, headings, gaps={start + k for start in starts}).described(
        f"For each probe (framed), its {k} nearest of {len(explorer.collection):,} images of "
        f"{brief.collection.name}{others}, by the cosine in each code of {explorer._encoder.name}. "
        f"{training_note([explorer])}",
        probes=numbers,
    )


def neighbours_page(view: NeighboursView, width: float) -> Printed:
    view = view.settled()
    explorer, found = view.explorer, view.rows()
    k, probe = max(1, *(len(row.found.rows) for row in found)), Cell(view.picture_of(view.probe), frame=GIVEN)
    second = [] if view.second is None else [Cell(view.picture_of(view.second), view.blended[1], OTHER)]
    rows = [
        [probe, *(cell if row.kind == "blend" else None for cell in second), *_cells(explorer, row.found, k)]
        for row in found
    ]
    headings = [(0, len(second), "Probe"), (len(second) + 1, len(second) + k, "Nearest, with the cosine")]
    labels = [row.title.replace(" + ", " +\n") for row in found]
    return picture_grid(width, rows, headings, labels, gaps={len(second)}).described(
        f"The nearest of {counted(len(explorer.collection), 'image')} of {view.workspace.collection.name} to "
        f"{view.name_of(view.probe)}{' among other people' * (view.other_people and view.knows_person)}, by "
        f"{explorer._encoder.name}. {training_note([explorer])}",
        neighbours={row.title: _numbers(explorer, row.found) for row in found},
    )


def _cells(explorer: Explorer, found: Found, count: int) -> list[Cell | None]:
    cells = map(Cell, explorer._pictures(found.rows), similarity_texts(found.similarities))
    return [*cells, *[None] * (count - len(found.rows))]


def _numbers(explorer: Explorer, found: Found) -> dict[str, float]:
    return dict(
        zip(explorer.collection.table["id"].iloc[found.rows], found.similarities.tolist(), strict=True)
    )
