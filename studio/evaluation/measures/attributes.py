"""The DAG paper's attribute transfer: a linear layer on a network that is frozen (A) or tuned (B)."""

import copy
from collections.abc import Callable, Iterator

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from studio.data.aligned_set import AlignedSet
from studio.data.collection import binary_columns
from studio.evaluation.context import Context, UnmeasurableError
from studio.loop.batches import batch_rows
from studio.loop.hardware import start_accelerator
from studio.loop.loop import Loop
from studio.loop.step import Arrays, Step, Tensors, Update
from studio.models.checkpoint import Checkpoint
from studio.models.encoder import Codes
from studio.models.network import Network, to_tensor
from studio.models.scores import Measure, Score
from studio.progress import Progress

_JOINED = ("appearance", "geometry")  # the paper's predictor reads these codes together
BOTH = "+".join(_JOINED)
PAPER_EPOCHS = 40
_BATCH, _RATE, _TRUNK_SHARE = 128, 0.01, 0.1


def frozen_transfer(context: Context) -> Iterator[Score]:
    names, known, true = _attribute_labels(context)
    for encoder in context.encoders:
        training, tested = (
            _with_both(images.codes(encoder)) for images in (context.training, context.tested)
        )
        for code in training:
            predicted = frozen(training[code], known, tested[code], context.progress)
            yield from _scores(encoder.name, code, "attributes, frozen", names, predicted, true)


def tuned_transfer(context: Context) -> Iterator[Score]:
    models = [m for m in context.encoders if isinstance(m, Checkpoint) and set(_JOINED) <= set(m.code_sizes)]
    if not models:
        raise UnmeasurableError("only the studio's own DAG models can be fine-tuned")
    names, known, true = _attribute_labels(context)
    for model in models:
        training, tested = context.training.images(model), context.tested.images(model)
        predicted = fine_tuned(model, training, known, tested, context.epochs, context.progress)
        yield from _scores(model.name, BOTH, "attributes, fine-tuned", names, predicted, true)


def _attribute_labels(context: Context) -> tuple[list[str], np.ndarray, np.ndarray]:
    """The yes-or-no columns, and their values in the training images and in the tested ones."""
    training, tested = context.training.table, context.tested.table
    if not (names := [name for name in binary_columns(training) if tested[name].notna().any()]):
        raise UnmeasurableError("it needs yes-or-no columns, such as CelebA's attributes")
    known, true = (table[names].to_numpy(float, na_value=np.nan) for table in (training, tested))
    return names, known, true


def _with_both(codes: Codes) -> Codes:
    return codes | {BOTH: np.hstack([codes[n] for n in _JOINED])} if set(_JOINED) <= set(codes) else codes


def _scores(
    model: str, code: str, kind: str, names: list[str], predicted: np.ndarray, true: np.ndarray
) -> Iterator[Score]:
    each = (predicted == true).sum(axis=0) / np.isfinite(true).sum(axis=0)
    for name, accuracy in zip(["", *names], [each.mean(), *each], strict=True):
        yield Score(model, code, Measure(kind, name), accuracy, len(true))


class _Transfer(Step):
    def __init__(
        self,
        trunk: nn.Module,
        layer: nn.Module,
        inputs: Callable[[np.ndarray], np.ndarray],
        labels: np.ndarray,
    ) -> None:
        self.inputs, self.labels, self.device = inputs, labels, next(layer.parameters()).device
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

    def load(self, turn: int, rng: np.random.Generator) -> Arrays:
        rows = batch_rows(len(self.labels), _BATCH, turn, seed=0)
        return {"inputs": self.inputs(rows), "labels": self.labels[rows].astype(np.float32)}

    def step(self, step: int, loaded: Tensors, update: Update) -> Tensors:
        logits, labels = self.networks["transfer"](loaded["inputs"]), loaded["labels"]
        # One logit per attribute is the paper's two-way softmax. Each has its own loss, so they add.
        each = F.binary_cross_entropy_with_logits(logits, labels.nan_to_num(), reduction="none")
        loss = (each * labels.isfinite()).sum(dim=1).mean()
        update("transfer", loss)
        return {"loss": loss}

    def run(self, epochs: int, mixed_precision: bool, progress: Progress, job: str) -> None:
        steps = -(-epochs * len(self.labels) // _BATCH)
        accelerator = start_accelerator(self.device, mixed_precision)
        Loop(self, accelerator, None, seed=0).run(steps, steps, progress, job)


class _BothCodes(nn.Module):
    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, images: Tensor) -> Tensor:
        codes = self.network(self.network.cropped(to_tensor(images, images.device)))
        return torch.cat([codes[name] for name in _JOINED], dim=1)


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
    inputs = ((train - mean) / deviation).astype(np.float32)
    layer = _blank_layer(train.shape[1], labels, torch.device("cpu"))
    transfer = _Transfer(nn.Identity(), layer, lambda rows: inputs[rows], labels)
    transfer.run(PAPER_EPOCHS, False, progress, "Fitting attributes")
    return _predicted(layer, (test - mean) / deviation)


def fine_tuned(
    model: Checkpoint,
    train: AlignedSet,
    labels: np.ndarray,
    test: AlignedSet,
    epochs: int,
    progress: Progress,
) -> np.ndarray:
    """Model B's predictions for the images `test`. It tunes a copy: `model` is left as it was."""
    device, network = model.network.device, copy.deepcopy(model.network).requires_grad_(True)
    layer = _blank_layer(sum(network.code_sizes[name] for name in _JOINED), labels, device)
    _Transfer(
        _BothCodes(network),
        layer,
        train.images,
        labels,
    ).run(epochs, True, progress, f"Fine-tuning {model.name}")
    codes = Checkpoint(model.name, network.eval(), model.preprocessing, model.config).encode(test)
    return _predicted(layer, _with_both(codes)[BOTH])
