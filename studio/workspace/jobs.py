"""Slow work in the background, which a page polls until it is done."""

import threading
import time
from collections.abc import Callable, Hashable
from concurrent.futures import Future, wait
from dataclasses import dataclass, field
from typing import Any

from studio.progress import Progress

_FIRST_WAIT = 0.2  # seconds; a job that ends by then needs no second poll
_IDLE_LIMIT = 3.0  # seconds without a poll, after which a job is stopped if another is wanted
_KEPT = 16  # results of finished jobs


class PendingError(Exception):
    """The answer is not ready. The arguments are the job's name, the amount done and the total."""


class _AbandonedError(Exception):
    """Stops a job that no page polls any more."""


@dataclass
class _Job:
    polled_at: float
    future: Future = field(default_factory=Future)
    progress: tuple[str, int, int] = ("Starting", 0, 1)

    @property
    def wanted(self) -> bool:
        return time.monotonic() - self.polled_at < _IDLE_LIMIT and not self.future.done()


class Jobs:
    """Browser tabs that ask for the same thing share one job, and none can stop a job that another awaits."""

    def __init__(self) -> None:
        self._jobs: dict[Hashable, _Job] = {}
        self._lock = threading.Lock()

    def result(self, key: Hashable, work: Callable[[Progress], Any]) -> Any:
        with self._lock:
            job = self._jobs.pop(key, None)
            if job is None or (job.future.done() and isinstance(job.future.exception(), _AbandonedError)):
                job = _Job(time.monotonic())
                threading.Thread(target=self._run, args=(job, work), daemon=True).start()
            job.polled_at, self._jobs[key] = time.monotonic(), job
            for old in [name for name, each in self._jobs.items() if each.future.done()][:-_KEPT]:
                del self._jobs[old]
        if not wait([job.future], _FIRST_WAIT).done or isinstance(job.future.exception(), _AbandonedError):
            raise PendingError(*job.progress)
        if job.future.exception():
            with self._lock:
                self._jobs.pop(key, None)  # The next poll then tries again.
        return job.future.result()

    def _run(self, job: _Job, work: Callable[[Progress], Any]) -> None:
        def report(name: str, done: int, total: int) -> None:
            job.progress = (name, done, total)
            with self._lock:
                if done < total and not job.wanted and any(other.wanted for other in self._jobs.values()):
                    raise _AbandonedError

        try:
            job.future.set_result(work(report))
        except Exception as error:
            job.future.set_exception(error)
