"""Each measure, from the images under test to its rows of scores. One that the data cannot give says why."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from studio.data.collection import binary_columns
from studio.data.prepared import Prepared
from studio.errors import StudioError
from studio.evaluation import attributes, verification
from studio.evaluation.bench import Bench
from studio.evaluation.encoders import Encoder, LiveEncoder, flf_model, own_model
from studio.evaluation.identification import rank_one
from studio.evaluation.neighbour_test import NeighbourTest
from studio.evaluation.scores import Score
from studio.evaluation.swap_test import follows, make_swaps
from studio.evaluation.verification import Pairs
from studio.models.model import Codes
from studio.models.similarity import unit

ENSEMBLE = "ensemble"
SWAPS = 2000
_FARS = (0.01, 0.001)


class UnmeasurableError(StudioError):
    """The data or the models cannot give this measure."""


@dataclass
class Measures:
    bench: Bench
    people: np.ndarray
    pairs: Pairs | None
    distractors: Bench | None
    open_training: Callable[[], Bench]
    flip: bool
    ensemble: bool
    epochs: int
    curves: list[dict[str, Any]] = field(default_factory=list)

    def verification(self) -> Iterator[Score]:
        pairs = self.pairs or verification.draw_pairs(self.people)
        if pairs is None:
            raise UnmeasurableError("it needs --pairs, or several photos each of two or more people")
        for model, codes in self._recognition_codes(self.bench).items():
            for code, values in codes.items():
                scores = verification.pair_scores(values, pairs)
                folds = verification.fold_accuracies(scores, pairs)
                yield Score(model, code, "verification accuracy", folds.mean(), len(pairs), folds.std(ddof=1))
                for far in _FARS:
                    if (~pairs.same).sum() * far >= 1:  # with fewer, that rate cannot be observed
                        rate = verification.tar_at_far(scores, pairs.same, far)
                        yield Score(model, code, f"TAR at FAR {100 * far:g}%", rate, len(pairs))
                fars, tars = verification.roc_corners(scores, pairs.same)
                self.curves.append({"model": model, "code": code, "far": fars.tolist(), "tar": tars.tolist()})

    def identification(self) -> Iterator[Score]:
        sizes = np.bincount(self.people[self.people >= 0])
        if sizes.max(initial=0) < 2 or (np.count_nonzero(sizes) < 2 and not self.distractors):
            raise UnmeasurableError("it needs several photos of a person, and photos of others")
        crowds = self._recognition_codes(self.distractors) if self.distractors else {}
        for model, codes in self._recognition_codes(self.bench).items():
            for code, values in codes.items():
                hits, trials = rank_one(values, self.people, crowds.get(model, {}).get(code))
                yield Score(model, code, "rank-1", hits / trials, trials)

    def swap(self) -> Iterator[Score]:
        encoders = [encoder for encoder in self.bench.encoders if isinstance(encoder, LiveEncoder)]
        if not encoders:
            raise UnmeasurableError("it shows a model new images, which a file of codes cannot encode")
        made = {}
        for encoder in encoders:
            data = self._faces(encoder)
            if data.preprocessing not in made:
                made[data.preprocessing] = make_swaps(data, self.people, SWAPS)
            if (swaps := made[data.preprocessing]) is None:
                raise UnmeasurableError("it needs photos of two or more people")
            swapped = encoder.of_squares(swaps.images, swaps.landmarks)
            for code, values in self.bench.codes(encoder).items():
                source, share = follows(code, values, swapped[code], swaps)
                yield Score(encoder.name, code, f"swap follows {source}", share, len(swaps.images))

    def neighbours(self) -> Iterator[Score]:
        live = [encoder for encoder in self.bench.encoders if isinstance(encoder, LiveEncoder)]
        test = NeighbourTest.on(self._faces((live or self.bench.encoders)[0]), self.people)
        if test is None:
            raise UnmeasurableError("it needs more photos of different people")
        for encoder in self.bench.encoders:
            for code, values in self.bench.codes(encoder).items():
                for kind, distances in zip(("shape", "colour"), test.distances(values), strict=True):
                    yield Score(
                        encoder.name, code, f"neighbour {kind} distance", distances.mean(), len(distances)
                    )

    def attributes_frozen(self) -> Iterator[Score]:
        training, names = self._attribute_data
        labels = _labels(training, names)
        for encoder in self.bench.encoders:
            known, tested = (_with_both(bench.codes(encoder)) for bench in (training, self.bench))
            for code in known:
                predicted = attributes.frozen(known[code], labels, tested[code], self.bench.progress)
                yield from self._attribute_scores(encoder.name, code, "frozen", predicted)

    def attributes_tuned(self) -> Iterator[Score]:
        ours = [(e, model) for e in self.bench.encoders if (model := own_model(e)) and not flf_model(e)]
        if not ours:
            raise UnmeasurableError("only the studio's own DAG models can be fine-tuned")
        training, names = self._attribute_data
        for encoder, model in ours:
            known, tested = training.images(encoder), self.bench.images(encoder)
            labels = _labels(training, names)
            predicted = attributes.fine_tuned(model, known, labels, tested, self.epochs, self.bench.progress)
            yield from self._attribute_scores(encoder.name, attributes.BOTH, "fine-tuned", predicted)

    def _recognition_codes(self, bench: Bench) -> dict[str, Codes]:
        by_model = {encoder.name: bench.codes(encoder, self.flip) for encoder in bench.encoders}
        if self.ensemble:
            members = list(by_model.values())
            shared = [code for code in members[0] if all(code in member for member in members)]
            if not shared:
                raise StudioError(
                    "These models have no code in common: an ensemble needs one, such as identity."
                )
            by_model[ENSEMBLE] = {code: np.hstack([unit(m[code]) for m in members]) for code in shared}
        return by_model

    def _faces(self, encoder: Encoder) -> Prepared:
        data = self.bench.images(encoder)
        if data.preprocessing.align != "face":
            raise UnmeasurableError("it needs landmarks, which resized images lack")
        return data

    @cached_property
    def _attribute_data(self) -> tuple[Bench, list[str]]:
        training, tested = self.open_training(), self.bench.collection.table
        names = [name for name in binary_columns(training.collection.table) if tested[name].notna().any()]
        if not names:
            raise UnmeasurableError("it needs yes-or-no columns, such as CelebA's attributes")
        return training, names

    def _attribute_scores(self, model: str, code: str, kind: str, predicted: np.ndarray) -> Iterator[Score]:
        names = self._attribute_data[1]
        each = attributes.accuracies(predicted, _labels(self.bench, names))
        yield Score(model, code, f"attributes, {kind}", each.mean(), len(predicted))
        for name, accuracy in zip(names, each, strict=True):
            yield Score(model, code, f"attributes, {kind}: {name}", accuracy, len(predicted))


def _labels(bench: Bench, names: list[str]) -> np.ndarray:
    return bench.collection.table[names].to_numpy(float, na_value=np.nan)


def _with_both(codes: Codes) -> Codes:
    """The paper's predictor reads appearance and geometry together."""
    if not {"appearance", "geometry"} <= set(codes):
        return codes
    return {**codes, attributes.BOTH: np.hstack([codes["appearance"], codes["geometry"]])}
