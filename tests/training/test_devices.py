"""What a GPU needs, checked on a CPU."""

import logging
import subprocess
import sys
import threading
import time
from collections import Counter
from datetime import timedelta
from types import SimpleNamespace

import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from torch.utils._python_dispatch import TorchDispatchMode
from typer.testing import CliRunner

import studio
from studio import devices
from studio.cli import app
from studio.loop import hardware
from studio.loop.loop import Loop
from studio.models import checkpoint
from studio.training import run


@pytest.fixture
def present(monkeypatch):
    def pretend(kind):
        devices.automatic_device.cache_clear()
        for module in (devices, hardware):
            monkeypatch.setattr(module, "present_gpu", lambda: torch.device(kind))

    yield pretend
    devices.automatic_device.cache_clear()


def test_a_gpu_that_cannot_compute_gives_way_to_the_cpu_and_the_doctor_says_so(present, caplog, face):
    present("meta")  # like a card that is too old, it holds tensors and fails only when it must compute
    with caplog.at_level(logging.WARNING, "studio"):
        assert studio.load_model().encode(face)["identity"].shape == (1, 256)
    assert "does not work" in caplog.text and "the CPU is used" in caplog.text
    result = CliRunner().invoke(app, ["doctor"])
    assert result.exit_code == 1 and "PROBLEM: The meta device does not work" in result.output


def test_apples_gpu_is_used_only_when_asked(present, tiny, tmp_path):
    present("mps")
    said = []
    studio.train("dag", None, tmp_path, settings=tiny, steps=1, notify=said.append)
    assert said[0].startswith("Training on cpu (") and said[0].endswith("in 1 process.")
    assert "--device mps would" in said[1]
    assert devices.memory_format(torch.device("mps")) == torch.contiguous_format


def test_two_threads_take_turns_on_apples_gpu(dag, flf, face, monkeypatch):
    monkeypatch.setattr(checkpoint, "exclusive", lambda device: devices.exclusive(torch.device("mps")))
    inside, most = [], []

    def watch(*_):
        inside.append(1), most.append(len(inside)), time.sleep(0.05), inside.pop()

    codes = flf.encode(face)
    hooks = [
        each.register_forward_pre_hook(watch) for each in (dag.encoder.network, flf.encoder.network.decoder)
    ]
    jobs = [
        threading.Thread(target=job) for job in [lambda: dag.encode(face), lambda: flf.decode(**codes)] * 3
    ]
    for action in (threading.Thread.start, threading.Thread.join):
        list(map(action, jobs))
    for hook in hooks:
        hook.remove()
    assert most == [1] * 6


class Waits(TorchDispatchMode):
    """Counts the operations for which the CPU would have to wait for a GPU."""

    def __init__(self):
        super().__init__()
        self.found = Counter()

    def __torch_dispatch__(self, operation, types, arguments=(), options=None):
        name = operation.overloadpacket.__name__
        by_mask = name.startswith("index") and "torch.bool" in str(
            [getattr(i, "dtype", 0) for i in arguments[1]] if isinstance(arguments[1], list) else ""
        )
        if by_mask or name in (
            "_local_scalar_dense",
            "nonzero",
            "masked_select",
            "lift_fresh",
            "multinomial",
            "equal",
        ):
            self.found[name] += 1
        return operation(*arguments, **(options or {}))


@pytest.mark.parametrize("kind", ["dag", "flf", "portrait"])
def test_a_step_neither_reads_from_the_device_nor_copies_to_it(
    kind, tmp_path, tiny, tiny_flf, tiny_portrait, shapes, monkeypatch
):
    take_step, waits = Loop.take_step, Waits()

    def watched(loop):
        if loop.steps_done == 6:
            raise KeyboardInterrupt  # spares the final report
        if loop.steps_done in (2, 5):  # the second comes after FLF's erasure
            with waits:
                return take_step(loop)
        return take_step(loop)

    monkeypatch.setattr(Loop, "take_step", watched)
    method, data, settings = {
        "dag": ("dag", None, tiny),
        "flf": (
            "flf",
            shapes,
            tiny_flf | {"erasure_share": 0.5, "swap_weight": 1, "blend": 0.2, "mirror": True},
        ),
        "portrait": ("flf", None, tiny_portrait),
    }[kind]
    with pytest.raises(KeyboardInterrupt):
        studio.train(method, data, tmp_path, settings=settings, steps=7, device="cpu")
    assert waits.found == {}
    with waits:
        torch.ones(2)[torch.ones(2) > 0].sum().item()
    assert waits.found == {"index": 1, "_local_scalar_dense": 1}


def test_a_gpu_encodes_larger_batches(dag):
    own = dag.encoder
    on_gpu = SimpleNamespace(
        **vars(own.network)
        | {"device": torch.device("cuda"), "decodes": False, "revision": 0, "y": own.y, "s": own.s}
    )
    assert checkpoint.Checkpoint("", on_gpu, own.preprocessing, own.config).batch_size == 16 * own.batch_size


def test_processes_wait_out_a_long_validation_and_keep_their_own_buffers():
    accelerator = hardware.start_accelerator("cpu")
    assert accelerator.init_handler.timeout >= timedelta(hours=2)
    assert accelerator.ddp_handler.broadcast_buffers is False


def test_a_run_that_would_take_weeks_says_so_after_a_few_steps(tmp_path, tiny):
    said = []

    def stop(job, done, total):
        if job == "Training" and done == run._TIMED_STEPS:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        studio.train("dag", None, tmp_path, settings=tiny, steps=10**11, progress=stop, notify=said.append)
    assert "days: use a GPU" in said[-1]


def test_tensorboard_gets_the_losses_scores_and_pictures_and_few_images_are_pointed_out(tmp_path, tiny):
    said = []
    studio.train("dag", None, tmp_path, settings=tiny, steps=10, log="tensorboard", notify=said.append)
    events = EventAccumulator(str(tmp_path / "tensorboard")).Reload()
    assert {"training/identity loss", "validation/verification"} <= set(events.Tags()["scalars"])
    assert events.Tags()["images"] == ["pairs"] and events.Scalars("training/loss")[-1].step == 10
    assert said[-1].startswith("Those scores come from only 12 images")
    refused = subprocess.run(
        [
            sys.executable,
            "-m",
            "studio",
            "train",
            "dag",
            "--data",
            "gallery",
            "-o",
            tmp_path / "b",
            "--log",
            "wandb",
        ],
        capture_output=True,
        text=True,
    )
    assert "choose tensorboard" in refused.stderr and not (tmp_path / "b").exists()


def test_a_run_that_finished_meanwhile_in_the_same_folder_is_left_alone(tmp_path, tiny):
    def other_run(message):
        if "are ready" in message:
            studio.train("dag", None, tmp_path, settings=tiny, steps=1)
            other_run.weights = (tmp_path / "state.safetensors").read_bytes()

    with pytest.raises(studio.StudioError, match="Another process changed"):
        studio.train("dag", None, tmp_path, settings=tiny, steps=3, notify=other_run)
    assert (tmp_path / "state.safetensors").read_bytes() == other_run.weights
