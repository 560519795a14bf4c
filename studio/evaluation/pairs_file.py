"""Pairs files: LFW's own, or a table of two images (or two folders of frames) and whether they match."""

import logging
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath

import numpy as np

from studio.data import delimited
from studio.data.collection import Collection, class_numbers, column_name, default_target
from studio.data.delimited import Row, plain_number, read_rows
from studio.data.tables import names_photo
from studio.errors import StudioError, warn
from studio.evaluation.pairs import FOLDS, Pairs, dealt_folds

_SAME = delimited.YES | {"same", "match", "genuine"}
_DIFFERENT = delimited.NO | {"different", "diff", "mismatch", "impostor"}
_FOLD_HEADING = re.compile(r"(cv|k|\d+)?[ _-]?(folds?|split)([ _-]?(number|no\.?|id|idx|index))?")
_SAME_HEADING = re.compile(r"(is[ _]?)?(same|match|genuine)([ _](person|identity|id|subject))?\??")
_DIFFERENT_HEADING = re.compile(r"(is[ _]?)?(diff|different|mismatch|impostor)([ _](person|people))?\??")
_MOST_AGAINST = 0.25  # the share of answers that may differ from the labels unremarked
_FORM = "write two images and 1 or 0, such as anna/1.jpg,ben/2.jpg,0"


@dataclass(frozen=True)
class _Pair:
    left: tuple[int, ...]
    right: tuple[int, ...]
    same: bool
    fold: str | None = None


@dataclass(frozen=True)
class _Columns:
    """Where a table's rows give their answer and their fold, if its header or all its rows show that."""

    same: int | None = None
    fold: int | None = None
    inverted: bool = False  # whether 1 means two people
    is_guessed: bool = False

    @classmethod
    def of(cls, heading: list[str], rows: list[list[str]]) -> "_Columns":
        fold = next((at for at, name in enumerate(heading) if _FOLD_HEADING.fullmatch(name)), None)
        for pattern in (_SAME_HEADING, _DIFFERENT_HEADING):
            if named := [at for at, name in enumerate(heading) if pattern.fullmatch(name)]:
                return cls(named[0], fold, pattern is _DIFFERENT_HEADING)
        columns = list(zip(*rows, strict=False))
        flags = [at for at, cells in enumerate(columns) if at != fold and all(map(_is_answer, set(cells)))]
        if len(heading) < len(columns) == 4 and 2 in flags and _are_folds(columns[3]):
            return cls(2, 3)  # the manual's layout, without its header
        flags = [at for at in flags if len(set(columns[at])) > 1]
        labels = [at for at in flags if heading[at : at + 1] == ["label"]] or flags
        return cls(labels[-1] if labels else None, fold, is_guessed=len({columns[at] for at in labels}) > 1)


def _is_answer(cell: str) -> bool:
    return plain_number(cell).lower() in _SAME | _DIFFERENT


def _are_folds(cells: Sequence[str]) -> bool:
    return all(plain_number(cell).isdigit() for cell in set(cells)) and 2 * len(set(cells)) <= len(cells)


class _Finder:
    """Images by any end of their path, with or without its suffix, and sets of frames by their folder."""

    def __init__(self, collection: Collection) -> None:
        self.ids: dict[str, list[int]] = defaultdict(list)
        self.ends: dict[str, dict[tuple[str, ...], set[int]]] = defaultdict(lambda: defaultdict(set))
        self.homes: dict[str, list[int]] = defaultdict(list)
        for row, (name, path) in enumerate(collection.table[["id", "path"]].itertuples(index=False)):
            parts, whole = _parts(name), _parts(path or name)
            self.ids["/".join(parts)].append(row)
            self.homes["/".join(parts[:-1])].append(row)
            for named in (whole, (*whole[:-1], whole[-1].rpartition(".")[0]), whole[:-1]):
                for start in range(max(0, len(named) - 3), len(named)):
                    self.ends["/".join(named[start:])][named].add(row)

    def find(self, text: str) -> list[tuple[int, ...]]:
        """Every image, or set of frames, that `text` could mean."""
        parts = _parts(text)
        for start in range(len(parts)):  # the file may come from another computer, with other folders on top
            key = "/".join(parts[start:])
            if key in self.ids:
                return [(row,) for row in self.ids[key]]
            if key in self.homes:
                return [tuple(self.homes[key])]
            # A bare file name counts only if it was typed bare: ben/1.jpg is never anna/1.jpg.
            if key in self.ends and (start == 0 or "/" in key):
                return [tuple(sorted(rows)) for rows in self.ends[key].values()]
        return []


def _parts(text: str) -> tuple[str, ...]:
    return PureWindowsPath(unicodedata.normalize("NFC", text).casefold()).parts or ("",)


def read_pairs(path: Path, collection: Collection, quiet: bool = False) -> Pairs:
    """Unless `quiet`, it says how it read the file, and what seems wrong with it."""
    finder, heading, found = _Finder(collection), list[str](), list[_Pair]()
    rows = read_rows(path)
    listed = [row.cells for row in rows if len(_names(row)) > 1]
    columns = _Columns.of(heading, listed)
    for row in rows:
        if pair := _lfw_pair(row, finder) or _listed_pair(row, columns, finder):
            found.append(pair)
        elif not (found or len(_names(row)) > 1 or (_lfw_names(row.cells) and " " not in row.cells[0])):
            # It does not look like a pair, so it is a title, a header, or LFW's counts.
            heading = [column_name(cell) for cell in row.cells]
            columns = _Columns.of(heading, listed)
        elif [column_name(cell) for cell in row.cells] != heading:
            raise _refusal(path, row, collection, finder, columns.same)
    same = np.array([pair.same for pair in found], bool)
    if min(same.sum(), (~same).sum()) < 2:
        raise StudioError(
            f"{path} holds {same.sum()} matching and {(~same).sum()} other pairs of {collection.name}, "
            f"and needs two of each: {_FORM}."
        )
    sides = {side: place for place, side in enumerate({s: 0 for p in found for s in (p.left, p.right)})}
    left, right = np.array([(sides[pair.left], sides[pair.right]) for pair in found]).T
    pairs = Pairs([np.array(side) for side in sides], left, right, same, _folds(found, same))
    if not quiet:
        for doubt in _doubts(path, collection, found, columns, [] if heading else listed):
            warn(doubt)
        folds = f"{len(set(pairs.fold))} folds " + ("of its own" if _has_folds(found) else "made for it")
        logging.getLogger("studio").info(
            "Read %s as %s matching and %s other pairs, in %s.",
            *(path.name, f"{same.sum():,}", f"{(~same).sum():,}", folds),
        )
    return pairs


def _doubts(
    path: Path, collection: Collection, found: list[_Pair], columns: _Columns, unheaded: list[list[str]]
) -> Iterator[str]:
    if columns.is_guessed:
        yield f"Several columns of {path} hold 1 and 0, and the last is used: call the right one 'same'."
    if 0 < (lacking := sum(not pair.fold for pair in found)) < len(found):
        yield f"{lacking:,} pairs of {path} have no fold, so none of its folds is used: fill them in."
    elif lacking:
        for at, cells in enumerate(zip(*unheaded, strict=False), 1):
            if len(set(cells)) > 2 and _are_folds(cells):
                yield f"Column {at} of {path} is not used: if it holds folds, head it 'fold'."
    if target := default_target(collection):
        people = class_numbers(collection.table[target])
        first, second = people[np.array([(pair.left[0], pair.right[0]) for pair in found]).T]
        known = np.minimum(first, second) >= 0
        against = (known & ((first == second) != [pair.same for pair in found])).sum()
        # Folders that are not people, such as one of all the photos, would contradict any file.
        if len(set(first[known])) > 2 and against > _MOST_AGAINST * known.sum():
            yield (
                f"{against:,} of the answers in {path} contradict the column {target}: head the answers "
                "'same' if 1 means one person, or 'different' if it means two."
            )


def _lfw_names(cells: list[str]) -> list[str]:
    """LFW writes `name 1 4` for one person, and `name 1 other 3` for two."""
    if len(cells) == 3:
        cells = [*cells[:2], cells[0], cells[2]]
    numbers = list(map(plain_number, cells[1::2]))
    if len(cells) != 4 or not all(re.fullmatch(r"\d{1,4}", number) for number in numbers):
        return []
    return [f"{name}/{name}_{int(n):04}" for name, n in zip(cells[::2], numbers, strict=True)]


def _lfw_pair(row: Row, finder: _Finder) -> _Pair | None:
    sides = [finder.find(name) for name in _lfw_names(row.cells)]
    if list(map(len, sides)) != [1, 1]:
        return None
    return _Pair(
        sides[0][0], sides[1][0], len(row.cells) == 3 or _parts(row.cells[0]) == _parts(row.cells[2])
    )


def _listed_pair(row: Row, columns: _Columns, finder: _Finder) -> _Pair | None:
    cells = dict(enumerate(row.cells))
    fold = None if columns.fold is None else cells.pop(columns.fold, None)
    if columns.fold is None and len(cells) == 5 and "".join(map(plain_number, row.cells[:2])).isdigit():
        fold = cells.pop(0)  # YouTube Faces without its header: split, number, first, second, same
        del cells[1]
    if not (labels := [i for i, cell in cells.items() if columns.same in (i, None) and _is_answer(cell)]):
        return None
    answer = plain_number(cells.pop(labels[-1])).lower()
    same = (answer in _SAME) != (columns.inverted and answer in delimited.YES | delimited.NO)
    names = [cell for cell in cells.values() if cell]
    names = (
        [name for name in names if not plain_number(name).isdigit()] if len(names) > 2 else names
    )  # row numbers
    sides = [side for side in map(finder.find, names) if side]
    return _Pair(sides[0][0], sides[1][0], same, fold) if list(map(len, sides)) == [1, 1] else None


def _names(row: Row) -> list[str]:
    return [cell for cell in row.cells if names_photo(cell) or re.search(r"\w[/\\]\w", cell)]


def _refusal(
    path: Path, row: Row, collection: Collection, finder: _Finder, answer: int | None
) -> StudioError:
    where = f"Line {row.line} of {path}"
    for name in _names(row) or _lfw_names(row.cells):
        if len(sides := finder.find(name)) > 1:
            return StudioError(f"{where} names {name}, which fits {len(sides)} images: add its folder.")
        if not sides:
            return StudioError(
                f"{where} names {name}, which is not among the usable images of {collection.name}: "
                "correct the name or, if that image was skipped, delete the line."
            )
    cell = "" if answer is None else "".join(row.cells[answer : answer + 1])
    why = f", as {cell!r} is neither 1 nor 0" * bool(cell and not _is_answer(cell))
    return StudioError(f"{where} is not a pair{why}: {_FORM}.")


def _has_folds(pairs: list[_Pair]) -> bool:
    given = {pair.fold for pair in pairs}
    return all(given) and len(given) > 1


def _folds(pairs: list[_Pair], same: np.ndarray) -> np.ndarray:
    """The file's own folds; or its tenths, as in LFW, if each has both kinds of pair; or an even deal."""
    if _has_folds(pairs):
        return np.unique(np.array([pair.fold for pair in pairs]), return_inverse=True)[1]
    tenths = np.arange(len(same)) * FOLDS // len(same)
    mixed = all(len(set(same[tenths == fold])) == 2 for fold in range(FOLDS))
    return tenths if mixed else dealt_folds(same)
