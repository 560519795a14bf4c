"""From whatever a user gives as a model to an `Encoder`."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Protocol

import torch

from studio.errors import StudioError
from studio.models.catalogue import is_code_file
from studio.models.code_file import CodeFile
from studio.models.custom import CustomModel
from studio.models.encoder import Encoder
from studio.models.model import Model, load_model


class HasEncode(Protocol):
    def encode(self, inputs: Any, /) -> Any: ...


ModelSource = Model | HasEncode | Encoder | str | os.PathLike[str]


def open_encoder(source: ModelSource, device: str | torch.device | None = None) -> Encoder:
    if isinstance(source, Encoder):
        return source
    if isinstance(source, Model):
        return source.encoder.renamed(source.name)
    if not isinstance(source, str | os.PathLike):
        return CustomModel(source)
    return CodeFile(Path(source)) if is_code_file(source) else load_model(source, device).encoder


def open_encoders(models: Any, device: str | torch.device | None = None) -> list[Encoder]:
    """From one model, a list of them, or a dict from names to them. Each gets a name of its own."""
    if not isinstance(models, Mapping | list | tuple):
        models = [models]
    if not models:
        raise StudioError("There is no model to evaluate: give at least one.")
    encoders: dict[str, Encoder] = {}
    for given, source in models.items() if isinstance(models, Mapping) else ((None, m) for m in models):
        encoder = open_encoder(source, device)
        wanted = str(given or encoder.name)
        options = (wanted, *(f"{wanted} ({number})" for number in range(2, len(encoders) + 2)))
        name = next(option for option in options if option not in encoders)
        encoders[name] = encoder.renamed(name)
    return list(encoders.values())
