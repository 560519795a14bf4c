"""A page's view as a file for the browser to download."""

from pathlib import Path
from shutil import make_archive
from tempfile import TemporaryDirectory
from typing import Any

from studio.web.page import Reply, download


def write_kept(folder: Path, view: Any, figure: bool) -> Path:
    """A figure comes in one zip with its view, as browsers balk at several downloads."""
    from studio.figures.keeping import keep_page  # late: Matplotlib would slow the start

    written = keep_page(view, folder / "files", figure)
    if not figure:
        return written[0]
    return Path(make_archive(str(folder / f"{written[0].stem}-figure"), "zip", folder / "files"))


def as_download(view: Any, figure: bool) -> Reply:
    with TemporaryDirectory(prefix="studio-") as folder:
        path = write_kept(Path(folder), view, figure)
        return download(path.name, path.read_bytes())
