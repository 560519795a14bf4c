"""A page's view as a file for the browser to download."""

from pathlib import Path
from shutil import make_archive
from typing import Any

from studio.web.page import Reply, written


def write_kept(folder: Path, view: Any, figure: bool) -> Path:
    """A figure comes in one zip with its view, as browsers balk at several downloads."""
    from studio.figures.keeping import keep_page  # late: Matplotlib would slow the start

    written = keep_page(view, folder / "files", figure)
    if not figure:
        return written[0]
    return Path(make_archive(str(folder / f"{written[0].stem}-figure"), "zip", folder / "files"))


def as_download(view: Any, figure: bool) -> Reply:
    return written(lambda folder: write_kept(folder, view, figure))
