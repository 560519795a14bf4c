"""Figures of warped faces: DAG's Figure 2, every appearance with every geometry, and morph continua."""

from itertools import combinations

import cv2
import numpy as np

from studio.data.collection import class_numbers, default_target
from studio.data.preprocess import preprocess
from studio.errors import StudioError
from studio.faces.measures import poses_differ
from studio.faces.resample import cut
from studio.faces.shape import fit_similarity
from studio.faces.shape_model import KEEPABLE
from studio.faces.swap import checked_keep, shape_distance, swap_geometry
from studio.figures.context import FigureContext
from studio.pages.controls import among
from studio.pages.swap.preview import preview
from studio.pages.swap.view import SwapView
from studio.printing.captions import in_words
from studio.printing.figure import PrintFigure
from studio.printing.picture_grid import INPUT, SECOND_INPUT, Cell, picture_grid
from studio.workspace.samples import photo_at, preprocessing_of

_CANDIDATES = 128
# Whether each row of a continuum moves the shape, and the appearance.
CHANGES = {"geometry": (1, 0), "appearance": (0, 1), "both": (1, 1)}


def pairs(context: FigureContext) -> PrintFigure:
    """Faces, and other people warped to exactly their shape."""
    faces, collection = context.photos(), context.collection
    align = preprocessing_of(None, collection)
    candidates = preprocess(
        collection.select(context.shuffled()[:_CANDIDATES]), align, context.progress, lenient=True
    )
    indices = context.workspace.indices(candidates.collection.table["id"])
    target = default_target(collection)
    people = class_numbers(collection.table[target]) if target else np.full(len(collection), -1)
    columns, numbers = [], []
    for index, photo in faces:
        face = photo.portrait
        # The paper's equation 1: the least of the largest landmark differences.
        distances = np.abs(candidates.landmarks() - align(face.whole).landmarks).max(axis=(1, 2))
        if index is not None:
            distances[(indices == index) | ((people[indices] == people[index]) & (people[index] >= 0))] = (
                np.nan
            )
        if np.isnan(distances).all():
            raise StudioError(
                f"{collection.name} has no other person's face to pair: give photos of two or more."
            )
        donor = photo_at(candidates, int(np.nanargmin(distances))).portrait
        warped, (height, width) = swap_geometry(donor.small, face.small), face.picture.shape[:2]
        frame = fit_similarity(warped.landmarks, face.picture_landmarks)
        matched = _shown(warped.image, frame, max(height, width))[:height, :width]
        columns.append([Cell(face.picture, frame=INPUT), Cell(matched), Cell(donor.picture)])
        numbers.append(
            {"face": photo.name, "donor": donor.whole.name, "phi": shape_distance(face.small, donor.small)}
        )
    rows, other = list(zip(*columns, strict=True)), "person" if target else "photo"
    return picture_grid(context.width, rows, labels=["Face", "Same\nshape", "Its\nsource"]).with_caption(
        f"Geometrically identical pairs. Each face (top) is above another {other} warped to its "
        "landmarks (middle). "
        f"That {other} (bottom) is the nearest in shape of {len(candidates)} candidates from "
        f"{collection.name}.",
        pairs=numbers,
    )


def _shown(image: np.ndarray, matrix: np.ndarray, size: int) -> np.ndarray:
    """White where the photo has ended, as its repeated edge would look like streaks."""
    inside = cv2.warpAffine(np.ones(image.shape[:2], np.float32), matrix, (size, size))[..., None]
    return (255 - inside * (255 - cut(image, matrix, size))).round().astype(np.uint8)


def swap_matrix(context: FigureContext) -> PrintFigure:
    photos, amount = [photo for _, photo in context.photos()], context.options["amount"]
    keep = checked_keep(context.options["keep"])
    previews = [[preview(SwapView(own, donor, amount, keep=keep)) for donor in photos] for own in photos]
    rows: list[list[Cell | None]] = [
        [None, *(Cell(each.portrait.picture, frame=SECOND_INPUT) for each in photos)]
    ]
    rows += [
        [Cell(own.portrait.picture, frame=INPUT), *(Cell(each.picture) for each in row)]
        for own, row in zip(photos, previews, strict=True)
    ]
    heading = (1, len(photos), "Own shape from" if len(keep) == len(KEEPABLE) else "Geometry from")
    figure = picture_grid(
        context.width, rows, [heading], gaps={0}, row_gaps={0}, side_label="Appearance from"
    )
    if "pose" not in keep and any(poses_differ(a.face, b.face) for a, b in combinations(photos, 2)):
        figure.remarks = (
            "The heads are posed differently, so some look bent: add --set keep=pose,expression.",
        )
    return figure.with_caption(
        f"Each row's photo, warped to the landmarks of each column's face (amount {amount:g})"
        f"{_keeping(keep)}.",
        images=[photo.portrait.whole.name for photo in photos],
        phi=[[each.phi_before for each in row] for row in previews],
    )


def continuum(context: FigureContext) -> PrintFigure:
    """For each pair of faces, a row of morphs for each thing that can change."""
    options, photos = context.options, [photo for _, photo in context.photos(times=2)]
    changes, keep = among("changes", options["changes"] or "", CHANGES), checked_keep(options["keep"])
    if len(photos) < 2 or (options["images"] and len(photos) % 2):
        raise StudioError("A continuum goes from one face to another: give them in twos.")
    amounts, rows, phi = np.linspace(options["low"], options["high"], options["steps"]).round(9), [], []
    for start, end in zip(photos[::2], photos[1::2], strict=False):
        first, last = (
            Cell(start.portrait.picture, frame=INPUT),
            Cell(end.portrait.picture, frame=SECOND_INPUT),
        )
        for shape, appearance in map(CHANGES.__getitem__, changes):
            steps = [
                preview(SwapView(start, end, shape * t, keep=keep, appearance_amount=appearance * t))
                for t in amounts
            ]
            rows.append([first, *(Cell(step.picture) for step in steps), last])
            phi.append([step.phi_after for step in steps])
            context.progress("Morphing", len(rows), len(changes) * (len(photos) // 2))
    titles = ["From", *(f"{amount:.0%}".replace("-", "\u2212") for amount in amounts), "To"]
    labels = [change.capitalize() for change in changes] * (len(photos) // 2) * (len(changes) > 1)
    between = range(len(changes) - 1, len(rows), len(changes)) if len(changes) > 1 else ()
    moved = ", or ".join("geometry and appearance" if change == "both" else change for change in changes)
    return picture_grid(context.width, rows, titles, labels, {0, len(amounts)}, between).with_caption(
        f"The face at the left, with its {moved} moved towards the face at the right"
        f"{_keeping(keep)}. Hair and background stay as they are.",
        images=[photo.name for photo in photos],
        amounts=amounts.tolist(),
        phi=phi,
    )


def _keeping(keep: tuple[str, ...]) -> str:
    return f", keeping its {in_words(keep)}" * bool(keep)
