"""A trained network with its preprocessing: what `load_model` returns."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from io import IOBase
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import ArrayLike

from studio.data.collection import Collection
from studio.data.prepared import Prepared
from studio.data.preparing import prepare
from studio.data.preprocessing import Preprocessing
from studio.errors import StudioError
from studio.faces.face import FaceSource
from studio.markup import cell_output, html_table
from studio.models.dag import CODES, DagNetwork
from studio.models.flf import FlfNetwork, probabilities
from studio.models.similarity import cosines
from studio.progress import Progress, silent
from studio.tensor_file import checksum

Codes = dict[str, np.ndarray]
_PIXELS_PER_BATCH = 64 * 64 * 64
_ONE_INPUT = (str, bytes, np.ndarray, IOBase)  # iterable, and yet one photo


def to_tensor(images: np.ndarray, device: torch.device) -> torch.Tensor:
    """`(N, S, S, 3)` `uint8` to `(N, 3, S, S)` in [-1, 1]."""
    return torch.from_numpy(np.array(images)).to(device).permute(0, 3, 1, 2).float().div_(127.5).sub_(1)


def to_pixels(images: torch.Tensor) -> np.ndarray:
    """The inverse of `to_tensor`. One channel becomes three."""
    levels = ((images.float() + 1) * 127.5).round().clamp(0, 255).byte()
    return levels.expand(-1, 3, -1, -1).permute(0, 2, 3, 1).contiguous().cpu().numpy()


def _code_tables(given: dict[str, ArrayLike], sizes: dict[str, int]) -> list[np.ndarray]:
    tables = []
    for name, code in given.items():
        try:
            table = np.atleast_2d(np.asarray(code, np.float32))
        except (TypeError, ValueError):
            table = np.empty((0, 0), np.float32)
        if table.shape[1:] != (sizes[name],) or not np.isfinite(table).all():
            raise StudioError(
                f"{name} must have rows of {sizes[name]} finite numbers: take it from this model's `encode`."
            )
        tables.append(table)
    if len(counts := {len(table) for table in tables} - {1}) > 1:
        raise StudioError(
            f"d, s and l have {', '.join(str(len(t)) for t in tables)} rows: give as many of each, or one."
        )
    return [np.broadcast_to(table, (min(counts, default=1), table.shape[1])) for table in tables]


def as_many(inputs: Any) -> Iterable[FaceSource]:
    stack = isinstance(inputs, np.ndarray) and inputs.ndim == 4
    return (
        inputs if stack or (isinstance(inputs, Iterable) and not isinstance(inputs, _ONE_INPUT)) else [inputs]
    )


@dataclass(eq=False, repr=False)
class Model:
    """A trained model. `name` is what tables call it, and `codes` lists what `encode` returns."""

    name: str
    _network: DagNetwork | FlfNetwork
    _preprocessing: Preprocessing
    _config: dict[str, Any]
    _folder: Path | None = None

    codes = CODES

    def __post_init__(self) -> None:
        self.codes = tuple(self._network.code_sizes)

    @property
    def attributes(self) -> list[str]:
        """The names of the columns of `s`. A category has one `name=value` for each of its values."""
        return self._flf.s.names if "s" in self.codes else []

    def __repr__(self) -> str:
        return f"Model({self.name!r}, codes: {', '.join(self.codes)}, on {self._device})"

    def _repr_html_(self) -> str:
        training, size = self._config["training"], self._network.shape.crop[2]
        facts = {
            "Codes": ", ".join(f"{name} ({width})" for name, width in self._network.code_sizes.items()),
            "Attributes in s": ", ".join(self.attributes[:40]),
            "Takes": (
                f"{'aligned faces' if self._preprocessing.align == 'face' else 'whole images'}, at "
                f"{size} pixels"
            ),
            "Trained on": f"{training['data']}, for {training['steps_done']:,} steps",
            **{name: f"{value:.2%}" for name, value in self._config["scores"].items()},
            "Runs on": str(self._device),
        }
        table = html_table([["", ""], *(fact for fact in facts.items() if fact[1])], 2)
        return cell_output(
            f"{self.name} ({self._config['method'].upper()})", table, note=" ".join(self._config["terms"])
        )

    def encode(self, inputs: Iterable[FaceSource] | FaceSource | Collection) -> Codes:
        """An array per code, with a row per input. An unusable input raises an error that names it."""
        if isinstance(inputs, Collection):
            prepared = prepare(inputs, self._preprocessing)
            if len(prepared) < len(inputs):
                raise StudioError(prepared.skipped["reason"].iloc[0])
            return self._encode_prepared(prepared)
        squares = self._squares(as_many(inputs))
        return self._encode_batches(map(np.stack, iter(lambda: list(islice(squares, self._batch_size)), [])))

    @torch.no_grad()
    def decode(self, d: ArrayLike, s: ArrayLike, l: ArrayLike) -> np.ndarray:  # noqa: E741 (the paper's name)
        """FLF's images for these codes: `(N, H, W, 3)` `uint8`. A code with one row serves for all rows."""
        network = self._network
        if not (isinstance(network, FlfNetwork) and network.decodes):
            raise StudioError(f"{self.name} has no decoder: use an FLF model, such as flf-faces.")
        codes = _code_tables({"d": d, "s": s, "l": l}, network.code_sizes)
        side = network.shape.crop[2]
        images = np.empty((len(codes[0]), side, side, 3), np.uint8)
        for start in range(0, len(images), self._batch_size):
            rows = slice(start, start + self._batch_size)
            images[rows] = to_pixels(
                network.decoder(*(torch.tensor(c[rows], device=self._device) for c in codes))
            )
        return images

    @torch.no_grad()
    def _classify(self, d: np.ndarray) -> np.ndarray:
        """What FLF's own classifier reads in each column of y."""
        batches = torch.tensor(d, device=self._device).split(1024)
        read = (probabilities(self._flf.classify(batch), self._flf.y).cpu().numpy() for batch in batches)
        return np.concatenate(list(map(self._flf.y.decided, read)))

    def _checksum(self) -> str:
        return checksum(self._network.state_dict())

    def _seen(self, squares: np.ndarray) -> np.ndarray:
        """The part of each prepared square that the network sees, as it sees it."""
        return to_pixels(self._network.cropped(to_tensor(squares, torch.device("cpu"))))

    def _similarities(self, face: FaceSource, others: list[FaceSource]) -> Codes:
        """Per code, the cosine of `face` to each of `others`."""
        return {name: cosines(code[0], code[1:]) for name, code in self.encode([face, *others]).items()}

    def _squares(self, inputs: Iterable[FaceSource]) -> Iterator[np.ndarray]:
        for position, source in enumerate(inputs):
            try:
                yield self._preprocessing(source)[0]
            except StudioError as error:
                raise type(error)(str(error).replace("the given image", f"input {position}")) from None

    def _encode_prepared(
        self, prepared: Prepared, mirror: bool = False, progress: Progress = silent
    ) -> Codes:
        def batches() -> Iterator[np.ndarray]:
            for start in range(0, len(prepared), self._batch_size):
                images = prepared.images(slice(start, start + self._batch_size))
                yield images[:, :, ::-1] if mirror else images
                progress(f"Encoding with {self.name}", start + len(images), len(prepared))

        return self._encode_batches(batches())

    def _encode_squares(self, images: np.ndarray) -> Codes:
        starts = range(0, len(images), self._batch_size)
        return self._encode_batches(images[start : start + self._batch_size] for start in starts)

    @torch.no_grad()
    def _encode_batches(self, batches: Iterable[np.ndarray]) -> Codes:
        network = self._network
        parts = {name: [np.empty((0, size), np.float32)] for name, size in network.code_sizes.items()}
        for images in batches:
            for name, code in network(network.cropped(to_tensor(images, self._device))).items():
                parts[name].append(code.float().cpu().numpy())
        return {name: np.concatenate(arrays) for name, arrays in parts.items()}

    @property
    def _flf(self) -> FlfNetwork:
        assert isinstance(self._network, FlfNetwork)
        return self._network

    @property
    def _device(self) -> torch.device:
        return next(self._network.parameters()).device

    @property
    def _batch_size(self) -> int:
        return max(8, _PIXELS_PER_BATCH // self._preprocessing.size**2)
