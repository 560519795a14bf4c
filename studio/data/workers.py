"""Doing one job on many images, in parallel."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TypeVar

import numpy as np

from studio.data.collection import Collection, sources
from studio.errors import StudioError
from studio.faces import landmark_model

_MAX_CHUNK = 256
_WORTH_WORKERS = 200  # images; fewer are done before workers would have started
Result = TypeVar("Result")
Job = Callable[[Path | np.ndarray], Result]


def in_chunks(
    collection: Collection, todo: np.ndarray, job: Job[Result], workers: int | None = None
) -> Iterator[tuple[np.ndarray, list[Result | StudioError]]]:
    """Some of the rows `todo` at a time, each with the job's result or its error."""
    if not len(todo):
        return
    # joblib starts fresh interpreters as `spawn` does, but does not run the caller's script again.
    from joblib import Parallel, delayed

    setting = os.environ.get(landmark_model.SETTING, "")
    size = int(np.clip(len(todo) // 64, 4, _MAX_CHUNK))
    chunks = [todo[start : start + size] for start in range(0, len(todo), size)]
    pool = Parallel(
        workers or (-1 if len(todo) >= _WORTH_WORKERS else 1), return_as="generator", batch_size=1
    )
    jobs = (delayed(_chunk)(sources(collection, rows), job, setting) for rows in chunks)
    yield from zip(chunks, pool(jobs), strict=True)


def _chunk(items: list[Path | np.ndarray], job: Job[Result], setting: str) -> list[Result | StudioError]:
    os.environ[landmark_model.SETTING] = setting  # a worker may have been started with another setting
    outcomes: list[Result | StudioError] = []
    for item in items:
        try:
            outcomes.append(job(item))
        except StudioError as error:
            outcomes.append(type(error)(str(error)))  # without its traceback, which holds the photo
    return outcomes
