"""Naming the files of a set of stimuli, and telling the user how making them went."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from studio.atomic import check_no_input
from studio.errors import StudioError
from studio.faces.pts import LANDMARK_SUFFIXES
from studio.stimuli.inputs import Input, Pair

MAX_FILES = 100_000
_SHOWN_NOTES = 5


@dataclass
class Report:
    tables: list[Path] = field(default_factory=list)  # The last of them holds every note.
    pictures: int = 0
    skipped: int = 0
    notes: dict[str, None] = field(default_factory=dict)  # each once, in order

    def note(self, sentences: Iterable[str]) -> str:
        """Remember these warnings, and return them as one cell."""
        sentences = dict.fromkeys(sentences)
        self.notes |= sentences
        return " ".join(sentences)

    def skip(self, error: StudioError) -> str:
        self.skipped += 1
        return self.note([f"Skipped. {error}"])

    def summary(self) -> str:
        lines = sorted(self.notes, key=lambda note: not note.startswith("Skipped"))[:_SHOWN_NOTES]
        if len(self.notes) > len(lines):
            lines.append(f"{len(self.notes) - len(lines):,} more notes are in {self.tables[-1]}.")
        skipped = f", and skipped {self.skipped:,}" if self.skipped else ""
        pictures = f"{self.pictures:,} picture{'s' * (self.pictures != 1)}"
        return "\n".join([*lines, f"Wrote {pictures}{skipped}. See {' and '.join(map(str, self.tables))}."])


def name_part(text: str) -> str:
    """A user's text, made safe and short for a file's name."""
    return re.sub(r"[^\w+-]+", "-", text)[:30].strip("_") or "_"


def numbered(index: int, count: int) -> str:
    """With enough leading zeros to sort."""
    return f"{index:0{max(2, len(str(count)))}}"


def pair_stem(pair: Pair, joining_word: str, number: int, count: int) -> str:
    """Photos in different folders may share a name, so each of several pairs also gets its number."""
    a, b = (name_part(Path(photo.name).stem) for photo in (pair.a, pair.b))
    return f"{numbered(number, count)}-" * (count > 1) + f"{a}-{joining_word}-{b}"


def with_labels(row: dict[str, Any], labels: dict[str, str]) -> dict[str, Any]:
    """A table's row with the user's own cells after ours, renamed where a name is taken."""
    return row | {f"given {name}" if name in row else name: cell for name, cell in labels.items()}


def unused_format(picture: Path, suffix: str) -> list[str]:
    """A note, if a --format other than the default was given beside a picture's own name."""
    unused = suffix.lower() not in (".png", picture.suffix.lower())
    return [f"--format is for a folder of pictures, so {picture.name} keeps its own."] * unused


def check_count(count: int) -> None:
    if count > MAX_FILES:
        raise StudioError(
            f"That would be {count:,} pictures, and the limit is {MAX_FILES:,}: make them in parts."
        )


def check_free(
    paths: Iterable[Path], inputs: Iterable[Input], sources: Iterable[str], overwrite: bool
) -> None:
    """Refuse to write over anything unasked, and ever over an input or over a table in `sources`."""
    if taken := [path for path in paths if path.exists()]:
        photos = {photo.path for photo in inputs if photo.path}
        landmarks = (photo.with_suffix(suffix) for photo in photos for suffix in LANDMARK_SUFFIXES)
        tables = (table for source in sources for table in Path(source).expanduser().glob("**/metadata.*"))
        check_no_input(taken, [*photos, *landmarks, *sources, *tables])
        if not overwrite:
            raise StudioError(f"{taken[0]} exists already: write elsewhere, or give --overwrite.")
