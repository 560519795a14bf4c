"""Wording for captions and labels."""

import re
from collections import defaultdict
from collections.abc import Iterable
from itertools import takewhile

from studio.evaluation.held_out import cautions
from studio.explore.encoded import EncodedCollection

_FEWEST_LETTERS = 5


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def in_words(items: Iterable[str]) -> str:
    *first, last = [*items] or [""]
    return f"{', '.join(first)} and {last}" if first else last


def shortened(text: str, most: int) -> str:
    """Long text loses its middle, because names often differ only at their ends."""
    text = "".join(letter if letter.isprintable() else " " for letter in str(text))
    return text if len(text) <= most else f"{text[: (most - 1) // 2]}\u2026{text[-(most // 2) :]}"


def shortened_apart(texts: Iterable[str], most: int) -> list[str]:
    """As `shortened`, but texts that would then look the same show the part in which they differ."""
    texts, alike, short = list(map(str, texts)), defaultdict(list), dict[str, str]()
    for text in dict.fromkeys(texts):
        alike[shortened(text, most)].append(text)
    for cut, group in alike.items():
        if len(group) == 1 or most < _FEWEST_LETTERS:
            short |= dict.fromkeys(group, cut)
            continue
        start, end = _shared_start(group), _shared_start([text[::-1] for text in group])
        # The word in which they differ is shown whole if there is room.
        words = re.split(r"[\W_]", group[0][:start])[-1], re.split(r"[\W_]", group[0][::-1][:end])[-1]
        start, end = (n - min(len(word), most // 4) for n, word in zip((start, end), words, strict=True))
        before, after = "\u2026" * bool(start), "\u2026" * bool(end)
        parts = [text[start : max(start, len(text) - end)] for text in group]
        apart = shortened_apart(parts, most - len(before + after)) if start or end else [cut] * len(group)
        short |= {text: before + part + after for text, part in zip(group, apart, strict=True)}
    return [short[text] for text in texts]


def _shared_start(texts: list[str]) -> int:
    return sum(1 for _ in takewhile(lambda letters: len(set(letters)) == 1, zip(*texts, strict=False)))


def training_note(shown: list[EncodedCollection]) -> str:
    """For a figure of a whole collection: whether its models were trained on the images."""
    first = shown[0]
    return " ".join(cautions(first.whole, first.collection, "all", [each.encoder for each in shown]))
