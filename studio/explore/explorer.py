"""`studio.Explorer`: the public face of an `EncodedCollection`."""

from collections.abc import Iterable, Mapping

import pandas as pd
import torch

from studio.data.opening import CollectionSource, open_collection
from studio.errors import StudioError
from studio.explore.encoded import EncodedCollection
from studio.explore.projection import MapSettings
from studio.faces.face import FaceSource
from studio.models.model import as_many
from studio.models.opening import ModelSource, open_encoders
from studio.progress import Progress, silent

ProbeSource = FaceSource | int


class Explorer:
    """The codes of a collection's images, with their neighbours and maps.

    `model` is whatever `load_model` takes or gives, any object with `encode`, or a file of codes.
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
        encoder, *more = open_encoders(model, device)
        if more:
            raise StudioError("An Explorer takes one model: make one for each.")
        self.encoded = encoded = EncodedCollection(encoder, whole, progress)  # not public
        self.collection, self.codes, self.skipped = encoded.collection, encoded.codes, encoded.skipped
        self._progress = progress

    def __repr__(self) -> str:
        skipped = f", {len(self.skipped):,} skipped" * bool(len(self.skipped))
        return (
            f"Explorer({self.encoded.encoder.name!r} on {self.collection.name!r}, "
            f"{len(self.collection):,} images{skipped}, codes: {', '.join(self.codes)})"
        )

    def neighbours(
        self,
        probe: ProbeSource | Mapping[str, ProbeSource],
        code: str | Mapping[str, float] | None = None,
        k: int = 6,
        *,
        other_people: bool = False,
    ) -> pd.DataFrame:
        """The `k` nearest images by cosine, nearest first: `id`, `path`, `similarity` and the labels.

        `probe` is a new photo, or the id, path or row of an image of the collection, which is then not its
        own neighbour. `code` is by default the model's first. `{"appearance": 0.3, "geometry": 0.7}` blends
        two codes, and a probe such as `{"appearance": me, "geometry": you}` takes each from another face.
        `other_people` leaves out every image of the probe's person.
        """
        named = self.encoded.code_named
        if code is None:
            code = dict.fromkeys(probe, 1.0) if isinstance(probe, Mapping) else next(iter(self.codes))
        weights = {named(n): w for n, w in (code if isinstance(code, Mapping) else {code: 1}).items()}
        if isinstance(probe, Mapping):
            probes = {named(name): self.encoded.probe_of(each) for name, each in probe.items()}
            if missing := weights.keys() - probes.keys():
                raise StudioError(
                    f"The probe gives no face for {missing.pop()}: add one, or leave that code out."
                )
        else:
            probes = dict.fromkeys(weights, self.encoded.probe_of(probe))
        nearest = self.encoded.search(probes, weights, k, other_people)
        return self.encoded.table_with(nearest.rows, {"similarity": nearest.similarities})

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
        code = self.encoded.code_named(code)
        settings = MapSettings(method, seed, n_neighbors, min_dist, perplexity)
        projection = self.encoded.project(code, settings, self._progress)
        x, y = projection.points.T
        table = self.encoded.table_with(slice(None), {"map_x": x, "map_y": y})
        about = {"code": code, "method": projection.method, **settings.used}
        table.attrs = about | {"trustworthiness": projection.trustworthiness, "note": projection.note}
        return table

    def place(self, photos: ProbeSource | Iterable[ProbeSource], projection: pd.DataFrame) -> pd.DataFrame:
        """`map_x` and `map_y` of new photos in a map that `project` gave, which stays as it is."""
        about = getattr(projection, "attrs", {})
        if "code" not in about:
            raise StudioError("That is not a map: give what this explorer's `project` returned.")
        fitted = self.encoded.project(about["code"], MapSettings.among(about), self._progress)
        points = [
            self.encoded.position_of(self.encoded.probe_of(p), about["code"], fitted) for p in as_many(photos)
        ]
        return pd.DataFrame(points, columns=["map_x", "map_y"])

    def measures(self) -> pd.DataFrame:
        """`id`, and each image's brightness; for faces also pose, face width and mouth opening."""
        return self.collection.table[["id"]].reset_index(drop=True).join(self.encoded.measures)
