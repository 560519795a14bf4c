"""The checkpoint format: a folder with weights, a versioned config and a card."""

import os
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch

from studio.atomic import write_text
from studio.data.preprocessing import Preprocessing
from studio.devices import choose_device
from studio.errors import StudioError
from studio.models import catalogue
from studio.models.card import card
from studio.models.dag import DagNetwork, DagShape
from studio.models.flf import FlfNetwork, FlfShape
from studio.models.model import Model
from studio.tensor_file import read_tensors, write_tensors
from studio.versioned import write_versioned

_NETWORKS: dict[str, Any] = {"dag": (DagNetwork, DagShape), "flf": (FlfNetwork, FlfShape)}


class _NothingRandom(torch.overrides.TorchFunctionMode):
    """Drawing first weights on the meta device would import torch's compiler, which takes seconds."""

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if func is torch.nn.init.normal_:
            return (kwargs or {}).get("tensor", *args[:1])
        return func(*args, **(kwargs or {}))


def save_model(model: Model, folder: Path) -> None:
    config = {
        **{key: value for key, value in model._config.items() if key not in ("format", "version")},
        "preprocessing": asdict(model._preprocessing),
        "network": asdict(model._network.shape),
    }
    write_tensors(folder / catalogue.WEIGHTS, model._network.state_dict())
    write_versioned(folder / catalogue.CONFIG, "checkpoint", catalogue.VERSION, config)
    write_text(folder / catalogue.CARD, card(model.name, config))


def load_model(
    source: str | os.PathLike[str] = "dag-faces", device: str | torch.device | None = None
) -> Model:
    """A shipped model by name, or a checkpoint or run folder. It runs on the best device unless told."""
    name, folder = catalogue.find_checkpoint(source)
    config = catalogue.read_config(folder)
    if config["method"] not in _NETWORKS:
        raise StudioError(f"{folder} holds a model of kind {config['method']!r}: upgrade disentangle-studio.")
    weights, _ = read_tensors(folder / catalogue.WEIGHTS)
    try:
        preprocessing = Preprocessing(**config["preprocessing"])
        network_kind, shape_kind = _NETWORKS[config["method"]]
        shape = shape_kind(**config["network"])
        if sum(shape.units) > len(weights) or max(shape.crop[:2]) + shape.crop[2] > preprocessing.size:
            raise ValueError(shape)
        with torch.device("meta"), _NothingRandom():  # takes no memory, whatever sizes the config claims
            network = network_kind(shape)
        network.load_state_dict(weights, assign=True)
    except (TypeError, ValueError, RuntimeError, IndexError, AttributeError) as error:
        raise StudioError(
            f"The config and weights in {folder} do not match: restore both from a copy."
        ) from error
    network.to(choose_device(device), memory_format=torch.channels_last)
    return Model(name, network.eval().requires_grad_(False), preprocessing, config, folder)
