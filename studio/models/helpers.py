"""What is common to the shipped networks that serve the models, and that users never train."""

from collections.abc import Callable
from functools import cache

import torch
from torch import nn

from studio.devices import placed
from studio.locations import shipped_models_dir
from studio.tensor_file import read_tensors


def conv_block(before: int, after: int, stride: int = 1) -> nn.Sequential:
    return nn.Sequential(nn.Conv2d(before, after, 3, stride, 1, bias=False), nn.BatchNorm2d(after), nn.ReLU())


@cache
def shipped_helper(name: str, build: Callable[[], nn.Module], device: torch.device) -> nn.Module:
    with torch.random.fork_rng(devices=[]):  # building it must not move a training run's random numbers
        network = build()
    network.load_state_dict(read_tensors(shipped_models_dir() / name / "model.safetensors")[0])
    return placed(network, device).eval().requires_grad_(False)
