"""DAG's Figure 6: each probe's neighbours by geometry and by appearance."""

from studio.errors import StudioError
from studio.figures.context import FigureContext
from studio.pages.neighbours.figure import by_id, cells
from studio.pages.neighbours.search import Search
from studio.pages.neighbours.view import NeighboursView
from studio.printing.captions import training_note
from studio.printing.figure import PrintFigure
from studio.printing.picture_grid import INPUT, Cell, picture_grid


def neighbours(context: FigureContext) -> PrintFigure:
    workspace, options, model = context.workspace, context.options, context.models[0]
    encoded = workspace.encoded(model, context.progress)
    paper = (
        ("geometry", "appearance")
        if encoded.default_pair == ("appearance", "geometry")
        else encoded.default_pair
    )
    codes = [encoded.code_named(code) for code in options["codes"] or paper]
    probes = context.named_images(encoded.aligned.preprocessing.finds_faces)
    probes = probes or context.shuffled(encoded.indices)[: options["count"]].tolist()
    other_people = options["other_people"] and encoded.people is not None
    searches = [
        Search(workspace, NeighboursView(p, model, k=options["k"], other_people=other_people)) for p in probes
    ]
    found = [[search.by_code(code) for code in codes] for search in searches]
    if not (k := max(len(nearest.rows) for row in found for nearest in row)):
        remedy = (
            "set other_people=false" if other_people and len(encoded.collection) > 1 else "give more images"
        )
        raise StudioError(f"{context.collection.name} has no neighbours to show: {remedy}.")
    rows, numbers = [], []
    for probe, blocks in zip(probes, found, strict=True):
        given = Cell(workspace.thumbnail(probe, model), frame=INPUT)
        rows.append([cell for block in blocks for cell in (given, *cells(encoded, block, k))])
        by_code = {code: by_id(encoded, block) for code, block in zip(codes, blocks, strict=True)}
        numbers.append({"probe": workspace.name_of(probe), "neighbours": by_code})
    starts = range(0, len(codes) * (k + 1), k + 1)
    headings = [(start, start + k, f"Nearest by {code}") for start, code in zip(starts, codes, strict=True)]
    others = " among other people" * all(search.leaves_person_out for search in searches)
    return picture_grid(context.width, rows, headings, gaps={start + k for start in starts}).with_caption(
        f"For each probe (framed), its {k} nearest of {len(encoded.collection):,} images of "
        f"{context.collection.name}{others}, by the cosine in each code of {encoded.encoder.name}. "
        f"{training_note([encoded])}",
        probes=numbers,
    )
