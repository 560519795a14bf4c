"""The devices and processes that a run uses."""

import os

import torch
from accelerate import Accelerator
from accelerate.state import AcceleratorState, PartialState

from studio.devices import choose_device


def start_accelerator(device: str | torch.device | None, mixed_precision: bool = True) -> Accelerator:
    """Mixed precision where the hardware has it, and one process per device under `torchrun`."""
    chosen = choose_device(device)
    if "WORLD_SIZE" not in os.environ:
        # Otherwise accelerate would keep an earlier run's device. It has no public way to forget it.
        AcceleratorState._reset_state(reset_partial_state=True)  # noqa: SLF001
    precision = half_precision(chosen) if mixed_precision else "no"
    accelerator = Accelerator(cpu=chosen.type == "cpu", mixed_precision=precision)
    if accelerator.num_processes == 1:
        accelerator.state.device = PartialState().device = chosen  # accelerate resets one from the other
    return accelerator


def half_precision(device: torch.device) -> str:
    if device.type == "cuda":
        return "bf16" if torch.cuda.is_bf16_supported(including_emulation=False) else "fp16"
    # Other CPUs only emulate bf16, which is slower than full precision.
    native = torch.cpu._is_avx512_bf16_supported()  # noqa: SLF001 (torch has no public test)
    return "bf16" if device.type == "cpu" and native else "no"
