"""The swap test: warp face B to the shape of face A, and ask each code which of the two it resembles."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from studio.data.aligned_set import AlignedSet, Squares
from studio.evaluation.context import Context, UnmeasurableError
from studio.faces.face import Face
from studio.faces.shape_model import KEEPABLE
from studio.faces.swap import swap_geometry
from studio.models.scores import Measure, Score
from studio.models.similarity import cosines

SWAPS = 2000


@dataclass(frozen=True)
class Swaps:
    shape_from: np.ndarray  # A, as positions in the collection
    look_from: np.ndarray  # B
    squares: Squares


def own_shape_swap_test(context: Context) -> Iterator[Score]:
    """B keeps its pose and expression, so only a code of the person's own shape can follow A."""
    return swap_test(context, own_shape=True)


def swap_test(context: Context, own_shape: bool = False) -> Iterator[Score]:
    need, made = "it shows a model new images, which a file of codes cannot encode", {}
    for encoder in context.face_models(context.models_that(lambda model: model.takes_images, need), "swap"):
        if (data := context.faces(encoder)).preprocessing not in made:
            made[data.preprocessing] = make_swaps(data, context.people, SWAPS, own_shape)
        if (swaps := made[data.preprocessing]) is None:
            raise UnmeasurableError("it needs photos of two or more people")
        swapped = encoder.encode_squares(swaps.squares)
        for code, values in context.tested.codes(encoder).items():
            source, share = follows(code, values, swapped[code], swaps)
            yield Score(
                encoder.name,
                code,
                Measure(f"{'own-shape ' * own_shape}swap follows {source}"),
                share,
                len(swaps.shape_from),
            )


def make_swaps(data: AlignedSet, people: np.ndarray, count: int, own_shape: bool) -> Swaps | None:
    """Seeded random pairs of different people, warped as `swap_geometry` warps and aligned again."""
    drawn = np.random.default_rng(0).integers(len(data), size=(4 * count, 2))
    a, b = drawn.T
    distinct = np.where((people[a] < 0) | (people[b] < 0), a != b, people[a] != people[b])
    pairs = np.array(list(dict.fromkeys(map(tuple, drawn[distinct])))[:count])
    if not len(pairs):
        return None
    results = []
    for pair in pairs:
        donor, face = map(Face, *data.squares(pair))
        results.append(data.preprocessing(swap_geometry(face, donor, keep=KEEPABLE if own_shape else ())))
    return Swaps(pairs[:, 0], pairs[:, 1], Squares.of(results))


def follows(name: str, codes: np.ndarray, swapped: np.ndarray, swaps: Swaps) -> tuple[str, float]:
    """What this code should follow, and how often a swap is nearer to that face than to the other."""
    to_shape, to_look = cosines(swapped, codes[swaps.shape_from]), cosines(swapped, codes[swaps.look_from])
    if name == "geometry":
        return "geometry", float(np.mean(to_shape > to_look))
    return "appearance", float(np.mean(to_look > to_shape))
