"""Choosing where a network runs, and what each kind of device needs."""

import logging
import threading
from contextlib import AbstractContextManager, nullcontext
from functools import cache
from typing import TypeVar

import torch
from torch import Tensor, nn

from studio.errors import StudioError

Module = TypeVar("Module", bound=nn.Module)
_MPS_LOCK = threading.RLock()


def choose_device(name: str | torch.device | None = None) -> torch.device:
    """The named device, or by default a GPU that works, or else the CPU. Apple's must be named."""
    if name is None or name == "auto":
        return automatic_device()[0]
    try:
        device = torch.device(name.lower() if isinstance(name, str) else name)
        trouble = trouble_with(device)
    except RuntimeError:
        trouble = "torch knows no such device"
    if trouble:
        raise StudioError(
            f"The device {name!r} is not available ({trouble}): use cpu, or see `studio doctor`."
        )
    return device


def present_gpu() -> torch.device | None:
    return torch.accelerator.current_accelerator() if torch.accelerator.is_available() else None


@cache
def automatic_device() -> tuple[torch.device, str]:
    """The device, and why that is the CPU if the GPU failed. The reason is also logged, once."""
    gpu = present_gpu()
    if gpu is None or gpu.type == "mps":
        return torch.device("cpu"), ""
    if not (trouble := trouble_with(gpu)):
        return gpu, ""
    reason = f"The {gpu.type} device does not work ({trouble}), so the CPU is used: "
    reason += "install a build of torch that supports it."
    logging.getLogger("studio").warning(reason)
    return torch.device("cpu"), reason


def trouble_with(device: torch.device) -> str:
    """Empty if the device can compute. A card that is too old for torch's build fails only when it does."""
    try:
        if device.type != "cpu":
            ones = torch.ones(1, 1, 3, 3, device=device)
            with exclusive(device):
                nn.functional.conv2d(ones, ones).item()
    except (RuntimeError, AssertionError, ImportError) as error:
        return str(error).strip().split("\n")[0][:120] or type(error).__name__
    return ""


def exclusive(device: torch.device) -> AbstractContextManager:
    """Hold this while a network runs. Apple's GPU aborts the process if two threads use it at once."""
    return _MPS_LOCK if device.type == "mps" else nullcontext()


def memory_format(device: torch.device) -> torch.memory_format:
    """Channels last is the faster layout, but batch norm on Apple's GPU gets it wrong."""
    return torch.contiguous_format if device.type == "mps" else torch.channels_last


def laid_out(images: Tensor) -> Tensor:
    return images.contiguous(memory_format=memory_format(images.device))


def placed(network: Module, device: torch.device) -> Module:
    with exclusive(device):
        return network.to(device, memory_format=memory_format(device))  # type: ignore[call-overload]


@cache
def constant(values: tuple, device: torch.device) -> Tensor:
    """Copying even a few numbers to a GPU makes the CPU wait for it, so each constant is copied once."""
    return torch.tensor(values, device=device)
