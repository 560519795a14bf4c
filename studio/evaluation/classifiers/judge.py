"""An independent classifier of y and s: it learns from real training images, and teaches no model."""

import hashlib
import json
from contextlib import suppress
from dataclasses import asdict

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from studio.data.aligned_set import AlignedSet
from studio.data.labels import Labels
from studio.devices import laid_out, placed
from studio.errors import StudioError
from studio.evaluation.classifiers.fitting import BATCH, fit, seeded_gradients
from studio.loop.hardware import half_precision
from studio.models.checkpoint import Checkpoint
from studio.models.label_losses import balancing_weights, cross_entropy, log_probabilities
from studio.models.network import to_tensor
from studio.models.trunks import residual_trunk
from studio.progress import Progress
from studio.tensor_file import read_tensors, write_tensors

MAX_STEPS = 1500
_MIN_STEPS, _EPOCHS = 400, 6
_WIDTHS, _UNITS, _FEATURES, _MAX_SIDE = [24, 48, 96, 128], [0, 0, 1, 0], 128, 64


class Judge:
    """Its weights are kept beside the aligned images, for the next model with the same data and labels."""

    def __init__(
        self,
        model: Checkpoint,
        labels: Labels,
        training: AlignedSet,
        progress: Progress,
        max_steps: int | None,
    ) -> None:
        network, self.device, self.labels = model.network, model.network.device, labels
        self.side = min(_MAX_SIDE, network.config.crop[2])
        numbers = self.labels.numbers(training.collection.table)
        steps = min(max(_MIN_STEPS, _EPOCHS * len(training) // BATCH), MAX_STEPS, max_steps or MAX_STEPS)
        with seeded_gradients():
            self.network = placed(
                nn.Sequential(
                    residual_trunk(_WIDTHS, _UNITS, batch_norm=True),
                    nn.Flatten(),
                    nn.Linear(_WIDTHS[-1] * (-(-self.side // 2 ** len(_WIDTHS))) ** 2, _FEATURES),
                    nn.BatchNorm1d(_FEATURES),
                    nn.Linear(_FEATURES, self.labels.width),
                ),
                self.device,
            )
            recipe = [
                training.keys(),
                asdict(self.labels),
                [network.config.crop, model.recipe.get("grey"), steps, str(self.network)],
            ]
            key = hashlib.sha256(json.dumps(recipe).encode() + numbers.tobytes()).hexdigest()[:20]
            path = training.folder / f"judge-{key}.safetensors"
            try:
                self.network.eval().load_state_dict(read_tensors(path)[0])
            except StudioError:  # the file is missing or damaged
                self._learn(model, training, torch.from_numpy(numbers), steps, progress)
                with suppress(StudioError):  # the folder may be read-only
                    write_tensors(path, self.network.state_dict())

    @torch.no_grad()
    def __call__(self, images: np.ndarray) -> tuple[dict[str, np.ndarray], np.ndarray]:
        """The label that it reads for each column, and features by which it compares images."""
        batches = (to_tensor(images[row : row + BATCH], self.device) for row in range(0, len(images), BATCH))
        features = torch.cat([self.network[:-1](self._sized(batch, self.side)) for batch in batches])
        read = (
            p.argmax(dim=1).cpu().numpy() for p in log_probabilities(self.network[-1](features), self.labels)
        )
        return dict(zip(self.labels.columns, read, strict=True)), features.cpu().numpy()

    def _learn(
        self, model: Checkpoint, training: AlignedSet, numbers: Tensor, steps: int, progress: Progress
    ) -> None:
        weights, half = balancing_weights(numbers), half_precision(self.device) == "bf16"

        def loss(rows: np.ndarray) -> Tensor:
            images = model.network.cropped(to_tensor(training.images(rows), self.device))
            # Decoded images are soft, so the judge learns from real ones that are blurred by up to a half.
            images = self._sized(
                self._sized(images, round(self.side * (1 - torch.rand(()).item() / 2))), self.side
            )
            images = images.roll(torch.randint(-1, 2, (2,)).tolist(), dims=(2, 3))
            with torch.autocast(self.device.type, torch.bfloat16, enabled=half):
                logits = self.network(images)
            return cross_entropy(
                logits, numbers[rows].to(self.device), self.labels, weights[rows].to(self.device)
            )

        fit(
            self.network,
            loss,
            len(training),
            steps,
            0.004,
            lambda done: progress("Training a judge", done, steps),
        )

    @staticmethod
    def _sized(images: Tensor, side: int) -> Tensor:
        sized = F.interpolate(images, side, mode="bilinear", antialias=images.shape[-1] > 2 * side)
        return laid_out(sized)
