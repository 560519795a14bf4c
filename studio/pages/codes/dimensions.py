"""The directions in which a decoder's codes vary most, and the images along each of them."""

from collections.abc import Collection as Names
from collections.abc import Iterator
from itertools import chain, zip_longest
from typing import Any, NamedTuple

import numpy as np

from studio.data.collection import Collection
from studio.data.preprocess import preprocess
from studio.errors import StudioError
from studio.models.encoder import Codes, Encoder, cached_codes
from studio.progress import Progress

SAMPLE = 512  # images
_TAIL = 1  # The percentage of the images that lies beyond each end of a traversal.
_ROUNDING = 1e-10  # a share of the variance


class Dimension(NamedTuple):
    code: str
    number: int
    deviation: float
    low: float
    high: float

    @property
    def name(self) -> str:
        return f"{self.code} {self.number}"

    @property
    def facts(self) -> dict[str, Any]:
        return self._asdict()

    def moved(self, code: np.ndarray, steps: int) -> np.ndarray:
        moved = np.tile(code, (steps, 1))
        moved[:, self.number] = np.linspace(self.low, self.high, steps)
        return moved


class Component(NamedTuple):
    """A principal component of one code."""

    code: str
    number: int
    share: float  # of the code's variance
    low: float
    high: float
    axis: np.ndarray

    @property
    def name(self) -> str:
        return f"{self.code}, PC {self.number}\n{self.share:.0%}"

    @property
    def facts(self) -> dict[str, Any]:
        return {name: value for name, value in self._asdict().items() if name != "axis"}

    def moved(self, code: np.ndarray, steps: int) -> np.ndarray:
        shifts = np.linspace(self.low, self.high, steps) - code @ self.axis
        return (code + np.outer(shifts, self.axis)).astype(code.dtype)


def sampled_codes(
    model: Encoder, collection: Collection, progress: Progress, codes: Names[str] = ()
) -> Codes:
    """Of a seeded sample of the images. With no `codes` named, all."""
    some = collection.select(np.sort(np.random.default_rng(0).permutation(len(collection))[:SAMPLE]))
    data = preprocess(some, model.preprocessing_for(collection), progress, lenient=True)
    if not len(data):
        raise StudioError(f"No image of {collection.name} suits {model.name}. {model.for_other_images}")
    found = cached_codes(model, data, progress)
    return {code: values for code, values in found.items() if not codes or code in codes}


def most_active(sample: Codes, count: int) -> list[Dimension]:
    """By their variance. A dimension that never varies is left out."""
    found = []
    for code, values in sample.items():
        facts = np.vstack([values.std(axis=0, dtype=float), _ends(values)])
        found += [Dimension(code, number, *each) for number, each in enumerate(facts.T.tolist())]
    return sorted((each for each in found if each.deviation), key=lambda each: -each.deviation)[:count]


def share_of_variance(dimensions: list[Dimension], sample: Codes) -> float:
    whole = sum(values.var(axis=0, dtype=float).sum() for values in sample.values())
    return sum(each.deviation**2 for each in dimensions) / float(whole)


def principal_components(sample: Codes, count: int) -> list[Component]:
    """Grouped by code. The codes take turns, since the variances of two codes need not share a unit."""
    turns = zip_longest(*(_components(code, values, count) for code, values in sample.items()))
    return sorted([*filter(None, chain(*turns))][:count], key=lambda each: [*sample].index(each.code))


def _components(code: str, values: np.ndarray, count: int) -> Iterator[Component]:
    _, sizes, axes = np.linalg.svd(values - values.mean(axis=0, dtype=float), full_matrices=False)
    for number, (size, axis) in enumerate(zip(sizes[:count], axes, strict=False), start=1):
        if size**2 > _ROUNDING * (whole := sizes @ sizes):
            axis = axis * np.sign(axis[np.abs(axis).argmax()])  # The sign is otherwise the library's choice.
            low, high = _ends(values @ axis).tolist()
            yield Component(code, number, float(size**2 / whole), low, high, axis)


def _ends(values: np.ndarray) -> np.ndarray:
    return np.percentile(values, [_TAIL, 100 - _TAIL], axis=0)


def traversal(model: Encoder, start: Codes, along: Dimension | Component, steps: int) -> np.ndarray:
    """The decoded images from its low end to its high one, while all else stays as in `start`."""
    return model.decode(start | {along.code: along.moved(start[along.code], steps)})
