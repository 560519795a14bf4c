"""An adversary reads labels from a code, and the code's encoder hides them (equations 2 and 3)."""

from torch import Tensor, nn
from torch.func import functional_call

from studio.data.labels import Labels
from studio.devices import constant
from studio.methods.flf.batches import Batch
from studio.methods.flf.network import FlfNetwork
from studio.methods.flf.settings import FlfSettings
from studio.models.label_losses import confusion, cross_entropy


class Adversary:
    """`labels` are some or all of the columns of `reads`, which is y or s."""

    def __init__(
        self, reads: str, code: str, labels: Labels, network: FlfNetwork, settings: FlfSettings
    ) -> None:
        self.reads, self.code, self.labels, self.confusion = reads, code, labels, settings.confusion
        self.columns = tuple(getattr(network, reads).columns.index(name) for name in labels.columns)
        size, layers = network.code_sizes[code], list[nn.Module]()
        for width in settings.adversary_hidden:
            layers += [nn.Linear(size, width), nn.LeakyReLU(0.2)]
            size = width
        self.network = nn.Sequential(*layers, nn.Linear(size, labels.width))

    def discriminator_loss(self, logits: Tensor, batch: Batch) -> Tensor:
        """With `confusion`, all values of a label weigh alike, so that a blind guess is a uniform one."""
        numbers, weights = (batch.s, batch.s_weights) if self.reads == "s" else (batch.y, batch.y_weights)
        columns = constant(self.columns, numbers.device)
        return cross_entropy(
            logits, numbers[:, columns], self.labels, weights[:, columns] if self.confusion else None
        )

    def encoder_loss(self, codes: dict[str, Tensor], batch: Batch) -> Tensor:
        """The paper's is the negated discriminator loss. Ours, with `confusion`, has a lower bound."""
        logits = frozen_forward(self.network, codes[self.code])
        return confusion(logits, self.labels) if self.confusion else -self.discriminator_loss(logits, batch)


def frozen_forward(part: nn.Module, *inputs: Tensor) -> Tensor:
    """The part's output, with gradients for its inputs and none for its own weights."""
    fixed = {name: weights.detach() for name, weights in part.named_parameters()}
    return functional_call(part.eval(), fixed, inputs).float()
