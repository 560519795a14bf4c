"""Wording for captions and labels."""

from collections.abc import Iterable

from studio.evaluation.held_out import cautions
from studio.explore.encoded import EncodedCollection


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def in_words(items: Iterable[str]) -> str:
    *first, last = [*items] or [""]
    return f"{', '.join(first)} and {last}" if first else last


def shortened(text: str, most: int) -> str:
    """Long text loses its middle, because names often differ only at their ends."""
    text = "".join(letter if letter.isprintable() else " " for letter in str(text))
    return text if len(text) <= most else f"{text[: (most - 1) // 2]}\u2026{text[-(most // 2) :]}"


def training_note(shown: list[EncodedCollection]) -> str:
    """For a figure of a whole collection: whether its models were trained on the images."""
    first = shown[0]
    return " ".join(cautions(first.whole, first.collection, "all", [each.encoder for each in shown]))
