"""What the recipes of the helper networks have in common."""

from pathlib import Path

from torch import Tensor, nn
from torch.optim import Optimizer

from studio.tensor_file import write_tensors
from studio.training.optimising import linear_share


def descend(optimiser: Optimizer, loss: Tensor, peak_rate: float, step: int, steps: int) -> None:
    for group in optimiser.param_groups:
        group["lr"] = peak_rate * linear_share(step, steps)
    optimiser.zero_grad()
    loss.backward()
    optimiser.step()


def save_helper(network: nn.Module, folder: Path, halved: tuple[int, ...] = (4,)) -> None:
    """Weights with any of the `halved` numbers of dimensions are stored in half precision."""
    weights = {
        name: each.half() if each.ndim in halved else each for name, each in network.state_dict().items()
    }
    write_tensors(folder / "model.safetensors", weights)
