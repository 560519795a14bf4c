"""Tensors and JSON in one safetensors file, with a checksum. Nothing is ever unpickled."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import load, save

from studio.atomic import replacing
from studio.errors import StudioError, check_size

MAX_BYTES = 8_000_000_000  # the largest preset's run, with its optimisers, takes about 1 GB


def checksum(tensors: Mapping[str, torch.Tensor]) -> str:
    digest = hashlib.sha256()
    for name in sorted(tensors):
        digest.update(name.encode())
        digest.update(tensors[name].cpu().contiguous().reshape(-1).view(torch.uint8).numpy().data)
    return digest.hexdigest()


def write_tensors(path: Path, tensors: Mapping[str, torch.Tensor], notes: Any = None) -> None:
    plain = {name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}
    with replacing(path) as draft:
        draft.write_bytes(save(plain, {"studio": json.dumps({"sha256": checksum(plain), "notes": notes})}))


def read_tensors(path: Path) -> tuple[dict[str, torch.Tensor], Any]:
    damaged = StudioError(f"{path} is missing or damaged: restore it from a copy.")
    try:
        check_size(path, path.stat().st_size, MAX_BYTES, "a file of weights")
        with safe_open(path, "np") as file:
            header = json.loads(file.metadata()["studio"])
        tensors = load(path.read_bytes())  # `file.get_tensor` would turn a Ctrl-C into a ValueError.
        if header["sha256"] != checksum(tensors):
            raise damaged
    except (OSError, SafetensorError, KeyError, TypeError, ValueError) as error:
        raise damaged from error
    return tensors, header["notes"]
