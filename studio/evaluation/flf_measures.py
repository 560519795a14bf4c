"""The FLF paper's measures, from the images under test to rows of scores."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from studio.evaluation import edit_test, leaks
from studio.evaluation.bench import Bench
from studio.evaluation.encoders import Encoder, LiveEncoder, flf_model, own_model
from studio.evaluation.identification import open_set_rank_one
from studio.evaluation.measures import UnmeasurableError
from studio.evaluation.scores import Score
from studio.models.model import Model
from studio.models.report import RAW


@dataclass
class FlfMeasures:
    bench: Bench
    people: np.ndarray
    columns: dict[str, list[str]]  # of y and of s
    open_training: Callable[[], Bench]
    unseen_people: bool
    flip: bool
    notify: Callable[[str], None]

    def probes(self) -> Iterator[Score]:
        bench, training = (
            self.bench.part(leaks.varied_rows(self.bench.collection.table, self.columns["s"])),
            None,
        )
        with suppress(UnmeasurableError):
            training = self.open_training()
            training = training.part(leaks.varied_rows(training.collection.table, self.columns["s"]))
        table = leaks.LeakTable(self.columns, bench.collection.table, training and training.collection.table)
        if not table.tasks:
            raise UnmeasurableError(
                "it needs labels with two or more images each of two or more values (--target, --attributes)"
            )
        for letter, flag in (("y", "--target"), ("s", "--attributes")):
            read = dict.fromkeys(
                n for task in table.tasks if task.letter == letter for n in task.labels.columns
            )
            none = f"No probe reads {letter}: name other columns for it with {flag}."
            self.notify(f"The probes read {', '.join(read)} as {letter}." if read else none)
        training = training if table.uses_training else None
        if live := [each for each in bench.encoders if isinstance(each, LiveEncoder)]:
            first = next(filter(flf_model, live), live[0])
            if len(live) > 1:
                self.notify(f"The pixels are those that {first.name} sees.")
            tested, known = (
                leaks.pixels(b.images(first), own_model(first)) if b else {} for b in (bench, training)
            )
            yield from table.scores(RAW, tested, known, bench.progress)
        for encoder in bench.encoders:
            known = training.codes(encoder) if training else {}
            yield from table.scores(encoder.name, bench.codes(encoder), known, bench.progress)

    def classifier(self) -> Iterator[Score]:
        scores = [
            score
            for encoder, model in self._models(decoding=False)
            for score in leaks.classifier_scores(
                model, self.bench.codes(encoder), self.bench.collection.table
            )
        ]
        if not scores:
            raise UnmeasurableError("it needs the columns and values of y or s that the model's card lists")
        yield from scores

    def open_set(self) -> Iterator[Score]:
        if not self.unseen_people:
            raise UnmeasurableError("it needs people or classes that were held out whole")
        for encoder in self.bench.encoders:
            for code, values in self.bench.codes(encoder, self.flip).items():
                if (result := open_set_rank_one(values, self.people)) is None:
                    raise UnmeasurableError(
                        "it needs several photos each of ten or more people in the scored split"
                    )
                folds, count, chance = result
                yield Score(
                    encoder.name, code, "open-set rank-1", folds.mean(), count, folds.std(ddof=1), chance
                )

    def reconstruction(self) -> Iterator[Score]:
        for encoder, model in self._models(decoding=True):
            yield edit_test.reconstruction_score(model, self.bench.images(encoder), self.bench.codes(encoder))

    def edits(self) -> Iterator[Score]:
        models, training = self._models(decoding=True), self.open_training()
        for encoder, model in models:
            if scores := list(
                edit_test.judged(
                    model, training.images(encoder), self.bench.images(encoder), self.bench.progress
                )
            ):
                yield from scores
            else:
                raise UnmeasurableError(f"it needs the labels that {model.name} was trained on")

    def _models(self, decoding: bool) -> list[tuple[Encoder, Model]]:
        models = [
            (encoder, replace(model, name=encoder.name))
            for encoder in self.bench.encoders
            if (model := flf_model(encoder)) and (model._flf.decodes or not decoding)
        ]
        if not models:
            raise UnmeasurableError("it needs an FLF model" + " with a decoder" * decoding)
        return models
