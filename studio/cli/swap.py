"""`studio swap`."""

from pathlib import Path
from typing import Annotated

import typer

from studio.cli.options import Keep, Regions
from studio.cli.terminal import say

_Number = Annotated[int, typer.Option(min=1, metavar="N", help="Which face in that photo; 1 is the largest.")]
_Points = Annotated[Path | None, typer.Option(metavar="FILE", help="Your own .pts or .tem for that photo.")]


def swap(
    appearance: Annotated[Path, typer.Argument(metavar="APPEARANCE", help="The photo to change.")],
    geometry: Annotated[Path, typer.Argument(metavar="GEOMETRY", help="The photo that gives the shape.")],
    out: Annotated[
        Path, typer.Option("-o", "--out", help="The picture to write: PNG, JPEG, WebP, TIFF or BMP.")
    ],
    amount: Annotated[float, typer.Option(help="From -1 (a caricature) through 0 (untouched) to 2.")] = 1.0,
    regions: Regions = None,
    keep: Keep = None,
    appearance_face: _Number = 1,
    geometry_face: _Number = 1,
    appearance_landmarks: _Points = None,
    geometry_landmarks: _Points = None,
) -> None:
    """Give the face in one photo the shape of the face in another."""
    from studio.atomic import check_no_input, replacement_note
    from studio.faces.face import SUPPLIED, landmarks_beside, load_face
    from studio.faces.measures import KEEP_HINT, before_and_after, poses_differ
    from studio.faces.photo import check_savable
    from studio.faces.shape import LANDMARK_COUNT
    from studio.faces.swap import checked_keep, shape_distance, swap_geometry

    check_no_input([out], filter(None, (appearance, geometry, appearance_landmarks, geometry_landmarks)))
    check_savable(out)
    face = load_face(appearance, appearance_face - 1, landmarks=appearance_landmarks)
    donor = load_face(geometry, geometry_face - 1, landmarks=geometry_landmarks)
    for photo, loaded, named, number in (
        (appearance, face, appearance_landmarks, appearance_face),
        (geometry, donor, geometry_landmarks, geometry_face),
    ):
        if named and number > 1:
            say(f"{named} says where the face in {photo} is, so its number {number} is not used.")
        if loaded.landmark_model == SUPPLIED and not named:
            say(f"The landmarks of {photo} come from {landmarks_beside(photo.expanduser())}.")
        for warning in loaded.warnings:
            say(warning)
    result = swap_geometry(face, donor, amount, regions, keep=keep)
    replaced = replacement_note(out)
    result.save(out)
    before, after = shape_distance(face, donor), shape_distance(result, donor)
    say(f"Wrote {out}.{replaced} Shape distance to {geometry}: {before:.3f} before, {after:.3f} after.")
    if len(face.landmarks) == LANDMARK_COUNT:
        ((old, new),) = before_and_after([(face, result, donor)])
        say(
            f"Own shape: {old.own_shape:.3f} to {new.own_shape:.3f}. Pose: {old.pose:.0f} to {new.pose:.0f} "
            f"degrees. Expression: {old.expression:.3f} to {new.expression:.3f}."
        )
    if "pose" not in checked_keep(keep) and poses_differ(face, donor):
        say(KEEP_HINT)
