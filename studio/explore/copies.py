"""Copies of an image: exact ones, and the same picture resized, cropped or saved again."""

import cv2
import numpy as np
import pandas as pd

from studio.data.aligned_set import AlignedSet, Squares
from studio.data.splits import SPLITS
from studio.explore.encoded import EncodedCollection, Probe
from studio.explore.nearest import nearest_of_each
from studio.models.similarity import unit
from studio.progress import Progress

EXACT, NEAR = "exact copy", "near copy"
_SIDE, _FINE, _COARSE = 24, 1 / 64, 1 / 16  # in pixels; and two blurs, as shares of the image's side
_ALIKE = 0.985  # the correlation of two images' detail, above which they are near copies


def copy_marks(encoded: EncodedCollection, probe: Probe, rows: np.ndarray) -> list[str]:
    """For each of these rows, which kind of copy of the probe it is, or else an empty text."""
    aligned, is_member = encoded.aligned, isinstance(probe, int)
    own = aligned.images(np.array([probe])) if isinstance(probe, int) else Squares.of([probe]).images
    images = aligned.images(rows)
    alike = _details(images) @ _details(own)[0] > _ALIKE
    return [
        EXACT if is_member and np.array_equal(image, own[0]) else NEAR * bool(near)
        for image, near in zip(images, alike, strict=True)
    ]


def copies_across(encoded: EncodedCollection, splits: pd.Series, progress: Progress) -> pd.DataFrame:
    """Each held-out image that has a copy in an earlier split, with its closest copy there.

    `splits` has an entry for each image of the whole collection.
    """
    aligned, split = encoded.aligned, splits.to_numpy(object, na_value="")[encoded.indices]
    ids, details, found = encoded.collection.table["id"].to_numpy(), _all_details(aligned, progress), []
    for number, later in enumerate(SPLITS):
        rows, earlier = np.flatnonzero(split == later), np.flatnonzero(np.isin(split, SPLITS[:number]))
        if len(rows) and len(earlier):
            nearest, alike = nearest_of_each(details[rows], details[earlier], 1, progress)
            copied = alike[:, 0] > _ALIKE
            for row, other in zip(rows[copied].tolist(), earlier[nearest[copied, 0]], strict=True):
                kind = copy_marks(encoded, row, np.array([other]))[0] or NEAR
                found.append((ids[row], later, ids[other], split[other], kind))
    return pd.DataFrame(found, columns=["id", "split", "copy_id", "copy_split", "kind"])


def _all_details(aligned: AlignedSet, progress: Progress) -> np.ndarray:
    details, done = np.empty((len(aligned), _SIDE**2), np.float32), 0
    for batch in aligned.batches():
        details[done : done + len(batch.images)] = _details(batch.images)
        progress("Looking for copies", done := done + len(batch.images), len(aligned))
    return details


def _details(images: np.ndarray) -> np.ndarray:
    """Unit vectors without the broad shading, which all aligned faces share, and without the noise."""
    details = np.empty((len(images), _SIDE, _SIDE), np.float32)
    for at, image in enumerate(images):
        grey = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY).astype(np.float32)
        fine, coarse = (cv2.GaussianBlur(grey, (0, 0), share * len(grey)) for share in (_FINE, _COARSE))
        details[at] = cv2.resize(fine - coarse, (_SIDE, _SIDE), interpolation=cv2.INTER_AREA)
    return unit(details.reshape(len(images), _SIDE**2))
