"""A portrait batch: pairs of photos of one person each, as textures."""

from collections.abc import Iterator

import numpy as np
import torch

from studio.data.aligned_set import AlignedSet
from studio.faces.shape import mirrored
from studio.loop.batches import batch_rows
from studio.loop.step import Arrays, Tensors, as_tensors, uploaded
from studio.methods.flf.batches import LABELS, Batch, FlfBatches
from studio.methods.flf.network import FlfNetwork
from studio.methods.flf.portrait.measuring import Heads, measured, raw_heads, small_parts
from studio.methods.flf.settings import FlfSettings
from studio.progress import Progress

_CHUNK, _MOST_REPEATS = 32, 4


class PortraitBatches(FlfBatches):
    def __init__(
        self,
        data: AlignedSet,
        network: FlfNetwork,
        settings: FlfSettings,
        device: torch.device,
        progress: Progress,
    ) -> None:
        super().__init__(data, network, settings, device)
        parts = []
        for batch in data.batches(_CHUNK):
            parts.append(small_parts(batch.images, device))
            progress("Finding hair and skin", min(_CHUNK * len(parts), len(data)), len(data))
        self.parts = np.concatenate(parts)
        # The predictor would hardly ever see a rare attribute, such as glasses, so those photos are repeated.
        rarity = self.weights[1][np.unique(self.pool, return_index=True)[1]][
            :, np.equal(network.s.class_counts(), 2)
        ]
        repeats = (
            torch.cat([rarity * 0.6, torch.ones(len(data), 1)], dim=1).amax(dim=1).clamp(max=_MOST_REPEATS)
        )
        self.firsts = np.arange(len(self.pool)).repeat(repeats.round().long().numpy()[self.pool])

    def load(self, turn: int, rng: np.random.Generator) -> Arrays:
        """Row i and row i + N / 2 show one person."""
        settings = self.settings
        firsts = self.pool[
            self.firsts[batch_rows(len(self.firsts), settings.batch_size // 2, turn, settings.seed)]
        ]
        rows = np.concatenate([firsts, self.of_the_same_class(firsts, rng)])
        return self._read(rows, flip=settings.mirror & (rng.random(len(rows)) < 0.5))

    def augmented(self, loaded: Tensors) -> Batch:
        heads = measured(loaded, self.settings.soft_dye)
        return Batch(heads.texture, heads.texture, **{name: loaded[name] for name in LABELS}, heads=heads)

    def each_of(self, rows: np.ndarray, progress: Progress) -> Iterator[tuple[Heads, torch.Tensor]]:
        """These rows in order, with their s. Every second one is mirrored if the settings allow it."""
        for start in range(0, len(rows), _CHUNK):
            some = rows[start : start + _CHUNK]
            loaded = uploaded(
                as_tensors(self._read(some, self.settings.mirror & (some % 2 == 1)), self.device), self.device
            )
            yield measured(loaded, self.settings.soft_dye), loaded["s_outputs"]
            progress("Fitting the linear model", start + len(some), len(rows))

    def _read(self, rows: np.ndarray, flip: np.ndarray) -> Arrays:
        (images, landmarks), parts = self.data.squares(rows), self.parts[rows]
        images[flip], parts[flip] = images[flip, :, ::-1], parts[flip, ..., ::-1]
        landmarks[flip] = mirrored(landmarks[flip], self.settings.size)
        return raw_heads(images, landmarks, parts) | self.labels_of(rows)
