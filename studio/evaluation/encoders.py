"""The three kinds of model that can be evaluated: ours, any `encode`, and a code file."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import pandas as pd
import torch

from studio.data.prepared import Prepared
from studio.errors import StudioError
from studio.faces.face import Face
from studio.faces.shape import mirrored
from studio.models.checkpoint import load_model
from studio.models.code_file import read_codes
from studio.models.model import Codes, Model
from studio.progress import Progress

_BATCH = 256


class HasEncode(Protocol):
    def encode(self, inputs: Any, /) -> Any: ...


@dataclass(frozen=True)
class LiveEncoder:
    """A model that can be shown new images."""

    name: str
    model: Model | HasEncode

    def codes(self, data: Prepared, mirror: bool, progress: Progress) -> Codes:
        parts = []
        for start in range(0, len(data), _BATCH):
            rows = slice(start, start + _BATCH)
            images, landmarks = data.images(rows), data.landmarks(rows)
            if mirror:
                images, landmarks = images[:, :, ::-1], mirrored(landmarks, images.shape[2])
            parts.append(self.of_squares(images, landmarks))
            progress(f"Encoding with {self.name}", start + len(images), len(data))
        return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}

    def of_squares(self, images: np.ndarray, landmarks: np.ndarray) -> Codes:
        if isinstance(self.model, Model):
            return _checked(self.model._encode_squares(images), len(images), self.name)
        images = np.array(images)  # theirs to change
        inputs = list(map(Face, images, landmarks) if np.isfinite(landmarks).all() else images)
        return _checked(self.model.encode(inputs), len(images), self.name)


@dataclass(frozen=True)
class StoredCodes:
    """Codes from a file, matched to images by id, or else by path."""

    name: str
    arrays: Codes
    keys: dict[str, np.ndarray]
    path: Path

    def rows(self, table: pd.DataFrame) -> np.ndarray:
        """The file's row for each image, or -1."""
        found = np.full(len(table), -1)
        for column, keys in self.keys.items():
            row_of = {key: row for row, key in enumerate(keys.tolist()) if key}
            found = np.where(found < 0, [row_of.get(key, -1) for key in table[column]], found)
        return found

    def codes(self, table: pd.DataFrame) -> Codes:
        rows = self.rows(table)
        if (rows < 0).any():
            raise StudioError(
                f"{self.name} has no code for {table['id'].iloc[rows.argmin()]}: "
                "encode every image, and store ids as `studio encode` does."
            )
        return _checked({name: array[rows] for name, array in self.arrays.items()}, len(rows), self.name)


Encoder = LiveEncoder | StoredCodes
ModelSource = Model | HasEncode | Encoder | str | os.PathLike[str]


def open_encoders(models: Any, device: str | torch.device | None) -> list[Encoder]:
    """From one model, a list of them, or a dict from names to them."""
    if not isinstance(models, Mapping | list | tuple):
        models = [models]
    if not models:
        raise StudioError("There is no model to evaluate: give at least one.")
    encoders: list[Encoder] = []
    for given, source in models.items() if isinstance(models, Mapping) else ((None, m) for m in models):
        if isinstance(source, Encoder):
            encoders.append(replace(source, name=_unused(given or source.name, encoders)))
            continue
        is_path = isinstance(source, str | os.PathLike)
        if is_path and Path(source).suffix.lower() == ".npz":
            name = _unused(given or Path(source).name, encoders)
            encoders.append(StoredCodes(name, *read_codes(path := Path(source).expanduser()), path))
            continue
        model = load_model(source, device) if is_path else source
        if isinstance(model, type) or not callable(getattr(model, "encode", None)):
            raise StudioError(f"A {type(model).__name__} is not a model: give an object with `encode`.")
        name = given or getattr(model, "name", None) or type(model).__name__
        encoders.append(LiveEncoder(_unused(name, encoders), model))
    return encoders


def own_model(encoder: Encoder) -> Model | None:
    return encoder.model if isinstance(encoder, LiveEncoder) and isinstance(encoder.model, Model) else None


def flf_model(encoder: Encoder) -> Model | None:
    model = own_model(encoder)
    return model if model and model._config["method"] == "flf" else None


def _unused(name: str, encoders: list[Encoder]) -> str:
    taken = {encoder.name for encoder in encoders}
    numbered = (f"{name} ({number})" for number in range(2, len(taken) + 2))
    return next(option for option in (str(name), *numbered) if option not in taken)


def _checked(result: Any, count: int, name: str) -> Codes:
    """A bare array is taken to be an identity code."""
    codes = {}
    for code, value in (result if isinstance(result, Mapping) else {"identity": result}).items():
        try:
            array = np.asarray(value.detach().cpu() if isinstance(value, torch.Tensor) else value, np.float32)
        except (TypeError, ValueError):
            array = np.empty(0, np.float32)
        if array.ndim != 2 or len(array) != count or not np.isfinite(array).all():
            raise StudioError(
                f"The {code} code of {name} is not a table of finite numbers with a row per image: "
                "give one array of that kind, or a dict of them, with no NaN."
            )
        codes[str(code)] = array
    return codes
