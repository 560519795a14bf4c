"""Writing edited copies of one photo, or of a collection with a table of what each file is."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from studio.atomic import replacement_note
from studio.data.spreadsheet import write_csv
from studio.errors import StudioError
from studio.faces.face import Face, remarks_on
from studio.faces.photo import check_savable
from studio.progress import Progress, silent
from studio.stimuli.earlier_output import among_the_photos, left_over
from studio.stimuli.inputs import is_photo, open_inputs
from studio.stimuli.output import Report, check_count, check_free, name_part, numbered, unused_format


def write_edits(
    source: str,
    out: Path,
    edit: Callable[[Face], Face],
    about: dict[str, str],
    *,
    donors: Sequence[str] = (),
    suffix: str = ".png",
    overwrite: bool = False,
    progress: Progress = silent,
) -> str:
    """`about` says in the table what was done. Returns what to tell the user."""
    inputs = open_inputs(source, tem=False, fast=True)
    if is_photo(source) and not Path(source).expanduser().is_dir():
        check_savable(out)
        check_free([out], inputs, donors, overwrite=True)  # The user named this very file.
        replaced = replacement_note(out)
        (edited := edit(face := inputs[0].read_face())).save(out)
        return "\n".join([*_warnings(face, edited), *unused_format(out, suffix), f"Wrote {out}.{replaced}"])
    if is_photo(out.name):
        raise StudioError(f"{source} holds {len(inputs):,} photos: give -o a folder, not {out.name}.")
    check_count(len(inputs))
    paths = [
        out / f"{numbered(number, len(inputs))}-{name_part(Path(photo.name).stem)}{suffix}"
        for number, photo in enumerate(inputs, start=1)
    ]
    check_savable(paths[0])
    report, rows = Report([table := out / "edits.csv"]), []
    check_free([table, *paths], inputs, [source, *donors], overwrite)
    report.note([*among_the_photos(out, source), *left_over(table, paths)])
    for done, (photo, path) in enumerate(zip(inputs, paths, strict=True), start=1):
        try:
            edited = edit(face := replace(photo.read_face(), name=photo.name))
        except StudioError as error:
            rows.append({"file": "", "photo": photo.name, **about, "note": report.skip(error)})
        else:
            edited.save(path)
            report.pictures += 1
            note = report.note(_warnings(face, edited))
            rows.append({"file": path.name, "photo": photo.name, **about, "note": note})
        progress("Editing", done, len(inputs))
    if not report.pictures:
        raise StudioError(f"No photo could be edited. {next(iter(report.notes))}")
    write_csv(table, pd.DataFrame(rows))
    return report.summary()


def _warnings(face: Face, edited: Face) -> list[str]:
    unchanged = f"{face.name} is unchanged: it may have these attributes already."
    return face.warnings + (remarks_on(edited) or [unchanged] * bool((edited.image == face.image).all()))
