"""The DAG paper's attribute transfer: a linear layer on a network that is frozen (A) or tuned (B)."""

import copy
from collections.abc import Callable

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from studio.data.prepared import Prepared
from studio.loop.batches import batch_rows
from studio.loop.hardware import start_accelerator
from studio.loop.loop import Loop
from studio.loop.method import Update
from studio.models.dag import DagNetwork
from studio.models.model import Model, to_tensor
from studio.progress import Progress

BOTH = "appearance+geometry"
PAPER_EPOCHS = 40
_BATCH, _RATE, _TRUNK_SHARE = 128, 0.01, 0.1


class _Transfer:
    def __init__(
        self, trunk: nn.Module, layer: nn.Module, inputs: Callable[[np.ndarray], Tensor], labels: Tensor
    ) -> None:
        self.inputs, self.labels = inputs, labels
        self.networks: dict[str, nn.Module] = {"transfer": nn.Sequential(trunk, layer)}
        groups: list[dict] = [
            {"params": layer.parameters()},
            {"params": trunk.parameters(), "lr_share": _TRUNK_SHARE},
        ]
        self.optimisers: dict[str, torch.optim.Optimizer] = {
            "transfer": torch.optim.SGD(groups, momentum=0.9)
        }

    def learning_rate(self, optimiser: str, step: int) -> float:
        return _RATE * 0.9 ** (step * _BATCH // len(self.labels) // 4)

    def step(self, step: int, rng: np.random.Generator, update: Update) -> dict[str, Tensor]:
        rows = batch_rows(len(self.labels), _BATCH, step, seed=0)
        logits, labels = self.networks["transfer"](self.inputs(rows)), self.labels[rows]
        # One logit per attribute is the paper's two-way softmax. Each has its own loss, so they add.
        each = F.binary_cross_entropy_with_logits(logits, labels.nan_to_num(), reduction="none")
        loss = (each * labels.isfinite()).sum(dim=1).mean()
        update("transfer", loss)
        return {"loss": loss}

    def review(self, steps_done: int) -> dict[str, float]:
        return {}

    def run(self, epochs: int, mixed_precision: bool, progress: Progress, job: str) -> None:
        steps = -(-epochs * len(self.labels) // _BATCH)
        accelerator = start_accelerator(self.labels.device, mixed_precision)
        Loop(self, accelerator, None, seed=0).run(steps, steps, progress, job)


class _BothCodes(nn.Module):
    def __init__(self, network: DagNetwork) -> None:
        super().__init__()
        self.network = network

    def forward(self, images: Tensor) -> Tensor:
        codes = self.network(self.network.cropped(images))
        return torch.cat([codes["appearance"], codes["geometry"]], dim=1)


def _blank_layer(size: int, labels: np.ndarray, device: torch.device) -> nn.Linear:
    layer = nn.Linear(size, labels.shape[1], device=device)
    for weights in layer.parameters():
        nn.init.zeros_(weights)
    return layer


def _predicted(layer: nn.Linear, codes: np.ndarray) -> np.ndarray:
    return codes @ layer.weight.detach().cpu().numpy().T + layer.bias.detach().cpu().numpy() > 0


def frozen(train: np.ndarray, labels: np.ndarray, test: np.ndarray, progress: Progress) -> np.ndarray:
    """Model A's predictions for the codes `test`. `labels` is `(N, attributes)`: 0, 1 or NaN."""
    # Standardised, so that one learning rate suits any model's codes.
    mean, deviation = train.mean(axis=0), train.std(axis=0) + 1e-6
    inputs = torch.from_numpy((train - mean) / deviation).float()
    layer = _blank_layer(train.shape[1], labels, inputs.device)
    transfer = _Transfer(nn.Identity(), layer, lambda rows: inputs[rows], torch.from_numpy(labels).float())
    transfer.run(PAPER_EPOCHS, False, progress, "Fitting attributes")
    return _predicted(layer, (test - mean) / deviation)


def fine_tuned(
    model: Model, train: Prepared, labels: np.ndarray, test: Prepared, epochs: int, progress: Progress
) -> np.ndarray:
    """Model B's predictions for the images `test`. It tunes a copy: `model` is left as it was."""
    device, network = model._device, copy.deepcopy(model._network).requires_grad_(True)
    assert isinstance(network, DagNetwork)
    layer = _blank_layer(2 * network.shape.code_size, labels, device)
    _Transfer(
        _BothCodes(network),
        layer,
        lambda rows: to_tensor(train.images(rows), device),
        torch.from_numpy(labels).float().to(device),
    ).run(epochs, True, progress, f"Fine-tuning {model.name}")
    codes = Model(model.name, network.eval(), model._preprocessing, model._config)._encode_prepared(test)
    return _predicted(layer, np.hstack([codes["appearance"], codes["geometry"]]))


def accuracies(predicted: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Per attribute, over the images that have that label."""
    return (predicted == labels).sum(axis=0) / np.isfinite(labels).sum(axis=0)
