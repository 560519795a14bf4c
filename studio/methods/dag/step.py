"""One step of DAG: L = L_id + lambda_a L_a + lambda_g L_g."""

import numpy as np
import torch
import torch.nn.functional as F
from accelerate import Accelerator
from torch import Tensor, nn

from studio.devices import placed
from studio.loop.step import Arrays, Step, Tensors, Update
from studio.methods.dag import losses
from studio.methods.dag.batches import DagBatches
from studio.methods.dag.network import DagNetwork
from studio.methods.dag.settings import DagSettings
from studio.models import heads
from studio.training.optimising import decay_groups, linear_share


class _WithHead(nn.Module):
    def __init__(self, network: DagNetwork, head: nn.Module) -> None:
        super().__init__()
        self.network, self.head = network, head

    def forward(self, images: Tensor, labels: Tensor, step: int) -> dict[str, Tensor]:
        codes = self.network(images)
        with torch.autocast(images.device.type, enabled=False):  # half precision would blur the margin
            return {**codes, "logits": self.head(codes["identity"][: len(labels)].float(), labels, step)}


class DagStep(Step):
    def __init__(
        self,
        network: DagNetwork,
        batches: DagBatches,
        accelerator: Accelerator,
    ) -> None:
        self.batches, self.settings = batches, batches.settings
        self.processes = accelerator.num_processes
        whole = _WithHead(network, _head(self.settings, int(batches.people.max()) + 1))
        placed(whole, accelerator.device)
        self.networks: dict[str, nn.Module] = {"dag": whole}
        self.optimisers = {"dag": _optimiser(self.settings, whole)}

    def load(self, turn: int, rng: np.random.Generator) -> Arrays:
        return self.batches.load(turn, rng)

    def step(self, step: int, loaded: Tensors, update: Update) -> dict[str, Tensor]:
        settings, count, warps = self.settings, self.settings.batch_size, self.batches.warped_count
        images, shapes, labels = self.batches.augmented(loaded)
        out = self.networks["dag"](images, labels, step)
        terms = {"identity loss": (1.0, F.cross_entropy(out["logits"], labels))}
        a, g = out["appearance"], out["geometry"]
        face, donor, warped = slice(warps), slice(count, count + warps), slice(2 * count, None)
        if warps:
            terms["appearance loss"] = settings.appearance_weight, losses.appearance_loss(a[donor], a[warped])
        if warps and settings.own_shape:
            loss = losses.own_geometry_loss(g[face], g[donor], g[warped])
            # The ranking learns from a few hard cases, whose noise would drown the other losses early on.
            eased = 0.1 + 0.9 * (step / settings.steps) ** 2
            terms["geometry loss"] = eased * settings.geometry_weight, loss
            # In a real face, its sex or colouring would hint at its shape. In a warped one they do not.
            terms["shape loss"] = (
                settings.shape_weight,
                losses.direction_loss(g[warped], loaded["own_shapes"]),
            )
        elif warps:
            margin = settings.alpha * losses.landmark_disparity(shapes[face], shapes[donor])
            loss = losses.geometry_loss(g[face], g[donor], g[warped], margin)
            terms["geometry loss"] = settings.geometry_weight, loss
        if settings.shape_weight and not (settings.baseline or settings.own_shape):
            terms["shape loss"] = settings.shape_weight, losses.shape_loss(g, shapes)
        if settings.teacher:
            taught = losses.direction_loss(out["identity"][: 2 * count], loaded["teacher"])
            terms["teacher loss"] = settings.teacher_weight, taught
        total = torch.stack([weight * loss for weight, loss in terms.values()]).sum()
        update("dag", total)
        return {"loss": total, **{name: loss for name, (_, loss) in terms.items()}}

    def learning_rate(self, optimiser: str, step: int) -> float:
        settings = self.settings
        if settings.schedule == "epochs":
            epochs = step * settings.batch_size * self.processes // len(self.batches.people)
            return max(settings.learning_rate * 0.9 ** (epochs // 5), 1e-6)
        return settings.learning_rate * linear_share(step, settings.steps)


def _head(settings: DagSettings, classes: int) -> nn.Module:
    if settings.head == "cosface":
        return heads.CosFace(settings.identity_size, classes, settings.scale, settings.margin)
    return {"softmax": heads.Softmax, "sphereface": heads.SphereFace}[settings.head](
        settings.identity_size, classes
    )


def _optimiser(settings: DagSettings, network: nn.Module) -> torch.optim.Optimizer:
    groups = decay_groups(network, settings.weight_decay)
    if settings.optimiser == "sgd":
        return torch.optim.SGD(groups, settings.learning_rate, momentum=0.9)
    return torch.optim.AdamW(groups, settings.learning_rate, betas=(0.9, 0.99), fused=True)
