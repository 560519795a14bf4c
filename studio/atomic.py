"""Writing a file whole or not at all, and never over an input."""

import os
import shutil
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from studio.errors import StudioError


@contextmanager
def writing_to(path: Path) -> Iterator[None]:
    """Turn a full disk or a forbidden folder into a `StudioError`."""
    try:
        yield
    except (FileExistsError, NotADirectoryError) as error:
        raise StudioError(
            f"Cannot write {path}, as a file stands in its way: choose another place."
        ) from error
    except OSError as error:
        raise StudioError(
            f"Cannot write {path} ({error.strerror or error}): choose another place, or make room there."
        ) from error


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a draft to write, which takes the place of `path` only if the block finishes."""
    final = path.expanduser().resolve()
    draft = final.with_name(f".{uuid.uuid4().hex}.part{final.suffix}")
    try:
        with writing_to(path):
            final.parent.mkdir(parents=True, exist_ok=True)
            yield draft
            with draft.open("r+b") as written:
                os.fsync(written.fileno())
            if final.is_file():
                shutil.copymode(final, draft)
            draft.replace(final)
    finally:
        with suppress(OSError):
            draft.unlink()


def check_no_input(outputs: Iterable[Path], inputs: Iterable[str | os.PathLike[str]]) -> None:
    """Refuse to write over an input, under whatever name, link or letter case."""
    if taken := {identity: path for path in outputs if (identity := _identity(path))}:
        for identity in map(_identity, inputs):
            if identity and identity in taken:
                raise StudioError(
                    f"{taken[identity]} is one of the inputs: write the result under another name."
                )


def replacement_note(path: Path) -> str:
    """Ask before writing `path`, and add it to what is said afterwards."""
    return " It replaced an earlier file." * path.expanduser().is_file()


def _identity(path: str | os.PathLike[str]) -> tuple[int, int] | Path | None:
    try:
        stat = (file := Path(path).expanduser()).stat()
    except (OSError, ValueError, RuntimeError):
        return None
    return (
        (stat.st_dev, stat.st_ino) if stat.st_ino else file.resolve()
    )  # Some network drives number no file.


def clear_drafts(folder: Path) -> None:
    """Delete the drafts that a killed process left. No other process may be writing in the folder."""
    for draft in folder.rglob(f".{'[0-9a-f]' * 32}.part*"):
        draft.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8", newline="")
