"""Watching a training run from a notebook."""

import os
from html import escape
from pathlib import Path

import ipywidgets
from IPython.display import display

from studio.progress import Progress


def watch(run: str | os.PathLike[str]) -> Progress:
    """Shows the losses, scores and sample pictures of the run in this folder, as it goes.

    Give what it returns to `studio.train` as `progress`.
    """
    bar, words, pictures = ipywidgets.FloatProgress(max=1), ipywidgets.HTML(), ipywidgets.VBox()
    display(ipywidgets.VBox([ipywidgets.HBox([bar, words]), pictures]))
    shown: dict[Path, int] = {}

    def progress(job: str, done: int, total: int) -> None:
        bar.value = done / max(total, 1)
        words.value = escape(f"{job}: {done:,} of {total:,}. {getattr(job, 'detail', '')}")
        drawn = {path: path.stat().st_mtime_ns for path in sorted(Path(run).expanduser().glob("[!.]*.png"))}
        if drawn != shown:
            shown.clear()
            shown.update(drawn)
            pictures.children = [
                ipywidgets.Image(value=path.read_bytes(), layout={"max_width": "800px"}) for path in drawn
            ]

    return progress
