"""An FLF batch: images, their labels, and a disturbed copy for the parts that only classify."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from studio.data.aligned_set import AlignedSet
from studio.loop.batches import batch_rows
from studio.methods.flf.network import FlfNetwork, greyed
from studio.methods.flf.settings import FlfSettings
from studio.models.label_losses import balancing_weights
from studio.models.network import to_tensor
from studio.training import augment
from studio.training.batch_warp import sample


class Batch(NamedTuple):
    images: Tensor  # what is rebuilt
    disturbed: Tensor  # the same, moved, recoloured and patched
    y: Tensor
    s: Tensor
    s_outputs: Tensor  # s as the decoder takes it, with NaN for a missing label
    y_weights: Tensor
    s_weights: Tensor


class FlfBatches:
    def __init__(
        self, data: AlignedSet, network: FlfNetwork, settings: FlfSettings, device: torch.device
    ) -> None:
        self.data, self.labels, self.settings, self.device = data, network.s, settings, device
        self.y, self.s = (labels.numbers(data.collection.table) for labels in (network.y, network.s))
        self.cropped = network.cropped
        self.pool = np.arange(len(data))
        if settings.balance:  # rarer combinations of s are repeated until all are as common
            groups = np.unique(self.s, axis=0, return_inverse=True)[1].ravel()
            counts = np.bincount(groups)
            self.pool = self.pool.repeat((counts.max() / counts).round().astype(int)[groups])
        self.weights = [balancing_weights(torch.from_numpy(n[self.pool])) for n in (self.y, self.s)]
        classes = np.unique(self.y, axis=0, return_inverse=True)[1].ravel()
        self._by_class, self._class_sizes = np.argsort(classes, kind="stable"), np.bincount(classes)[classes]
        self._class_starts = np.searchsorted(classes[self._by_class], classes)

    def __call__(self, turn: int, rng: np.random.Generator) -> Batch:
        settings = self.settings
        places = batch_rows(len(self.pool), settings.batch_size, turn, settings.seed)
        rows = self.pool[places]
        images, s = to_tensor(self.data.images(rows), self.device), self.labels.outputs(self.s[rows])
        if settings.blend:
            # Light adds up, so a blend of two shots of one scene is that scene under both lights.
            others = self._by_class[self._class_starts[rows] + rng.integers(self._class_sizes[rows])]
            shares = rng.uniform(0, settings.blend, (len(rows), 1)).astype(np.float32)
            second = to_tensor(self.data.images(others), self.device)
            images = images.lerp(second, self._tensor(shares)[..., None, None])
            s += shares * (self.labels.outputs(self.s[others]) - s)
        where = augment.jittered_places(len(rows), settings.crop, settings.jitter, self.device)
        images, moved = self.cropped(images), sample(images, where)
        if settings.mirror:
            flip = self._tensor(rng.random(len(rows)) < 0.5)[:, None, None, None]
            images, moved = (each.flip(3).where(flip, each) for each in (images, moved))
        moved = greyed(moved) if settings.grey else moved
        draws = (2 * torch.rand(len(rows), 3, device=self.device) - 1) * settings.colour_jitter
        disturbed = augment.with_blank_patches(augment.recoloured(moved.contiguous(), draws), settings.erase)
        return Batch(
            *(each.contiguous(memory_format=torch.channels_last) for each in (images, disturbed)),
            *map(self._tensor, (self.y[rows], self.s[rows], s)),
            *(weights[places].to(self.device) for weights in self.weights),
        )

    def _tensor(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(array).to(self.device)
