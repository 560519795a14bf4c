"""Equations 2 and 3: an adversary reads labels from a code, and the encoder hides them."""

from torch import Tensor, nn

from studio.data.labels import Labels
from studio.models.flf import FlfNetwork
from studio.models.label_losses import confusion, cross_entropy
from studio.training.flf_batches import Batch
from studio.training.flf_settings import FlfSettings


class Game:
    """`labels` are some or all columns of `truth`, which is y or s."""

    def __init__(
        self, truth: str, code: str, labels: Labels, weight: float, network: FlfNetwork, settings: FlfSettings
    ) -> None:
        self.truth, self.code, self.labels, self.weight = truth, code, labels, weight
        self.confusion = settings.confusion
        self.places = [getattr(network, truth).columns.index(name) for name in labels.columns]
        size, layers = network.code_sizes[code], list[nn.Module]()
        for width in settings.adversary_hidden:
            layers += [nn.Linear(size, width), nn.LeakyReLU(0.2)]
            size = width
        self.adversary = nn.Sequential(*layers, nn.Linear(size, labels.width))

    def guessing(self, logits: Tensor, batch: Batch) -> Tensor:
        """The adversary's loss. Against confusion all values weigh alike, so a blind guess is uniform."""
        numbers, weights = (batch.s, batch.s_weights) if self.truth == "s" else (batch.y, batch.y_weights)
        return cross_entropy(
            logits, numbers[:, self.places], self.labels, weights[:, self.places] if self.confusion else None
        )

    def hiding(self, logits: Tensor, batch: Batch) -> Tensor:
        """The encoder's loss."""
        return confusion(logits, self.labels) if self.confusion else -self.guessing(logits, batch)
