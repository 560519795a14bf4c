"""What a DAG run measures and draws as it goes."""

from pathlib import Path

import numpy as np

from studio.data.aligned_set import AlignedSet
from studio.evaluation.measures.swap import follows, make_swaps
from studio.evaluation.measures.verification import fold_accuracies, pair_scores
from studio.evaluation.pairs import draw_pairs
from studio.faces.photo import save_photo
from studio.faces.sheet import sheet
from studio.loop.step import as_tensors, uploaded
from studio.methods.dag.batches import DagBatches
from studio.models.encoder import Encoder
from studio.models.network import to_pixels

_MAX_IMAGES, _PER_PERSON, _SWAPS, _SHOWN = 4000, 5, 500, 12


class Validation:
    """Verification and the swap test, on a fixed sample of the validation split."""

    def __init__(self, data: AlignedSet, people: np.ndarray, own_shape: bool) -> None:
        table = data.collection.table
        sample = np.flatnonzero(table.groupby(people).cumcount() < _PER_PERSON)
        sample = sample[np.argsort(people[sample], kind="stable")][:_MAX_IMAGES]
        self.data, self.own_shape = data.select(sample), own_shape
        self.pairs = draw_pairs(people[sample])
        self.swaps = make_swaps(self.data, people[sample], _SWAPS, own_shape) if len(sample) else None

    def __call__(self, model: Encoder) -> dict[str, float]:
        scores = {}
        codes = model.encode(self.data)
        if self.pairs:
            accuracies = fold_accuracies(pair_scores(codes["identity"], self.pairs), self.pairs)
            scores["validation: verification"] = float(accuracies.mean())
            if self.own_shape:
                accuracies = fold_accuracies(pair_scores(codes["geometry"], self.pairs), self.pairs)
                scores["validation: geometry verification"] = float(accuracies.mean())
        if self.swaps:
            swapped = model.encode_squares(self.swaps.squares)
            for name in ("appearance", "geometry"):
                scores[f"validation: {name} {'own-shape ' * self.own_shape}swap test"] = follows(
                    name, codes[name], swapped[name], self.swaps
                )[1]
        return scores


def draw_sample_pairs(batches: DagBatches, path: Path) -> None:
    """A batch as the network sees it. Rows: x, its donor x', and x' warped to the shape of x."""
    count, shown = batches.settings.batch_size, min(_SHOWN, batches.warped_count or _SHOWN)
    loaded = as_tensors(batches.load(0, np.random.default_rng(0)), batches.device)
    images = batches.augmented(uploaded(loaded, batches.device)).images
    pixels = to_pixels(images)
    rows = [pixels[start : start + min(shown, count)] for start in range(0, len(pixels), count)]
    labels = ["face", "donor" if batches.warped_count else "another face", "donor, warped\nto the face"]
    save_photo(sheet(rows, 2 * pixels.shape[1], labels[: len(rows)]), path)
