"""Our edit and swap losses: an image that is decoded with another s, or another d, must read as that."""

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from studio.data.labels import Labels
from studio.devices import constant, laid_out
from studio.methods.flf.adversary import frozen_forward
from studio.methods.flf.batches import Batch
from studio.methods.flf.network import FlfNetwork
from studio.models.label_losses import cross_entropy
from studio.training import augment
from studio.training.batch_warp import sample

_SHARE = 0.3  # of a batch is decoded a second time
_JITTER, _DETAIL_PRICE = 0.02, 0.15
_MOST_PRACTICE = 4  # a column is redrawn in proportion to its number of values, up to this


class Classifier(nn.Module):
    """The classifier of y as a part of its own."""

    def __init__(self, network: FlfNetwork) -> None:
        super().__init__()
        self.head, self.classify = network.classifier, network.classify

    def forward(self, d: Tensor, y: Tensor) -> Tensor:
        return self.classify(d, y)


def edit_and_swap_losses(
    network: FlfNetwork,
    batch: Batch,
    codes: tuple[Tensor, ...],
    rebuilt: Tensor,
    editing: bool,
    swapping: bool,
) -> dict[str, Tensor]:
    """These teach only the decoder. It runs in evaluation mode, as it does for a user's edit."""
    d, s, latent = (code.detach() for code in codes)
    count, losses = round(_SHARE * len(d)), {}
    donors = slice(-count, None) if swapping else slice(count)
    wanted, s = _redrawn(batch.s[:count], s[:count], network.s) if editing else (batch.s, s[:count])
    decoded = network.decoder.eval()(d[donors], s, latent[:count]).float().expand(-1, 3, -1, -1)
    with torch.autocast(d.device.type, enabled=False):
        # The image is moved and blurred, so that a fine pattern which only fools a classifier gains nothing.
        places = augment.jittered_places(count, [0, 0, decoded.shape[-1]], _JITTER, d.device)
        moved = laid_out(sample(decoded, places))
    if editing:
        soft = _softened(moved, 0.35 + 0.25 * np.random.default_rng(torch.initial_seed()).random())
        read = frozen_forward(nn.Sequential(network.s_trunk or network.d_trunk, network.s_predictor), soft)
        losses["edit loss"] = cross_entropy(read, wanted, network.s)
        if not swapping:  # without a price on added fine detail, edits would come as a hatching
            change = (decoded - rebuilt[:count].detach()) / 2
            detail = change - _softened(change, 0.25)
            losses["edit loss"] += _DETAIL_PRICE * detail.square().sum() / count
    if swapping:
        again = frozen_forward(nn.Sequential(network.d_trunk, network.d_head, network.d_eraser), moved)
        y = batch.y[donors]
        losses["swap loss"] = cross_entropy(frozen_forward(Classifier(network), again, y), y, network.y)
    return losses


def _softened(images: Tensor, scale: float) -> Tensor:
    if images.is_mps:  # which has no gradient for an antialiased resize
        return _softened(images.cpu(), scale).to(images.device)
    with torch.autocast(images.device.type, enabled=False):
        small = F.interpolate(images, round(scale * images.shape[-1]), mode="bilinear", antialias=True)
        return F.interpolate(small, images.shape[-1], mode="bilinear")


def _redrawn(numbers: Tensor, outputs: Tensor, labels: Labels) -> tuple[Tensor, Tensor]:
    """Both forms of s, with one random column of each row set to another of its values."""
    shares = constant(tuple(min(count, _MOST_PRACTICE) for count in labels.class_counts()), numbers.device)
    chosen = (shares / torch.empty_like(numbers, dtype=torch.float).exponential_()).argmax(
        dim=1
    )  # a weighted draw
    numbers, outputs = numbers.clone(), outputs.clone()
    for place, (span, classes) in enumerate(zip(labels.spans(), labels.class_counts(), strict=True)):
        new = (numbers[:, place] + torch.randint_like(chosen, 1, classes)) % classes
        stated = new[:, None] == torch.arange(classes, device=new.device)[span.start - span.stop :]
        numbers[:, place] = new.where(chosen == place, numbers[:, place])
        outputs[:, span] = stated.float().where((chosen == place)[:, None], outputs[:, span])
    return numbers, outputs
