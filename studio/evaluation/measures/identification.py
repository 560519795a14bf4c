"""Who is it? Rank-1 identification, by MegaFace's protocol and by the FLF paper's."""

from collections.abc import Iterator

import numpy as np

from studio.evaluation.context import Context, UnmeasurableError
from studio.models.scores import Measure, Score
from studio.models.similarity import similarity_rows, unit

MAX_PROBES = 5000
_OPEN_SET_FOLDS, _ENROLMENTS = 5, 10


def identification(context: Context) -> Iterator[Score]:
    sizes = np.bincount(context.people[context.people >= 0])
    if sizes.max(initial=0) < 2 or (np.count_nonzero(sizes) < 2 and not context.distractors):
        raise UnmeasurableError("it needs several photos of a person, and photos of others")
    crowds = context.recognition_codes(context.distractors) if context.distractors else {}
    for model, codes in context.recognition_codes(context.tested).items():
        for code, values in codes.items():
            hits, trials = rank_one(values, context.people, crowds.get(model, {}).get(code))
            yield Score(model, code, Measure("rank-1"), hits / trials, trials)


def open_set(context: Context) -> Iterator[Score]:
    if not context.people_are_unseen:
        raise UnmeasurableError("it needs people or classes that were held out whole")
    for encoder in context.encoders:
        for code, values in context.tested.codes(encoder, context.flip).items():
            if (result := open_set_rank_one(values, context.people)) is None:
                raise UnmeasurableError(
                    "it needs several photos each of ten or more people in the scored split"
                )
            folds, count, chance = result
            yield Score(
                encoder.name, code, Measure("open-set rank-1"), folds.mean(), count, folds.std(ddof=1), chance
            )


def rank_one(codes: np.ndarray, people: np.ndarray, distractors: np.ndarray | None = None) -> tuple[int, int]:
    """The hits and the trials. `people` is -1 where the person is unknown.

    A trial hides one other image of the probe's person among the distractors, and is a hit if that image is
    nearer than all of them. Without `distractors`, the images of all other people serve.
    """
    codes, people = unit(codes[people >= 0]), people[people >= 0]
    probes = np.flatnonzero(np.bincount(people)[people] > 1)
    probes = np.random.default_rng(0).permutation(probes)[:MAX_PROBES]
    among_crowd = None if distractors is None else similarity_rows(codes[probes], unit(distractors))
    hits = 0
    for probe, similarities in zip(probes, similarity_rows(codes[probes], codes), strict=True):
        kin = people == people[probe]
        rival = (next(among_crowd) if among_crowd else similarities[~kin]).max(initial=-np.inf)
        kin[probe] = False
        hits += int((similarities[kin] > rival).sum())
    return hits, int((np.bincount(people)[people[probes]] - 1).sum())


def open_set_rank_one(codes: np.ndarray, people: np.ndarray) -> tuple[np.ndarray, int, float] | None:
    """The FLF paper's test: the accuracy in each of five folds of people, the probes, and the chance level.

    Within a fold one image of each person is enrolled, and every other image must find it. The enrolment is
    drawn several times, so that the figure does not hang on one draw.
    """
    rng = np.random.default_rng(0)
    names, sizes = np.unique(people[people >= 0], return_counts=True)
    names = rng.permutation(names[sizes > 1])
    if len(names) < 2 * _OPEN_SET_FOLDS:
        return None
    codes, accuracies, chances = unit(codes), [], []
    for fold in np.array_split(names, _OPEN_SET_FOLDS):
        draws = []
        for _ in range(_ENROLMENTS):
            rows = rng.permutation(np.flatnonzero(np.isin(people, fold)))
            firsts = np.unique(people[rows], return_index=True)[1]
            enrolled, probes = rows[firsts], np.delete(rows, firsts)[:MAX_PROBES]
            nearest = enrolled[(codes[probes] @ codes[enrolled].T).argmax(axis=1)]
            draws.append(np.mean(people[nearest] == people[probes]))
        accuracies.append(np.mean(draws))
        chances.append(1 / len(fold))
    return np.array(accuracies), int((sizes - 1).sum()), float(np.mean(chances))
