"""Progress bars and tables in the terminal."""

import logging
import re
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta

from studio.progress import Progress

_LOG_EVERY_SECONDS = 30
# A terminal would act on these: control characters but tab and newline, and overrides of text direction.
_ACTIVE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def inert(text: str) -> str:
    """Names come from users' files, and may hold escape sequences. These are spelt out."""
    return _ACTIVE.sub(lambda found: ascii(found[0])[1:-1], text)


def say(message: str) -> None:
    """Messages go to standard error, which leaves standard output to results."""
    print(inert(message), file=sys.stderr, flush=True)


@contextmanager
def showing_the_log() -> Iterator[None]:
    """Say what the engine logs, such as how it read the data. A sweep would log that for each run."""
    said: set[str] = set()

    class Sayer(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            if (message := record.getMessage()) not in said:
                said.add(message)
                say(message)

    log, handler = logging.getLogger("studio"), Sayer()
    level, log.propagate = log.level, False
    log.setLevel(logging.INFO)
    log.addHandler(handler)
    try:
        yield
    finally:
        log.removeHandler(handler)
        log.setLevel(level)
        log.propagate = True


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """A bar with the time left. In a log file, a line now and then."""
    from rich import progress as rich
    from rich.console import Console

    console = Console(stderr=True)
    columns = (
        rich.TextColumn("{task.description}", markup=False),
        rich.BarColumn(),
        rich.MofNCompleteColumn(),
        rich.TimeRemainingColumn(),
        rich.TextColumn("{task.fields[detail]}", markup=False),
    )
    with rich.Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bars:
        logged_at = time.monotonic()

        def report(job: str, done: int, total: int) -> None:
            nonlocal logged_at
            job = job if job.isprintable() else inert(job)
            if bars.tasks and bars.tasks[0].description != job:
                bars.remove_task(bars.tasks[0].id)
            if not bars.tasks:
                bars.add_task(job, total=total, completed=done, detail="")
            task = bars.tasks[0]
            bars.update(task.id, completed=done, total=total, detail=(detail := getattr(job, "detail", "")))
            if done >= total:
                bars.remove_task(task.id)
            elif bars.disable and task.time_remaining and time.monotonic() - logged_at > _LOG_EVERY_SECONDS:
                left = timedelta(seconds=task.time_remaining)
                say(f"{job}: {done:,} of {total:,}, {left} left" + f"; {detail}" * bool(detail))
                logged_at = time.monotonic()

        yield report


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table

    columns = [Column(inert(name), overflow="fold") for name in header]
    table = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, show_header=any(header))
    for row in rows:
        table.add_row(*map(inert, row))
    Console(markup=False, emoji=False, highlight=False, width=None if sys.stdout.isatty() else 160).print(
        table
    )
