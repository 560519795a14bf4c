"""Fitting the linear model that a portrait run starts from."""

import numpy as np
import torch
from torch import Tensor

from studio.data.labels import Labels
from studio.methods.flf.portrait.batches import PortraitBatches
from studio.methods.flf.portrait.linear import Encoded
from studio.methods.flf.portrait.measuring import Heads
from studio.methods.flf.portrait.network import PortraitNetwork
from studio.progress import Progress

_MAX_IMAGES, _PIXELS_FOR_PATCHES = 40_000, 2**24


@torch.no_grad()
def fit_linear_model(
    network: PortraitNetwork, batches: PortraitBatches, tuning: bool, progress: Progress
) -> None:
    """A model that is fine-tuned with the same s keeps its directions of d, on which its networks rely."""
    table, device = batches.data.collection.table, batches.device
    rows = np.argsort(batches.y[:, 0], kind="stable")[:_MAX_IMAGES]
    people = torch.from_numpy(np.unique(batches.y[rows, 0], return_inverse=True)[1]).to(device)

    def encoded(heads: Heads, s: Tensor) -> Encoded:
        return network.linear.encode(heads, s.where(s.isfinite(), network.linear.s_mean))

    regression = None
    if network.decodes:
        others = Labels.found(table, batches.settings.confounders)
        s, confounders = (
            torch.from_numpy(each.outputs(each.numbers(table)[rows])).to(device)
            for each in (network.s, others)
        )
        heads = (each for each, _ in batches.each_of(rows, progress))
        regression = network.linear.fit_effects(heads, s, confounders, network.s, people)
    if not tuning:
        network.linear.fit_identity(lambda: batches.each_of(rows, progress), people, regression)
        # The classifier starts from each person's mean, in the linear part of d.
        centres = network.classifier.get_parameter("weight")
        means = torch.zeros_like(centres)
        codes = (encoded(h, s).d for h, s in batches.each_of(rows, progress))
        means[:, : network.linear.d_size].index_add_(
            0, torch.from_numpy(batches.y[rows, 0]).to(device), torch.cat(list(codes))
        )
        centres.add_(0.3 * torch.nn.functional.normalize(means))
        if network.decodes and network.decoder.patches:
            some = rows[:: 1 + len(rows) * network.size**2 // _PIXELS_FOR_PATCHES]
            rests = (network.rest_for_l(encoded(h, s), h) for h, s in batches.each_of(some, progress))
            network.decoder.patches.fit(torch.cat(list(rests)))
