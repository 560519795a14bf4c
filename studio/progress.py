"""How long engine calls report progress; each view draws its own bar."""

from collections.abc import Callable

Progress = Callable[[str, int, int], None]
"""Called with the name of the job, the amount done and the total."""


class Job(str):
    """The name of a job, with a detail that a progress bar may show beside it, such as the losses."""

    detail = ""


def silent(job: str, done: int, total: int) -> None:
    """Report nothing."""
