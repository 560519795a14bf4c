"""How far each code moves when one thing about a face changes, in typical distances between two people."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from studio.data.aligned_set import Squares
from studio.data.preprocess import original, preprocess
from studio.evaluation.context import Context, UnmeasurableError
from studio.evaluation.face_changes import AMOUNTS, CHANGES, changed_faces, working_copy
from studio.faces.face import Face
from studio.models.encoder import Encoder
from studio.models.scores import Measure, Score
from studio.models.similarity import unit

MAX_FACES, RESAMPLES = 64, 1000
_FEWEST = 4
MOVES = [Measure("sensitivity", change, format=".2f") for change in CHANGES]
INDEX = Measure("shape-against-appearance index", format="+.2f")


def sensitivity(context: Context) -> Iterator[Score]:
    need = "it shows a model new images, which a file of codes cannot encode"
    encoders = context.models_that(lambda model: model.takes_images, need)
    faces, people = _faces(context)
    strangers, rng = people[:, None] != people, np.random.default_rng(0)
    inputs = {each.name: each.preprocessing_for(context.collection) for each in encoders}
    codes: dict[tuple[str, str], list[np.ndarray]] = {}
    for number, face in enumerate(faces):
        context.progress("Changing faces", number, len(faces))
        shown = [face, *changed_faces(face, faces[rng.choice(np.flatnonzero(strangers[number]))])]
        squares = {
            align: Squares.of([align(each, context.collection.origin.framing) for each in shown])
            for align in set(inputs.values())
        }
        names = [face.name] + [f"a changed copy of {face.name}"] * len(shown)
        for encoder in encoders:
            for code, values in encoder.encode_squares(squares[inputs[encoder.name]], names).items():
                codes.setdefault((encoder.name, code), []).append(values)
    context.progress("Changing faces", len(faces), len(faces))
    for (model, code), each in codes.items():
        curves, index = _estimates(np.array(each, float), strangers)
        for measure, curve in zip(MOVES, curves.transpose(1, 0, 2), strict=True):
            yield Score(model, code, measure, curve[0, -1], len(faces), curve[1:, -1].std(ddof=1))
        yield Score(model, code, INDEX, index[0], len(faces), index[1:].std(ddof=1))
        detail = {change: _with_interval(curves[:, at]) for at, change in enumerate(CHANGES)}
        context.details.setdefault("sensitivity", []).append(
            {"model": model, "code": code, "amounts": list(AMOUNTS), **detail, "index": _with_interval(index)}
        )


def _estimates(codes: np.ndarray, strangers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The curves, `(changes, amounts)`, and the index: first for all faces, then for each resample of them.

    `codes` is `(faces, images, dimensions)`, and each face's first image is the unchanged one.
    """
    codes, count = unit(codes), len(codes)
    moves = np.linalg.norm(codes[:, 1:] - codes[:, :1], axis=2)
    apart = np.array([np.linalg.norm(codes[:, 0] - own, axis=1) for own in codes[:, 0]])
    draws = np.random.default_rng(0).multinomial(count, np.full(count, 1 / count), RESAMPLES)
    weights = np.vstack([np.ones(count), draws])
    moved, typical = weights @ moves, weights @ ((apart * strangers).sum(axis=1) / strangers.sum(axis=1))
    shape, appearance = moved[:, len(AMOUNTS) - 1], moved[:, -1]
    with np.errstate(invalid="ignore", divide="ignore"):  # A code that never moves has no score.
        curves = moved[:, :-1] / np.where(typical > 0, typical, np.nan)[:, None]
        return curves.reshape(-1, len(CHANGES), len(AMOUNTS)), (shape - appearance) / (shape + appearance)


def _with_interval(estimates: np.ndarray) -> dict[str, Any]:
    parts = estimates[0], *np.percentile(estimates[1:], [2.5, 97.5], axis=0)
    known = (np.where(np.isnan(part), np.array(None), part).tolist() for part in parts)  # JSON has no NaN.
    return dict(zip(("value", "low", "high"), known, strict=True))


def _faces(context: Context) -> tuple[list[Face], np.ndarray]:
    """A seeded sample in which nobody comes twice before all have come once, and who each face is."""
    tested = context.tested.collection
    if not (wanted := Encoder().preprocessing_for(tested)).finds_faces:
        raise UnmeasurableError("it needs faces with landmarks, which resized images lack")
    people = np.where(context.people < 0, -1 - np.arange(len(tested)), context.people)
    order = np.random.default_rng(0).permutation(len(tested))
    turns = tested.table.iloc[order].groupby(people[order]).cumcount().to_numpy()
    order = order[np.argsort(turns, kind="stable")][: 2 * MAX_FACES]
    data = preprocess(tested.select(order), wanted, context.progress, lenient=True)
    people = people[order][tested.table["id"].iloc[order].isin(data.collection.table["id"])][:MAX_FACES]
    if len(set(people)) < _FEWEST:
        raise UnmeasurableError(f"it needs the faces of {_FEWEST} or more people")
    faces = (original(data, row) for row in range(len(people)))
    return [working_copy(face) for face in faces if isinstance(face, Face)], people
