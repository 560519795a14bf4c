"""The checkpoint format: a folder with weights, a versioned config and a card."""

import os
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import torch

from studio.atomic import write_text
from studio.data.aligned_set import Squares
from studio.data.aligning import Preprocessing
from studio.devices import choose_device, exclusive, placed
from studio.errors import StudioError
from studio.locations import shipped_models_dir
from studio.methods import METHODS
from studio.models import catalogue
from studio.models.card import card
from studio.models.encoder import Codes, Encoder, code_tables, codes_to_decode, rows_of
from studio.models.network import Layers, Network, to_pixels, to_tensor
from studio.tensor_file import checksum, read_tensors, write_tensors
from studio.versioned import write_versioned

_PIXELS_PER_BATCH = 64 * 64 * 64  # on a CPU, whose cache must hold the features


class Checkpoint(Encoder):
    """A network that the studio trained, with its preprocessing and the record of its run."""

    preprocessing: Preprocessing

    def __init__(
        self,
        name: str,
        network: Network,
        preprocessing: Preprocessing,
        config: dict[str, Any],
        folder: Path | None = None,
    ) -> None:
        self.name, self.network, self.preprocessing, self.config = name, network, preprocessing, config
        self.code_sizes, self.decodes, self.y, self.s = (
            network.code_sizes,
            network.decodes,
            network.y,
            network.s,
        )
        self.method, self.training, self.report = (
            config["method"],
            config["training"],
            config.get("report", {}),
        )
        self.recipe, self.revision, self.folder = asdict(network.config), network.revision, folder
        self.batch_size = max(
            8, _PIXELS_PER_BATCH * (1 if network.device.type == "cpu" else 16) // preprocessing.size**2
        )
        if home := folder and folder.resolve():
            self.source = home.name if home.parent == shipped_models_dir().resolve() else str(home)

    @torch.no_grad()
    def encode_batch(self, squares: Squares) -> Codes:
        with exclusive(self.network.device):
            return code_tables(self.network.encode(*squares), len(squares.images), self.name)

    @torch.no_grad()
    def decode(self, codes: Mapping[str, Any]) -> np.ndarray:
        if not self.decodes:
            return super().decode(codes)
        tables, side = codes_to_decode(codes, self.code_sizes), self.network.config.crop[2]
        images = np.empty((len(next(iter(tables.values()))), side, side, 3), np.uint8)
        for start in range(0, len(images), self.batch_size):
            rows = slice(start, start + self.batch_size)
            with exclusive(self.network.device):
                images[rows] = self.network.decode(self.tensors(rows_of(tables, rows)))
        return images

    @torch.no_grad()
    def layers(self, codes: Mapping[str, Any]) -> Layers:
        """One decoded image with its parts, for codes of one row each."""
        with exclusive(self.network.device):
            return self.network.layers(self.tensors(codes_to_decode(codes, self.code_sizes)))[0]

    def for_photo(self, own: Codes, codes: Codes) -> Codes:
        tensors = (self.tensors(codes_to_decode(each, self.code_sizes)) for each in (own, codes))
        return {name: code.cpu().numpy() for name, code in self.network.for_photo(*tensors).items()}

    @torch.no_grad()
    def predict_y(self, codes: Codes) -> np.ndarray:
        """The label that the model's own classifier reads in each column of y."""
        starts = range(0, len(next(iter(codes.values()))), 1024)
        batches = (self.tensors(rows_of(codes, slice(start, start + 1024))) for start in starts)
        with exclusive(self.network.device):
            return np.concatenate([self.y.decided(self.network.predict_y(b).cpu().numpy()) for b in batches])

    def tensors(self, codes: Codes) -> dict[str, torch.Tensor]:
        return {name: torch.tensor(code, device=self.network.device) for name, code in codes.items()}

    def seen(self, images: np.ndarray) -> np.ndarray:
        return to_pixels(self.network.cropped(to_tensor(images, torch.device("cpu"))))

    def checksum(self) -> str:
        with exclusive(self.network.device):
            return checksum(self.network.state_dict())

    def save(self, folder: Path, half: bool = False, beside: str = "") -> None:
        """With `half`, tables of weights are stored in half precision.

        `beside` names a shipped model, whose weights are then left out where they are the same.
        """
        weights = self.network.state_dict()
        weights = {name: each.half() if half and each.ndim > 1 else each for name, each in weights.items()}
        config = {key: value for key, value in self.config.items() if key not in ("format", "version")}
        config |= {"preprocessing": asdict(self.preprocessing), "network": self.recipe}
        shared = _shipped_weights(beside)
        own = {name: w for name, w in weights.items() if not (name in shared and w.cpu().equal(shared[name]))}
        write_tensors(folder / catalogue.WEIGHTS, own, beside or None)
        write_versioned(folder / catalogue.CONFIG, "checkpoint", catalogue.VERSION, config)
        write_text(folder / catalogue.CARD, card(self.name, config))


def _shipped_weights(name: str | None) -> dict[str, torch.Tensor]:
    return read_tensors(catalogue.shipped_models()[name] / catalogue.WEIGHTS)[0] if name else {}


class _NothingRandom(torch.overrides.TorchFunctionMode):
    """Skips random initialisation, which on the meta device would import torch's compiler for seconds."""

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if func is torch.nn.init.normal_:
            return (kwargs or {}).get("tensor", *args[:1])
        return func(*args, **(kwargs or {}))


def load_checkpoint(source: str | os.PathLike[str], device: str | torch.device | None = None) -> Checkpoint:
    name, folder = catalogue.find_checkpoint(source)
    config, (weights, beside) = catalogue.read_config(folder), read_tensors(folder / catalogue.WEIGHTS)
    network_type = METHODS[config["method"]].load("network")
    try:
        weights = _shipped_weights(beside) | weights
        preprocessing, layout = Preprocessing(**config["preprocessing"]), config["network"]
        if (
            sum(layout.get("units", [])) > len(weights)
            or max(layout["crop"][:2]) + layout["crop"][2] > preprocessing.size
        ):
            raise ValueError(layout)
        with torch.device("meta"), _NothingRandom():  # takes no memory, whatever sizes the config claims
            network = network_type.build(network_type.config_type(**layout))
        # Shipped weights may be stored in half precision, to save space.
        network.load_state_dict(
            {k: w.float() if w.dtype == torch.half else w for k, w in weights.items()}, assign=True
        )
    except (TypeError, ValueError, RuntimeError, LookupError, AttributeError) as error:
        raise StudioError(
            f"The config and weights in {folder} do not match: restore both from a copy."
        ) from error
    placed(network, choose_device(device))
    return Checkpoint(name, network.eval().requires_grad_(False), preprocessing, config, folder)
