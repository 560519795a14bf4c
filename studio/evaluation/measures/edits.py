"""The swap score: after an edit of s or a swap of d, did the chosen thing change, and did the rest stay?

Each row's `chance` is what the judge reads when nothing was changed, or what guessing would score.
"""

from collections.abc import Iterator

import numpy as np

from studio.data.aligned_set import AlignedSet
from studio.data.labels import Labels
from studio.evaluation.classifiers.judge import Judge
from studio.evaluation.classifiers.probes import balanced_accuracy
from studio.evaluation.context import Context, UnmeasurableError
from studio.models.checkpoint import Checkpoint
from studio.models.encoder import Codes, rows_of
from studio.models.scores import EDIT_SUCCEEDS, Measure, Score, per_column
from studio.models.similarity import cosines
from studio.progress import Progress

MAX_EDITED_VALUES = 24  # a category with more, such as a person, is swapped whole and never edited
_MAX_IMAGES, _PER_EDIT = 4000, 500
_NO_DECODER = "it needs a model with a decoder"


def reconstruction(context: Context) -> Iterator[Score]:
    """The mean squared error of pixels from 0 to 1, from the predicted s. Its chance is the mean image's."""
    for model in context.models_that(lambda each: each.decodes, _NO_DECODER):
        data, codes = context.tested.images(model), context.tested.codes(model)
        error, total, squares = 0.0, np.zeros(1), 0.0
        for start in range(0, len(data), 256):
            rows = slice(start, start + 256)
            real = model.seen(data.images(rows)) / 255
            error += np.square(model.decode(rows_of(codes, rows)) / 255 - real).sum()
            total, squares = total + real.sum(axis=0), squares + np.square(real).sum()
        count, measure = len(data) * total.size, Measure("reconstruction error", format=".4f", is_error=True)
        flat = squares / count - np.square(total / len(data)).mean()
        yield Score(model.name, "+".join(codes), measure, error / count, len(data), chance=flat)


def edit_test(context: Context) -> Iterator[Score]:
    if not (
        models := [m for m in context.encoders if isinstance(m, Checkpoint) and m.decodes and m.attributes]
    ):
        raise UnmeasurableError("it needs an FLF model with a decoder")
    for model in models:
        if not (
            scores := list(
                judged(model, context.training.images(model), context.tested.images(model), context.progress)
            )
        ):
            raise UnmeasurableError(f"it needs the labels that {model.name} was trained on")
        yield from scores


def judged(
    model: Checkpoint,
    training: AlignedSet,
    tested: AlignedSet,
    progress: Progress,
    max_steps: int | None = None,
) -> Iterator[Score]:
    """The scores of a judge that learns from `training`. There are none if it lacks the labels."""
    table = training.collection.table
    if not (labels := Labels.found(table, [*model.y.columns, *model.s.columns])).values:
        return
    data = tested.select(np.random.default_rng(0).permutation(len(tested))[:_MAX_IMAGES])
    judge = Judge(model, labels, training, progress, max_steps)
    yield from _EditTest(model, judge, data, model.encode(data)).scores()


class _EditTest:
    def __init__(self, model: Checkpoint, judge: Judge, data: AlignedSet, codes: Codes) -> None:
        self.model, self.judge, self.codes = model, judge, codes
        self.table = data.collection.table
        self.true = dict(zip(judge.labels.columns, judge.labels.numbers(self.table).T, strict=True))
        self.real, self.features = judge(model.seen(data.images()))
        self.rebuilt = judge(model.decode(codes))
        y, s = model.y, model.s
        readable = judge.labels.transferable(self.table).columns
        self.y = [name for name in y.columns if name in readable]  # none, if the people are unseen
        self.s = [name for name in s.columns if name in readable and len(s.values[name]) <= MAX_EDITED_VALUES]
        self.others = self._of_another_class(Labels.found(self.table, y.columns))
        # The judge matches whole heads by their hair and background, which a swap of d rightly keeps.
        self.matches_faces = model.preprocessing.align != "head"

    def scores(self) -> Iterator[Score]:
        each = {name: balanced_accuracy(self.real[name], self.true[name]) for name in (*self.y, *self.s)}
        yield from per_column(
            self.model.name, "pixels", Measure("judge on real images"), each, len(self.table)
        )
        yield from self._edits()
        yield from self._swaps()

    def _edits(self) -> Iterator[Score]:
        labels, count = self.model.s, 0
        successes: dict[str, dict[str, tuple[float, float, int]]] = {}
        kept: dict[str, list[float]] = {"the rest of s": [], "y": []}
        for name in self.s:
            values = labels.values[name] or ["0", "1"]
            for number, value in enumerate(values):
                wanted = self.judge.labels.number(name, value)
                rows = np.flatnonzero((self.true[name] >= 0) & (self.true[name] != wanted))[:_PER_EDIT]
                if wanted < 0 or not len(rows):
                    continue
                codes = rows_of(self.codes, rows)
                read, features = self.judge(
                    self.model.decode(codes | {"s": labels.edited(codes["s"], name, number)})
                )
                rates = np.mean(read[name] == wanted), np.mean(self.rebuilt[0][name][rows] == wanted)
                successes.setdefault(name, {})[value] = *rates, len(rows)
                kept["the rest of s"] += self._unchanged(read, rows, [n for n in self.s if n != name])
                if self.y:
                    kept["y"] += self._unchanged(read, rows, self.y)
                elif self.others is not None and self.matches_faces:
                    kept["y"].append(self._nearer(features, rows, self.others[rows]))
                count += len(rows)
        # Every value of a column counts alike, however many images could be edited to it.
        rows_by_name = {name: np.array(list(edits.values())) for name, edits in successes.items()}
        means = {name: (*each[:, :2].mean(axis=0), each[:, 2].sum()) for name, each in rows_by_name.items()}
        yield from per_column(self.model.name, "s", Measure(EDIT_SUCCEEDS), means, count, always=True)
        for name, edits in successes.items():
            for value, (rate, chance, tried) in edits.items():
                yield Score(
                    self.model.name, "s", Measure(EDIT_SUCCEEDS, name, value), rate, tried, chance=chance
                )
        for what, shares in kept.items():
            if shares:
                yield Score(
                    self.model.name, "s", Measure(f"edit keeps {what}"), float(np.mean(shares)), count
                )

    def _swaps(self) -> Iterator[Score]:
        """Each image takes the d of one of another class: a cell of the paper's grid."""
        if (donors := self.others) is None:
            return
        name, rows = self.model.name, np.arange(len(donors))
        read, features = self.judge(self.model.decode(self.codes | {"d": self.codes["d"][donors]}))
        if self.y:
            follows, unswapped = (self._reads_donor(labels, donors) for labels in (read, self.rebuilt[0]))
        else:
            follows, unswapped = (self._nearer(each, donors, rows) for each in (features, self.rebuilt[1]))
        if self.y or self.matches_faces:
            yield Score(name, "d", Measure("swap of d brings y"), follows, len(rows), chance=unswapped)
        if shares := self._unchanged(read, rows, self.s):
            yield Score(name, "d", Measure("swap of d keeps s"), float(np.mean(shares)), len(rows))

    def _reads_donor(self, read: dict[str, np.ndarray], donors: np.ndarray) -> float:
        true, seen = (np.column_stack([labels[name] for name in self.y]) for labels in (self.true, read))
        differing = (true[donors] != true) & (true[donors] >= 0)
        return float((seen == true[donors])[differing].sum() / max(1, differing.sum()))

    def _nearer(self, features: np.ndarray, wanted: np.ndarray, other: np.ndarray) -> float:
        return float(
            np.mean(cosines(features, self.features[wanted]) > cosines(features, self.features[other]))
        )

    def _unchanged(self, read: dict[str, np.ndarray], rows: np.ndarray, names: list[str]) -> list[float]:
        return [float(np.mean(read[name] == self.rebuilt[0][name][rows])) for name in names]

    def _of_another_class(self, y: Labels) -> np.ndarray | None:
        if not y.values:
            return None
        classes, rng = (
            np.unique(y.numbers(self.table), axis=0, return_inverse=True)[1].ravel(),
            np.random.default_rng(0),
        )
        others = rng.permutation(len(classes))
        while (alike := classes[others] == classes).any():
            others[alike] = rng.integers(len(classes), size=alike.sum())
        return others
