"""DAG's Figure 2: faces, and other people warped to exactly their shape."""

import numpy as np

from studio.data.aligning import Preprocessing
from studio.data.collection import class_numbers, default_target
from studio.data.preprocess import original, preprocess
from studio.errors import StudioError
from studio.explore.photo import Photo
from studio.explore.samples import face_size
from studio.faces.resample import cut
from studio.faces.shape import fit_similarity
from studio.faces.swap import shape_distance, swap_geometry
from studio.figures.brief import Brief
from studio.figures.picture_grid import GIVEN, Cell, picture_grid
from studio.figures.printed import Printed

_CANDIDATES = 128


def pairs(brief: Brief) -> Printed:
    faces, collection = brief.photos(), brief.collection
    places, aligned = brief.shuffled()[:_CANDIDATES], Preprocessing("face", face_size(collection))
    examined = preprocess(collection.select(places), aligned, brief.progress, lenient=True)
    places = places[examined.stored_rows] if not collection.origin.prepared else places
    target = default_target(collection)
    people = class_numbers(collection.table[target]) if target else np.full(len(collection), -1)
    columns, numbers = [], []
    for place, photo in faces:
        face = photo.portrait
        # The paper's equation 1: the least of the largest landmark differences.
        distances = np.abs(examined.landmarks() - aligned(face.whole).landmarks).max(axis=(1, 2))
        if place is not None:
            distances[(places == place) | ((people[places] == people[place]) & (people[place] >= 0))] = np.nan
        if np.isnan(distances).all():
            raise StudioError(
                f"{collection.name} has no other person's face to pair: give photos of two or more."
            )
        donor = Photo("donor", original(examined, int(np.nanargmin(distances)))).portrait
        warped = swap_geometry(donor.small, face.small)
        rows, across = face.window
        shown = face.small.image[rows, across]
        frame = fit_similarity(warped.landmarks, face.small.landmarks - (across.start, rows.start))
        matched = cut(warped.image, frame, max(shown.shape))[: shown.shape[0], : shown.shape[1]]
        columns.append([Cell(donor.small.image[donor.window]), Cell(matched), Cell(shown, frame=GIVEN)])
        numbers.append(
            {"face": photo.name, "donor": donor.whole.name, "phi": shape_distance(face.small, donor.small)}
        )
    rows_of = list(zip(*columns, strict=True))[::-1]
    return picture_grid(brief.width, rows_of, labels=["Face", "Same\nshape", "Its\nsource"]).described(
        "Geometrically identical pairs. Each face (top) is above another person warped to its "
        "landmarks (middle). "
        f"That person (bottom) is the nearest in shape of {len(examined)} candidates from {collection.name}.",
        pairs=numbers,
    )
