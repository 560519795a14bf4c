"""Slow work in the background, which a page polls until it is done."""

import threading
from collections.abc import Callable, Hashable
from concurrent.futures import Future, wait
from dataclasses import dataclass, field
from typing import Any

from studio.progress import Progress

_FIRST_WAIT = 0.2  # seconds; a job that ends by then needs no second poll
_KEPT = 16  # results of finished jobs


class _AbandonedError(BaseException):
    """Stops a job that was given up. It is no `Exception`, so that the work cannot mistake it for a fault."""


@dataclass
class _Job:
    future: Future = field(default_factory=Future)
    progress: tuple[str, int, int] = ("Starting", 0, 1)
    askers: set[str] = field(default_factory=set)
    given_up: bool = False
    cancelled: bool = False

    @property
    def wanted(self) -> bool:
        return not (self.given_up or self.future.done())


class PendingError(Exception):
    """The answer is not ready. The arguments are the job's name, the amount done and the total."""

    def __init__(self, job: _Job) -> None:
        super().__init__(*job.progress)
        self.askers = job.askers  # Whoever is added here can later give the job up.


class Jobs:
    """Browser tabs that ask for the same thing share one job, and none can stop a job that another awaits.

    A job stops only if it is given up in so many words. A late poll, or none, never costs any work.
    """

    def __init__(self) -> None:
        self._jobs: dict[Hashable, _Job] = {}
        self._lock = threading.Lock()

    def result(self, key: Hashable, work: Callable[[Progress], Any]) -> Any:
        with self._lock:
            job = self._jobs.pop(key, None)
            if job is None or (job.future.done() and isinstance(job.future.exception(), _AbandonedError)):
                job = _Job()
                threading.Thread(target=self._run, args=(job, work), daemon=True).start()
            job.given_up, job.cancelled, self._jobs[key] = False, False, job
            for old in [name for name, each in self._jobs.items() if each.future.done()][:-_KEPT]:
                del self._jobs[old]
        if not wait([job.future], _FIRST_WAIT).done or isinstance(job.future.exception(), _AbandonedError):
            raise PendingError(job)
        if job.future.exception():
            with self._lock:
                self._jobs.pop(key, None)  # The next poll then tries again.
        return job.future.result()

    def give_up(self, asker: str, at_once: bool = False) -> None:
        """A job that nobody else awaits stops `at_once`, or else when another job is wanted."""
        with self._lock:
            for job in self._jobs.values():
                if asker in job.askers:
                    job.askers.remove(asker)
                    job.given_up, job.cancelled = not job.askers, at_once

    def _run(self, job: _Job, work: Callable[[Progress], Any]) -> None:
        def report(name: str, done: int, total: int) -> None:
            job.progress = (name, done, total)
            with self._lock:
                in_the_way = job.cancelled or any(other.wanted for other in self._jobs.values())
                if done < total and job.given_up and in_the_way:
                    raise _AbandonedError

        try:
            job.future.set_result(work(report))
        except (Exception, _AbandonedError) as error:
            job.future.set_exception(error)
