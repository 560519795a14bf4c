"""What do a code's nearest neighbours share with the probe: its shape, or its colour?"""

from collections.abc import Iterator

import cv2
import numpy as np

from studio.evaluation.context import Context, UnmeasurableError
from studio.faces.shape import phi
from studio.models.scores import Measure, Score
from studio.models.similarity import best, similarity_rows, unit

NEIGHBOURS, MAX_PROBES = 5, 1000
_SHAPE = Measure("neighbour shape distance", format=".4f", is_distance=True)
_COLOUR = Measure("neighbour colour distance", format=".1f", is_distance=True)


def neighbour_test(context: Context) -> Iterator[Score]:
    """The mean phi and the mean colour difference (Delta E 1976) from a probe to its neighbours."""
    data = context.faces(max(context.face_models(context.encoders), key=lambda model: model.takes_images))
    people = context.people
    if len(data) - np.bincount(people[people >= 0], minlength=1).max(initial=1) < NEIGHBOURS:
        raise UnmeasurableError("it needs more photos of different people")
    probes, shapes = np.random.default_rng(0).permutation(len(data))[:MAX_PROBES], data.landmarks()
    colours = np.stack([face_colour(square) for batch in data.batches() for square in batch.images])
    for encoder in context.encoders:
        for code, values in context.tested.codes(encoder).items():
            found = nearest_strangers(values, people, probes, NEIGHBOURS)
            shape = [
                phi(shapes[probe], shapes[other])
                for probe, row in zip(probes, found, strict=True)
                for other in row
            ]
            colour = np.linalg.norm(colours[found] - colours[probes, None], axis=2)
            yield Score(encoder.name, code, _SHAPE, float(np.mean(shape)), len(probes))
            yield Score(encoder.name, code, _COLOUR, float(colour.mean()), len(probes))


def nearest_strangers(codes: np.ndarray, people: np.ndarray, probes: np.ndarray, count: int) -> np.ndarray:
    """For each probe, the `count` nearest images of other people, nearest first."""
    codes = unit(codes)
    # An image of nobody known is a person of its own.
    people = np.where(people < 0, -1 - np.arange(len(people)), people)
    rows = zip(people[probes], similarity_rows(codes[probes], codes), strict=True)
    return np.array([best(np.where(people == person, -np.inf, row), count) for person, row in rows])


def face_colour(square: np.ndarray) -> np.ndarray:
    """The mean CIELAB colour of the middle half of an aligned face."""
    quarter = len(square) // 4
    middle = square[quarter:-quarter, quarter:-quarter].astype(np.float32) / 255
    return cv2.cvtColor(middle, cv2.COLOR_RGB2Lab).mean(axis=(0, 1))
