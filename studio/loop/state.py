"""Everything that a run needs to carry on, in one file that is replaced whole."""

from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

import torch

from studio.errors import StudioError
from studio.tensor_file import read_tensors, write_tensors


class RunState:
    def __init__(
        self,
        networks: Mapping[str, torch.nn.Module],
        optimisers: Mapping[str, torch.optim.Optimizer],
        scaler: torch.amp.GradScaler | None,
    ) -> None:
        self.networks, self.optimisers, self.scaler = torch.nn.ModuleDict(networks), dict(optimisers), scaler

    def is_finite(self) -> bool:
        return all(tensor.isfinite().all() for tensor in self.networks.state_dict().values())

    def share_statistics(self) -> None:
        """Give every process the first one's batch norm statistics, which are the ones that get saved.

        DistributedDataParallel would do so at each forward pass, and so overwrite buffers that the coming
        backward pass still needs.
        """
        if statistics := [each for name, each in self.networks.named_buffers() if "running_" in name]:
            torch.distributed.broadcast(joined := torch.cat(statistics), src=0)
            for each, shared in zip(
                statistics, joined.split([len(each) for each in statistics]), strict=True
            ):
                each.copy_(shared)

    def save(self, path: Path, steps_done: int) -> None:
        tensors = {f"network/{key}": value for key, value in self.networks.state_dict().items()}
        for name, optimiser in self.optimisers.items():
            for index, slots in optimiser.state_dict()["state"].items():
                tensors |= {f"optimiser/{name}/{index}/{slot}": value for slot, value in slots.items()}
        write_tensors(
            path, tensors, {"steps": steps_done, "scaler": self.scaler and self.scaler.state_dict()}
        )

    def load(self, path: Path) -> int:
        """Returns the number of steps done."""
        tensors, notes = read_tensors(path)
        weights = {}
        slots: dict[str, dict[int, dict[str, torch.Tensor]]] = defaultdict(lambda: defaultdict(dict))
        for key, value in tensors.items():
            match key.split("/"):
                case ["network", name]:
                    weights[name] = value
                case ["optimiser", name, index, slot]:
                    slots[name][int(index)][slot] = value
        try:
            self.networks.load_state_dict(weights)
        except RuntimeError as error:
            raise StudioError(
                f"{path} does not fit this run's settings: restore the run from a copy."
            ) from error
        for name, optimiser in self.optimisers.items():
            optimiser.load_state_dict({**optimiser.state_dict(), "state": slots[name]})
            # A fused optimiser needs each slot in its parameter's memory layout, which the file lacks.
            for parameter, kept in optimiser.state.items():
                for slot, value in kept.items():
                    if value.shape == parameter.shape:
                        kept[slot] = torch.empty_like(parameter).copy_(value)
        if self.scaler and notes["scaler"]:
            self.scaler.load_state_dict(notes["scaler"])
        return int(notes["steps"])
