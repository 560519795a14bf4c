"""Writing the average of a collection, of each group in it, or of each pair in a table."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from studio.data.collection import Collection, column, label_name
from studio.data.opening import open_collection
from studio.data.spreadsheet import write_csv
from studio.errors import StudioError
from studio.faces.average import Member, average_members
from studio.faces.face import Face, check_same_points
from studio.faces.photo import check_savable
from studio.progress import Progress, silent
from studio.stimuli.earlier_output import among_the_photos, left_over, without_earlier_output
from studio.stimuli.inputs import Input, inputs_of, is_photo, read_pairs
from studio.stimuli.output import (
    Report,
    check_count,
    check_free,
    name_part,
    numbered,
    pair_stem,
    unused_format,
    with_labels,
)

_FEW_GROUPS = 20


@dataclass(frozen=True)
class Group:
    stem: str  # of its picture's name
    labels: dict[str, str]
    inputs: list[Input]
    least: int = 1  # With fewer usable photos than this, there is no average.


def write_averages(
    source: str,
    out: Path,
    by: Sequence[str] = (),
    *,
    tem: bool = False,
    suffix: str = ".png",
    overwrite: bool = False,
    progress: Progress = silent,
) -> Report:
    """Each average with its landmarks, a table of the averages, and a table of the photos in each.

    `out` is a folder or, for one average, may be a picture's path.
    """
    groups, unlabelled = _groups(source, by, tem)
    check_count(len(groups))
    if is_photo(out.name):
        if len(groups) > 1:
            raise StudioError(
                f"There are {len(groups):,} averages to write, and {out} names one: give a folder."
            )
        pictures, tables = [out], [out.with_suffix(".csv"), out.with_name(f"{out.stem}-photos.csv")]
    else:
        pictures, tables = (
            [out / f"{g.stem}{suffix}" for g in groups],
            [out / "averages.csv", out / "photos.csv"],
        )
    check_savable(pictures[0])
    points = [picture.with_suffix(".tem" if tem else ".pts") for picture in pictures]
    inputs = [photo for group in groups for photo in group.inputs]
    check_free([*pictures, *points, *tables], inputs + unlabelled, [source], overwrite)

    report, averages, photos = Report(tables), [], []
    report.note(among_the_photos(out, source))
    report.note([*left_over(tables[0], pictures), *unused_format(pictures[0], suffix)])
    for photo in unlabelled:
        reason = StudioError(f"{photo.name} has no value for {' or '.join(by)}.")
        photos.append({"photo": photo.name, "file": "", "note": report.skip(reason)})
    for number, (group, picture, landmarks) in enumerate(zip(groups, pictures, points, strict=True)):
        # With many groups, the bar counts the groups; with a few, it counts each one's photos.
        face, notes = average_inputs(
            group.inputs, report, progress if len(groups) <= _FEW_GROUPS else silent, group.least
        )
        if face:
            face.save(picture)
            face.save(landmarks)
            report.pictures += 1
            made = {"faces": sum(used for used, _ in notes), "landmark_model": face.landmark_model}
            averages.append(with_labels({"file": picture.name, **made}, group.labels))
        for photo, (used, note) in zip(group.inputs, notes, strict=True):
            photos.append({"photo": photo.name, "file": picture.name if face and used else "", "note": note})
        progress("Averaging groups", number + 1, len(groups))
    if not averages:
        raise StudioError(f"No photo of {source} could be averaged. {next(iter(report.notes))}")
    for path, rows in zip(tables, (averages, photos), strict=True):
        write_csv(path, pd.DataFrame(rows))
    return report


def average_inputs(
    inputs: Sequence[Input], report: Report, progress: Progress, least: int = 1
) -> tuple[Face | None, list[tuple[bool, str]]]:
    """The average of the usable photos, if any; and for each photo, whether it was used, and a note."""
    members: list[Member] = []
    notes, first_name = [], ""
    for done, photo in enumerate(inputs, start=1):
        try:
            face = photo.read_face()
        except StudioError as error:
            notes.append((False, report.skip(error)))
        else:
            first_name = first_name or photo.name
            members.append(Member.of(face, photo.read_image, face.turned_by))
            check_same_points(face, first_name, len(members[0].landmarks))
            notes.append((True, report.note(face.warnings)))
        progress("Finding faces", done, len(inputs))
    return average_members(members, progress=progress) if len(members) >= least else None, notes


def _groups(source: str, by: Sequence[str], tem: bool) -> tuple[list[Group], list[Input]]:
    """The groups to average, and the photos that belong to none."""
    if not by and (pairs := read_pairs(source, tem)):
        return [
            Group(
                pair_stem(pair, "and", number, len(pairs)),
                {"a": pair.a.name, "b": pair.b.name} | pair.labels,
                [pair.a, pair.b],
                least=2,
            )
            for number, pair in enumerate(pairs, start=1)
        ], []
    collection = without_earlier_output(open_collection(source), source)
    inputs = inputs_of(collection, tem)
    return _by_columns(collection, inputs, by) if by else ([Group("average", {}, inputs)], [])


def _by_columns(
    collection: Collection, inputs: list[Input], by: Sequence[str]
) -> tuple[list[Group], list[Input]]:
    labels = pd.concat(
        [column(collection, label_name(collection, name)) for name in dict.fromkeys(by)], axis=1
    )
    labels = labels.convert_dtypes().reset_index(drop=True)
    found = [
        (list(map(str, values)), rows.index) for values, rows in labels.groupby(list(labels), observed=True)
    ]
    if not found:
        raise StudioError(
            f"No photo of {collection.name} has a value for {' and '.join(by)}: choose another column."
        )
    stems = [
        "_".join(f"{name_part(n)}-{name_part(v)}" for n, v in zip(labels, values, strict=True))
        for values, _ in found
    ]
    # Values may differ only in what a file's name cannot hold, or in case, which some systems ignore.
    if max(Counter(map(str.casefold, stems)).values()) > 1:
        stems = [f"{numbered(number, len(stems))}-{stem}" for number, stem in enumerate(stems, start=1)]
    groups = [
        Group(stem, dict(zip(labels, values, strict=True)), [inputs[row] for row in rows])
        for stem, (values, rows) in zip(stems, found, strict=True)
    ]
    return groups, [inputs[row] for row in labels.index[labels.isna().any(axis=1)]]
