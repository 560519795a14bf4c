"""The devices and processes that a run uses."""

import os
import shutil
from datetime import timedelta

import torch
from accelerate import Accelerator, DistributedDataParallelKwargs, InitProcessGroupKwargs
from accelerate.state import AcceleratorState, PartialState

from studio.devices import choose_device, present_gpu

_PATIENCE = timedelta(hours=12)


def start_accelerator(device: str | torch.device | None, mixed_precision: bool = True) -> Accelerator:
    """Mixed precision where the hardware has it, and one process per device under `torchrun`."""
    chosen = choose_device(device)
    if "WORLD_SIZE" not in os.environ:
        # Otherwise accelerate would keep an earlier run's device. It has no public way to forget it.
        AcceleratorState._reset_state(reset_partial_state=True)  # noqa: SLF001
    precision = half_precision(chosen) if mixed_precision else "no"
    # The other processes wait while the first validates, which may take longer than NCCL's ten minutes.
    options = [
        DistributedDataParallelKwargs(broadcast_buffers=False),
        InitProcessGroupKwargs(None, timeout=_PATIENCE),
    ]
    accelerator = Accelerator(cpu=chosen.type == "cpu", mixed_precision=precision, kwargs_handlers=options)
    if accelerator.num_processes == 1:
        accelerator.state.device = PartialState().device = chosen  # accelerate resets one from the other
    return accelerator


def precision_of(accelerator: Accelerator) -> str:
    return "fp32" if accelerator.mixed_precision == "no" else accelerator.mixed_precision


def hardware_notes(accelerator: Accelerator) -> list[str]:
    """What the run uses, and then any GPU that it leaves idle."""
    device, processes, gpu = accelerator.device, accelerator.num_processes, present_gpu()
    detail = (
        torch.cuda.get_device_name(device) if device.type == "cuda" else f"threads: {torch.get_num_threads()}"
    )
    notes = [
        f"Training on {device} ({detail}), in {precision_of(accelerator)}, "
        f"in {processes} process{'es' * (processes > 1)}."
    ]
    if device.type == "cpu" and gpu:
        notes.append(f"This computer has a GPU, which the run does not use: --device {gpu.type} would.")
    elif device.type == "cpu" and shutil.which("nvidia-smi"):
        notes.append("This computer has NVIDIA's driver, but torch sees no GPU: see `studio doctor`.")
    elif device.type == "cuda" and processes == 1 and (count := torch.cuda.device_count()) > 1:
        notes.append(
            f"This computer has {count} GPUs, and the run uses one: start it with torchrun to use all."
        )
    return notes


def half_precision(device: torch.device) -> str:
    if device.type == "cuda":
        return "bf16" if torch.cuda.is_bf16_supported(including_emulation=False) else "fp16"
    # Other CPUs only emulate bf16, which is slower than full precision.
    native = torch.cpu._is_avx512_bf16_supported()  # noqa: SLF001 (torch has no public test)
    return "bf16" if device.type == "cpu" and native else "no"
