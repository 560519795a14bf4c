"""The dimensions of a decoder's codes that vary most, and the images along each of them."""

from collections.abc import Collection as Names
from typing import NamedTuple

import numpy as np

from studio.data.collection import Collection
from studio.data.preprocess import preprocess
from studio.errors import StudioError
from studio.models.encoder import Codes, Encoder, cached_codes
from studio.progress import Progress

SAMPLE = 512  # images
_TAIL = 1  # The percentage of the images that lies beyond each end of a traversal.


class Dimension(NamedTuple):
    code: str
    number: int
    deviation: float
    low: float
    high: float

    @property
    def name(self) -> str:
        return f"{self.code} {self.number}"


def most_active(
    model: Encoder, collection: Collection, progress: Progress, count: int, codes: Names[str] = ()
) -> list[Dimension]:
    """By their variance over a seeded sample. A dimension that never varies is left out."""
    some = collection.select(np.sort(np.random.default_rng(0).permutation(len(collection))[:SAMPLE]))
    data = preprocess(some, model.preprocessing_for(collection), progress, lenient=True)
    if not len(data):
        raise StudioError(f"No image of {collection.name} suits {model.name}. {model.for_other_images}")
    found = []
    for code, values in cached_codes(model, data, progress).items():
        facts = np.vstack([values.std(axis=0, dtype=float), np.percentile(values, [_TAIL, 100 - _TAIL], 0)])
        found += [Dimension(code, number, *each) for number, each in enumerate(facts.T.tolist())]
    varied = (each for each in found if each.deviation and (not codes or each.code in codes))
    return sorted(varied, key=lambda each: -each.deviation)[:count]


def traversal(model: Encoder, start: Codes, dimension: Dimension, steps: int) -> np.ndarray:
    """The decoded images as this dimension goes from low to high, and all others stay as in `start`."""
    moved = np.tile(start[dimension.code], (steps, 1))
    moved[:, dimension.number] = np.linspace(dimension.low, dimension.high, steps)
    return model.decode(start | {dimension.code: moved})
