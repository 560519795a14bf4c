"""Landmark files: iBUG's `.pts`, which counts pixels from 1, and Psychomorph's `.tem`, from 0."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from studio.atomic import write_text
from studio.errors import StudioError
from studio.faces.shape import LANDMARK_COUNT

MAX_BYTES = 100_000
LANDMARK_SUFFIXES = (".pts", ".tem")


def read_landmarks(path: Path, name: str | None = None) -> np.ndarray:
    """The `(K, 2)` points, counted from 0, of a `.tem` file or, under any other suffix, a `.pts` file."""
    return (read_tem if Path(name or path).suffix.lower() == ".tem" else read_pts)(path, name)


def write_landmarks(path: Path, landmarks: np.ndarray, comment: str = "") -> None:
    (write_tem if path.suffix.lower() == ".tem" else write_pts)(path, landmarks, comment)


def read_pts(path: Path, name: str | None = None) -> np.ndarray:
    """There must be 68 points, or as many as the header states: otherwise a lost line would go unseen."""
    name = name or str(path)
    text = read_text(path, name)
    stated = re.search(r"n_points\W+(\d{1,6})\b", text, re.IGNORECASE)
    expected, points = int(stated[1]) if stated else LANDMARK_COUNT, []
    for number, line in _lines(text):
        if point := _point(line):
            points.append(point)
        elif points and len(points) < expected and len(points) != LANDMARK_COUNT:
            raise _not_a_point(number, name)
    if len(points) not in (expected, LANDMARK_COUNT) or not points:
        raise StudioError(
            f"{name} holds {len(points)} points: give {expected} lines of 'x y', or state their number above "
            "them, as in 'n_points: 68'."
        )
    return np.array(points) - 1


def read_tem(path: Path, name: str | None = None) -> np.ndarray:
    """A count, and that many points. The curves that follow them are ignored."""
    name = name or str(path)
    lines = _lines(read_text(path, name))
    first = next((line for _, line in lines if line.isdecimal() or _point(line)), "")
    if not first.isdecimal() or len(first) > 6:
        raise StudioError(f"{name} does not start with its number of points: write that on the first line.")
    expected, points = int(first), []
    for number, line in lines:
        if point := _point(line):
            points.append(point)
        elif line.isdecimal() or len(points) == expected:  # The curves start with their number.
            break
        else:
            raise _not_a_point(number, name)
    if len(points) != expected or not points:
        raise StudioError(
            f"{name} states {expected} points but holds {len(points)}: correct one or the other."
        )
    return np.array(points)


def write_pts(path: Path, landmarks: np.ndarray, comment: str = "") -> None:
    rows = "".join(f"{x:.2f} {y:.2f}\n" for x, y in landmarks + 1)
    write_text(path, f"version: 1\nn_points: {len(landmarks)}\n{_comment_line(comment)}{{\n{rows}}}\n")


def write_tem(path: Path, landmarks: np.ndarray, comment: str = "") -> None:
    rows = "".join(f"{x:.2f}\t{y:.2f}\n" for x, y in landmarks)
    write_text(path, f"{len(landmarks)}\n{rows}0\n{_comment_line(comment)}")


def read_text(path: Path, name: str) -> str:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise StudioError(f"{name} is too large for a landmark file: give a .pts or .tem file.")
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise StudioError(f"Cannot read {name} ({error.strerror}): check the path.") from error
    except UnicodeDecodeError as error:
        raise StudioError(f"{name} is not UTF-8 text: save it as UTF-8.") from error


def _comment_line(comment: str) -> str:
    return f"# {comment}\n" if comment else ""


def _lines(text: str) -> Iterator[tuple[int, str]]:
    """The numbered lines that hold more than braces, separators or a comment."""
    for number, line in enumerate(text.splitlines(), start=1):
        line = line.replace('"', "").strip(" \t\xa0{},;")
        if line and not line.startswith("#"):
            yield number, line


def _point(line: str) -> tuple[float, float] | None:
    # A comma separates only where nothing else does; otherwise it is a decimal mark.
    fields = re.split(r",?[\s;|]+", line)
    try:
        x, y = (float(field.replace(",", ".")) for field in (fields if fields[1:] else line.split(",")))
    except ValueError:
        return None
    return x, y


def _not_a_point(number: int, name: str) -> StudioError:
    return StudioError(f"Line {number} of {name} is not a point: write two numbers, x then y.")
