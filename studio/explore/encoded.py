"""A collection as one model encodes it. `studio.Explorer`, the pages and the figures all search this.

Some images may be unusable, so there are two ways to number an image. Its *index* counts the whole
collection, and means the same image under every model. Its *row* counts only the usable images.
"""

import filecmp
import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from studio.data.aligning import AlignedImage, Preprocessing
from studio.data.collection import Collection, class_numbers, default_target
from studio.data.digests import digests_of
from studio.data.preprocess import preprocess
from studio.errors import StudioError
from studio.explore.projection import MapSettings, Projection, project
from studio.explore.references import LANDMARKS, PIXELS, Spaces, derived_measures, shape_measures
from studio.faces.photo import load_photo
from studio.models.encoder import Encoder, cached_codes
from studio.models.similarity import best
from studio.progress import Progress

Probe = int | AlignedImage  # the row of an image of the collection, or a new photo
_SHOWN_SIZE = 64  # of the aligned images for a file of codes, whose model we do not run


@dataclass(frozen=True)
class Nearest:
    rows: np.ndarray
    similarities: np.ndarray


def similarity_texts(similarities: np.ndarray, decimals: int = 2) -> list[str]:
    """Two more decimals are shown if all values are close to 1, as the cosines of raw landmarks are."""
    decimals += 2 * (similarities.min(initial=1) > 0.99)
    return [f"{value:.{decimals}f}" for value in similarities]


class EncodedCollection:
    """`collection` has the usable images of `whole`, and `indices` gives the index of each of its rows."""

    def __init__(self, encoder: Encoder, whole: Collection, progress: Progress) -> None:
        encoder = encoder.matched_to(whole)
        wanted, covered = encoder.preprocessing_for(whole), encoder.covers(whole.table)
        if not encoder.takes_images:
            if not covered.any():
                encoder.codes_of(whole.table)  # This raises an error that names an image that the file lacks.
            wanted = wanted if whole.origin.prepared else Preprocessing(wanted.align, _SHOWN_SIZE)
        # A file has codes for its images, whether or not we find a face in them.
        aligned = preprocess(
            whole.select(covered), wanted, progress, lenient=True, keep_faceless=not encoder.takes_images
        )
        if not len(aligned):
            raise StudioError(
                f"No image of {whole.name} suits {encoder.name}. {aligned.skipped['reason'].iloc[0]}"
                + f" {encoder.for_other_images}" * wanted.finds_faces
            )
        ids = whole.table["id"]
        # As objects, since Arrow's strings are compared far more slowly.
        usable = ids.astype(object).isin(aligned.collection.table["id"].astype(object)).to_numpy()
        reasons = ids[~usable].map(aligned.skipped.set_index("id")["reason"]).astype(object)
        reasons = reasons.fillna(f"{encoder.name} has no code for it.")
        self.encoder, self.whole, self.aligned = encoder, whole, aligned
        self.collection, self.indices = aligned.collection, np.flatnonzero(usable)
        self.skipped = pd.DataFrame({"id": ids[~usable].to_numpy(), "reason": reasons.to_numpy()})
        self.codes = cached_codes(encoder, aligned, progress)
        self.spaces = Spaces(encoder, aligned, self.codes)

    @cached_property
    def measures(self) -> pd.DataFrame:
        return derived_measures(self.aligned.landmarks(), self.aligned.brightness())

    @cached_property
    def shape_measures(self) -> pd.DataFrame:
        return shape_measures(self.aligned.landmarks())

    @cached_property
    def people(self) -> np.ndarray | None:
        """A number for the person in each row, or -1. It is None if the collection names nobody."""
        target = default_target(self.collection)
        return class_numbers(self.collection.table[target]) if target else None

    @cached_property
    def code_names(self) -> list[str]:
        """The model's codes, then the references that need no model."""
        faces = not np.isnan(self.aligned.landmarks()).all()
        return list(dict.fromkeys([*self.codes, *[LANDMARKS] * faces, PIXELS]))

    @property
    def default_pair(self) -> tuple[str, str]:
        """The two codes that are most worth comparing."""
        return ("d", "l") if {"d", "l"} <= set(self.codes) else (self.code_names[0], self.code_names[:2][-1])

    def code_named(self, code: str | None) -> str:
        """The code with this name in any letter case, or the first one for None."""
        if code is None or code in self.code_names:
            return code or self.code_names[0]
        for name in self.code_names:
            if str(code).lower() == name.lower():
                return name
        raise StudioError(f"{self.encoder.name} has no code {code!r}: choose {', '.join(self.code_names)}.")

    def find_row(self, image: Any) -> int | None:
        """The row of an image that is given by its row, path or id. It is None for a new photo."""
        if isinstance(image, int | np.integer):
            if not 0 <= image < len(self.collection):
                raise StudioError(f"There is no row {image}: give 0 to {len(self.collection) - 1}, or an id.")
            return int(image)
        if not isinstance(image, str | os.PathLike):
            return None
        path, name = Path(image).expanduser(), os.fspath(image)
        if path.is_file():  # A file wins over an id, because an outside file may have a member's name.
            return self._rows.get(str(path.absolute()), self._rows.get(str(path.resolve())))
        if name in self._rows:
            return self._rows[name]
        if len(reasons := self.skipped["reason"][self.skipped["id"] == name]):
            raise StudioError(f"{name} was skipped. {reasons.iloc[0]}")
        raise StudioError(
            f"{name} is neither a file nor an id of {self.collection.name}: give a photo, "
            f"or an id such as {self.collection.table['id'].iloc[0]}."
        )

    def row_of_id(self, name: str) -> int:
        return self._rows[name]

    def probe_of(self, image: Any) -> Probe:
        """The row of an image of the collection, or a new photo as the model sees it."""
        return self.aligned.preprocessing(image) if (row := self.find_row(image)) is None else row

    def knows_person_of(self, probe: Probe) -> bool:
        return self.people is not None and isinstance(probe, int) and bool(self.people[probe] >= 0)

    def row_of_file(self, path: Path) -> int | None:
        """The first row whose file has the same bytes, as when a photo of the collection is uploaded."""
        for row in np.flatnonzero(self._file_sizes == path.stat().st_size).tolist():
            with suppress(OSError):
                if filecmp.cmp(path, self.collection.table["path"].iloc[row], shallow=False):
                    return row
        return None

    def row_at(self, index: int) -> int:
        if not 0 <= index < len(self.whole):
            raise StudioError(f"{self.whole.name} has no image number {index}: choose another.")
        row = int(np.searchsorted(self.indices, index))
        if row == len(self.indices) or self.indices[row] != index:
            reason = self.skipped["reason"].iloc[index - row]
            raise StudioError(f"{self.whole.table['id'].iloc[index]} was skipped. {reason}")
        return row

    def search(
        self,
        probes: Mapping[str, Probe],
        weights: Mapping[str, float],
        k: int,
        other_people: bool,
        among: np.ndarray | None = None,
    ) -> Nearest:
        """The `k` images with the highest weighted mean of cosines. Each code has its own probe.

        `among` is a mask of the rows that may be found.
        """
        if not (isinstance(k, int | np.integer) and k >= 1):
            raise StudioError(f"k = {k!r} is not a number of neighbours: give 1 or more.")
        if not (
            all(isinstance(w, Real) and 0 <= float(w) < np.inf for w in weights.values())
            and any(weights.values())
        ):
            raise StudioError("The codes' weights must be 0 or more, and not all 0.")
        if other_people:
            self.require_people()
        total = sum(weights.values())
        similarities = np.zeros(len(self.collection), np.float32)
        for code, weight in weights.items():
            if weight:
                similarities += self.spaces.members(code) @ (
                    self.spaces.vector(probes[code], code) * np.float32(weight / total)
                )
        for row in {probe for probe in probes.values() if isinstance(probe, int)}:
            similarities[row] = -np.inf
            if other_people and self.people is not None and self.people[row] >= 0:
                similarities[self.people == self.people[row]] = -np.inf
        if among is not None:
            similarities[~among] = -np.inf
        rows = best(similarities, k)
        return Nearest(rows, similarities[rows].clip(-1, 1))

    def require_people(self) -> None:
        if self.people is None:
            raise StudioError(
                f"{self.collection.name} does not say who is who: give it a folder per person, or a "
                "person column."
            )

    def project(self, code: str, settings: MapSettings, progress: Progress) -> Projection:
        return project(self.spaces.members(code), self.spaces.digest(code), settings, progress)

    def position_of(self, probe: Probe, code: str, projection: Projection) -> np.ndarray:
        """The `(x, y)` of an image in a finished map of this code."""
        if isinstance(probe, int):
            return projection.points[probe]
        return projection.place(self.spaces.vector(probe, code)[None], self.spaces.members(code))[0]

    def table_with(self, rows: np.ndarray | slice, results: Mapping[str, Any]) -> pd.DataFrame:
        """These rows with new columns. A label with a result's name is renamed, as `similarity (label)`."""
        table = self.collection.table.iloc[rows]
        table = table.rename(columns={name: f"{name} (label)" for name in results if name in table})
        for column, (name, values) in enumerate(results.items(), start=2):
            table.insert(column, name, values)
        return table.reset_index(drop=True)

    def thumbnails(self, rows: Sequence[int] | np.ndarray) -> list[np.ndarray]:
        return [load_photo(file) for file in self.aligned.thumbnails(list(rows))]

    def check_unchanged(self, index: int) -> None:
        """Refuses an image whose file is no longer the one that was encoded, and that a page shows."""
        one = self.collection.select([row := self.row_at(index)])
        (key,) = self.aligned.keys(np.array([row]))
        if not one.origin.prepared and not key.endswith(digests_of(one)[0] or "gone"):
            path = one.table["path"].iloc[0]
            raise StudioError(f"{path} has changed or gone since it was opened: start the studio again.")

    @cached_property
    def _file_sizes(self) -> np.ndarray:
        sizes = np.full(len(self.collection), -1)
        for row, path in enumerate(self.collection.table["path"].tolist()):
            with suppress(OSError):
                sizes[row] = Path(path).stat().st_size
        return sizes

    @cached_property
    def _rows(self) -> dict[str, int]:
        table = self.collection.table
        return {
            name: row for column in ("path", "id") for row, name in enumerate(table[column].tolist()) if name
        }
