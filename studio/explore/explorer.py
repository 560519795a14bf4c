"""`studio.Explorer`: a collection as one model sees it."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch

from studio.data.aligning import AlignedImage, Preprocessing
from studio.data.collection import Collection, class_numbers, default_target
from studio.data.digests import digests_of
from studio.data.disk_cache import DiskCache
from studio.data.opening import CollectionSource, open_collection
from studio.data.preprocess import preprocess
from studio.errors import StudioError
from studio.explore import references
from studio.explore.nearest import best
from studio.explore.photo import Photo
from studio.explore.projection import MapSettings, Projection, project
from studio.explore.references import LANDMARKS, PIXELS
from studio.explore.spaces import Spaces
from studio.faces.face import FaceSource
from studio.faces.photo import load_photo
from studio.models.code_cache import cached_codes
from studio.models.model import as_many
from studio.models.opening import ModelSource, open_encoders
from studio.progress import Progress, silent

Probe = FaceSource | int
_SHOWN_SIZE = 64  # for a file of codes, whose model we do not run


@dataclass(frozen=True)
class Found:
    rows: np.ndarray
    similarities: np.ndarray


class Explorer:
    """The codes of a collection's images, with their neighbours and maps.

    `model` is one of ours (or its name or folder), any object with `encode`, or an `.npz` of codes.
    `collection` then holds the images that could be used, `codes` has an array per code with a row for each,
    and `skipped` lists the others with the reason. Wherever a code is named, "landmarks" and "pixels" are
    references that need no model. `progress(job, done, total)` is told of all slow work.
    """

    def __init__(
        self,
        model: ModelSource = "dag-faces",
        collection: CollectionSource = None,
        *,
        device: str | torch.device | None = None,
        progress: Progress = silent,
    ) -> None:
        whole = open_collection(collection)
        if not len(whole):
            raise StudioError(f"The selection from {whole.name} is empty: select at least one image.")
        encoder, *more = open_encoders(model, device)
        if more:
            raise StudioError("An Explorer takes one model: make one for each.")
        self._encoder = encoder
        self._whole, self._progress, self._shelf = whole, progress, DiskCache()
        wanted, covered = encoder.preprocessing_for(whole), encoder.covers(whole.table)
        if not encoder.takes_images:
            if not covered.any():
                encoder.codes_of(whole.table)  # refuses, and names an image that the file lacks
            wanted = wanted if whole.origin.prepared else Preprocessing(wanted.align, _SHOWN_SIZE)
        # A file has codes for its images, whether or not we find a face in them.
        aligned = preprocess(
            whole.select(covered), wanted, progress, lenient=True, keep_faceless=not encoder.takes_images
        )
        if not len(aligned):
            hint = " For images that are no faces, use an FLF model that resizes them, such as flf-digits."
            raise StudioError(
                f"No image of {whole.name} suits {encoder.name}. {aligned.skipped['reason'].iloc[0]}"
                + hint * wanted.finds_faces
            )
        ids = whole.table["id"]
        usable = ids.isin(aligned.collection.table["id"]).to_numpy()
        self._places, self._examined = np.flatnonzero(usable), aligned  # places count the whole collection
        self.collection: Collection = aligned.collection
        reasons = (
            ids[~usable]
            .map(aligned.skipped.set_index("id")["reason"])
            .astype(object)
            .fillna(f"{encoder.name} has no code for it.")
        )
        self.skipped = pd.DataFrame({"id": ids[~usable].to_numpy(), "reason": reasons.to_numpy()})
        self.codes: dict[str, np.ndarray] = cached_codes(encoder, aligned, progress)
        self._spaces = Spaces(encoder, self._examined, self.codes)

    def __repr__(self) -> str:
        skipped = f", {len(self.skipped):,} skipped" * bool(len(self.skipped))
        return (
            f"Explorer({self._encoder.name!r} on {self.collection.name!r}, {len(self.collection):,} images"
            f"{skipped}, codes: {', '.join(self.codes)})"
        )

    def neighbours(
        self,
        probe: Probe | Mapping[str, Probe],
        code: str | Mapping[str, float] | None = None,
        k: int = 6,
        *,
        other_people: bool = False,
    ) -> pd.DataFrame:
        """The `k` nearest images by cosine, nearest first: `id`, `path`, `similarity` and the labels.

        `probe` is a new photo, or a member's id, path or row; a member is not its own neighbour.
        `code` is by default the model's first. `{"appearance": 0.3, "geometry": 0.7}` blends two, and a probe
        such as `{"appearance": me, "geometry": you}` takes each from another face.
        `other_people` leaves out the person whom a member shows.
        """
        if code is None:
            code = dict.fromkeys(probe, 1.0) if isinstance(probe, Mapping) else next(iter(self.codes))
        weights = {self._named(n): w for n, w in (code if isinstance(code, Mapping) else {code: 1}).items()}
        if isinstance(probe, Mapping):
            probes = {self._named(name): self._probe(each) for name, each in probe.items()}
            if missing := weights.keys() - probes.keys():
                raise StudioError(
                    f"The probe gives no face for {missing.pop()}: add one, or leave that code out."
                )
        else:
            probes = dict.fromkeys(weights, self._probe(probe))
        found = self._search(probes, weights, k, other_people)
        return self._rows_with(found.rows, {"similarity": found.similarities}).reset_index(drop=True)

    neighbors = neighbours

    def project(
        self,
        code: str | None = None,
        method: str = "umap",
        *,
        seed: int = 0,
        n_neighbors: int = 15,
        min_dist: float = 0.1,
        perplexity: float = 30.0,
    ) -> pd.DataFrame:
        """A map by "pca", "umap" or "tsne": `id`, `path`, `map_x`, `map_y` and the labels.

        `attrs` holds its `trustworthiness`, its settings, and a `note` if it is not quite what was asked for.
        """
        name, settings = self._named(code), MapSettings(method, seed, n_neighbors, min_dist, perplexity)
        made = self._project(name, settings, self._progress)
        table = self._rows_with(slice(None), {"map_x": made.points[:, 0], "map_y": made.points[:, 1]})
        table = table.reset_index(drop=True)
        about = {"code": name, "method": made.method, **settings.used}
        table.attrs = about | {"trustworthiness": made.trustworthiness, "note": made.note}
        return table

    def place(self, photos: Probe | Iterable[Probe], projection: pd.DataFrame) -> pd.DataFrame:
        """`map_x` and `map_y` of new photos in a map that `project` gave, which stays as it is."""
        about = getattr(projection, "attrs", {})
        if "code" not in about:
            raise StudioError("That is not a map: give what this explorer's `project` returned.")
        settings = MapSettings(**{key: about[key] for key in MapSettings.__annotations__ if key in about})
        made = self._project(about["code"], settings, self._progress)
        points = [self._placed(self._probe(photo), about["code"], made) for photo in as_many(photos)]
        return pd.DataFrame(points, columns=["map_x", "map_y"])

    def measures(self) -> pd.DataFrame:
        """`id`, and each image's brightness; for faces also pose, face width and mouth opening."""
        return self.collection.table[["id"]].reset_index(drop=True).join(self._measures)

    @cached_property
    def _measures(self) -> pd.DataFrame:
        return references.derived_measures(self._examined.landmarks(), self._examined.brightness())

    @property
    def _pair(self) -> tuple[str, str]:
        """The two codes that are most worth comparing."""
        return ("d", "l") if {"d", "l"} <= set(self.codes) else (self._names[0], self._names[:2][-1])

    @cached_property
    def _names(self) -> list[str]:
        """The codes, then the references."""
        faces = not np.isnan(self._examined.landmarks()).all()
        return list(dict.fromkeys([*self.codes, *[LANDMARKS] * faces, PIXELS]))

    def _named(self, code: str | None) -> str:
        if code is None:
            return self._names[0]
        for name in self._names:
            if code == name or (code not in self._names and str(code).lower() == name.lower()):
                return name
        raise StudioError(f"{self._encoder.name} has no code {code!r}: choose {', '.join(self._names)}.")

    @cached_property
    def _row_of(self) -> dict[str, int]:
        table = self.collection.table
        return {
            name: row for column in ("path", "id") for row, name in enumerate(table[column].tolist()) if name
        }

    @cached_property
    def _people(self) -> np.ndarray | None:
        target = default_target(self.collection)
        return class_numbers(self.collection.table[target]) if target else None

    def _member(self, probe: Probe | Photo) -> int | None:
        """The row of a member, by its row, path or id. None for a new photo."""
        if isinstance(probe, int | np.integer):
            if not 0 <= probe < len(self.collection):
                raise StudioError(f"There is no row {probe}: give 0 to {len(self.collection) - 1}, or an id.")
            return int(probe)
        if not isinstance(probe, str | os.PathLike):
            return None
        path, name = Path(probe).expanduser(), os.fspath(probe)
        if path.is_file():  # this comes first, as it may only share its name with a member
            return self._row_of.get(str(path.absolute()), self._row_of.get(str(path.resolve())))
        if name in self._row_of:
            return self._row_of[name]
        if len(reasons := self.skipped["reason"][self.skipped["id"] == name]):
            raise StudioError(f"{name} was skipped. {reasons.iloc[0]}")
        raise StudioError(
            f"{name} is neither a file nor an id of {self.collection.name}: give a photo, "
            f"or an id such as {self.collection.table['id'].iloc[0]}."
        )

    def _probe(self, probe: Probe | Photo) -> int | AlignedImage:
        """A member's row, or a new photo as the model sees it."""
        if (row := self._member(probe)) is not None:
            return row
        assert not isinstance(probe, int)
        preprocessing = self._examined.preprocessing
        if not isinstance(probe, Photo):
            return preprocessing(probe)
        if preprocessing not in probe.cache:
            source = Photo.of(probe, preprocessing.align == "face").content
            probe.cache[preprocessing] = preprocessing(source)
        return probe.cache[preprocessing]

    def _search(
        self,
        probes: Mapping[str, int | AlignedImage],
        weights: Mapping[str, float],
        k: int,
        other_people: bool,
    ) -> Found:
        if not (isinstance(k, int | np.integer) and k >= 1):
            raise StudioError(f"k = {k!r} is not a number of neighbours: give 1 or more.")
        if not (
            all(isinstance(w, Real) and 0 <= float(w) < np.inf for w in weights.values())
            and any(weights.values())
        ):
            raise StudioError("The codes' weights must be 0 or more, and not all 0.")
        if other_people and self._people is None:
            raise StudioError(
                f"{self.collection.name} does not say who is who: give it a folder per person, or a "
                "person column."
            )
        total = sum(weights.values())
        similarities = np.zeros(len(self.collection), np.float32)
        for code, weight in weights.items():
            if weight:
                similarities += self._spaces.members(code) @ (
                    self._spaces.vector(probes[code], code) * np.float32(weight / total)
                )
        for row in {probe for probe in probes.values() if isinstance(probe, int)}:
            similarities[row] = -np.inf
            if other_people and self._people is not None and self._people[row] >= 0:
                similarities[self._people == self._people[row]] = -np.inf
        rows = best(similarities, k)
        return Found(rows, similarities[rows].clip(-1, 1))

    def _project(self, code: str, settings: MapSettings, progress: Progress) -> Projection:
        return project(self._spaces.members(code), self._spaces.digest(code), settings, self._shelf, progress)

    def _placed(self, probe: int | AlignedImage, code: str, made: Projection) -> np.ndarray:
        if isinstance(probe, int):
            return made.points[probe]
        return made.place(self._spaces.vector(probe, code)[None], self._spaces.members(code))[0]

    def _rows_with(self, rows: np.ndarray | slice, results: Mapping[str, Any]) -> pd.DataFrame:
        """A label that has the name of a result steps aside, as `similarity (label)`."""
        table = self.collection.table.iloc[rows]
        table = table.rename(columns={name: f"{name} (label)" for name in results if name in table})
        for place, (name, values) in enumerate(results.items(), start=2):
            table.insert(place, name, values)
        return table

    def _pictures(self, rows: Sequence[int] | np.ndarray) -> list[np.ndarray]:
        return [load_photo(thumbnail) for thumbnail in self._examined.thumbnails(list(rows))]

    def _check_unchanged(self, place: int) -> None:
        """Before a member is read anew, as it might no longer be what a page shows."""
        one = self.collection.select([row := self._row_at(place)])
        if not one.origin.prepared and not self._examined.keys(np.array([row]))[0].endswith(
            digests_of(one)[0] or "gone"
        ):
            path = one.table["path"].iloc[0]
            raise StudioError(f"{path} has changed or gone since it was opened: start the studio again.")

    def _row_at(self, place: int) -> int:
        """The row of the image at this place of the whole collection."""
        if not 0 <= place < len(self._whole):
            raise StudioError(f"{self._whole.name} has no image number {place}: choose another.")
        row = int(np.searchsorted(self._places, place))
        if row == len(self._places) or self._places[row] != place:
            reason = self.skipped["reason"].iloc[place - row]
            raise StudioError(f"{self._whole.table['id'].iloc[place]} was skipped. {reason}")
        return row
