"""An FLF batch: images, their labels, and a disturbed copy for the parts that only classify."""

from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from studio.data.aligned_set import AlignedSet
from studio.devices import laid_out
from studio.loop.batches import batch_rows
from studio.loop.step import Arrays, Tensors
from studio.methods.flf.network import FlfNetwork, greyed
from studio.methods.flf.settings import FlfSettings
from studio.models.label_losses import balancing_weights
from studio.models.network import to_tensor
from studio.training import augment
from studio.training.batch_warp import sample

LABELS = ("y", "s", "s_outputs", "y_weights", "s_weights")


class Batch(NamedTuple):
    images: Tensor  # what is rebuilt
    disturbed: Tensor  # the same, moved, recoloured and patched
    y: Tensor
    s: Tensor
    s_outputs: Tensor  # s as the decoder takes it, with NaN for a missing label
    y_weights: Tensor
    s_weights: Tensor
    heads: Any = None  # for a portrait model: the images as `Heads`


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

    def load(self, turn: int, rng: np.random.Generator) -> Arrays:
        settings = self.settings
        rows = self.pool[batch_rows(len(self.pool), settings.batch_size, turn, settings.seed)]
        loaded = {"images": self.data.images(rows), **self.labels_of(rows)}
        if settings.blend:
            # Light adds up, so a blend of two shots of one scene is that scene under both lights.
            others = self.of_the_same_class(rows, rng)
            shares = rng.uniform(0, settings.blend, (len(rows), 1)).astype(np.float32)
            loaded["s_outputs"] += shares * (self.labels.outputs(self.s[others]) - loaded["s_outputs"])
            loaded |= {"others": self.data.images(others), "shares": shares[..., None, None]}
        return loaded | {"flip": rng.random((len(rows), 1, 1, 1)) < 0.5}

    def labels_of(self, rows: np.ndarray) -> Arrays:
        y_weights, s_weights = (each.numpy()[np.searchsorted(self.pool, rows)] for each in self.weights)
        labels = (self.y[rows], self.s[rows], self.labels.outputs(self.s[rows]), y_weights, s_weights)
        return dict(zip(LABELS, labels, strict=True))

    def augmented(self, loaded: Tensors) -> Batch:
        settings, images = self.settings, to_tensor(loaded["images"], self.device)
        if settings.blend:
            images = images.lerp(to_tensor(loaded["others"], self.device), loaded["shares"])
        where = augment.jittered_places(len(images), settings.crop, settings.jitter, self.device)
        images, moved = self.cropped(images), sample(images, where)
        if settings.mirror:
            images, moved = (each.flip(3).where(loaded["flip"], each) for each in (images, moved))
        moved = greyed(moved) if settings.grey else moved
        draws = (2 * torch.rand(len(images), 3, device=self.device) - 1) * settings.colour_jitter
        disturbed = augment.with_blank_patches(augment.recoloured(moved.contiguous(), draws), settings.erase)
        return Batch(laid_out(images), laid_out(disturbed), **{name: loaded[name] for name in LABELS})

    def of_the_same_class(self, rows: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return self._by_class[self._class_starts[rows] + rng.integers(self._class_sizes[rows])]
