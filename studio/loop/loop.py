"""The one training loop."""

import signal
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from accelerate import Accelerator

from studio.errors import StudioError
from studio.loop.curves import draw_curves
from studio.loop.metrics import append_metrics, read_metrics, rewind_metrics
from studio.loop.state import RunState
from studio.loop.step import Step, Tensors, as_tensors, uploaded
from studio.loop.tensorboard import TensorBoard
from studio.progress import Job, Progress, silent

STATE = "state.safetensors"
SAVE_EVERY_SECONDS = 60.0
_LOG_EVERY, _LOSSES_SHOWN = 10, 3


@dataclass
class Loop:
    """Drives a method's optimisers. Without a folder, nothing is saved or logged.

    Reading a value back from a GPU makes the CPU wait for it. So the losses are read, and checked for being
    finite, only when they are logged and before anything is saved.
    """

    method: Step
    accelerator: Accelerator
    folder: Path | None
    seed: int
    score: Callable[[int], dict[str, float]] = lambda steps_done: {}  # validates, in the main process only
    tensorboard: bool = False

    def __post_init__(self) -> None:
        method, accelerator = self.method, self.accelerator
        self._state = RunState(method.networks, method.optimisers, accelerator.scaler)
        for name, network in method.networks.items():
            method.networks[name] = accelerator.prepare_model(network)
        self._optimisers = {name: accelerator.prepare_optimizer(o) for name, o in method.optimisers.items()}
        self._writes = self.folder if accelerator.is_main_process else None
        self.steps_done = 0
        if self.folder and (self.folder / STATE).is_file():
            self.steps_done = self._state.load(self.folder / STATE)
        self._saved_steps, self._saved_at = self.steps_done, time.monotonic()
        self._board = (
            TensorBoard(self._writes, self.steps_done) if self._writes and self.tensorboard else None
        )
        self._first_bad_step = torch.full((), torch.inf, device=accelerator.device)
        self._reader, self._next = ThreadPoolExecutor(1), dict[int, Future]()

    def run(
        self, steps: int, validate_every: int, progress: Progress = silent, job: str = "Training"
    ) -> None:
        """Train until `steps` are done. Ctrl-C finishes the step, saves, and raises `KeyboardInterrupt`."""
        self.accelerator.wait_for_everyone()  # all have read the state before it is written again
        named, alone = Job(job), self.accelerator.num_processes == 1

        def validation_is_due() -> bool:
            return self.steps_done > 0 and (self.steps_done % validate_every == 0 or self.steps_done == steps)

        if self._writes:
            rewind_metrics(self._writes, self.steps_done)
            # A validated step has two entries in the log. With one, the run was killed while it validated.
            if (
                validation_is_due()
                and sum(e["step"] == self.steps_done for e in read_metrics(self._writes)) == 1
            ):
                self.validate(log=True)
        self._save()
        with _deferred_interrupt() as interrupted:
            while self.steps_done < steps:
                numbers, validating = self.take_step(), validation_is_due()
                logging = validating or self.steps_done % _LOG_EVERY == 0
                # Several processes must stop at the same step, and agreeing on that is a wait too.
                stopping = interrupted.is_set() if alone else logging and self._anywhere(interrupted.is_set())
                if logging or stopping:
                    self._check_finite()
                if logging:
                    named.detail = self._log(numbers)
                saving = (alone or logging) and time.monotonic() - self._saved_at > SAVE_EVERY_SECONDS
                if validating or stopping or saving:  # first, since a scheduler may not wait for a validation
                    self._save()
                if validating or stopping:
                    self.validate(log=validating)
                progress(named, self.steps_done, steps)
                if stopping:
                    raise KeyboardInterrupt

    def take_step(self) -> Tensors:
        step, device = self.steps_done, self.accelerator.device
        seed, loaded = self._next[step].result() if step in self._next else self._load(step)
        self._next = {step + 1: self._reader.submit(self._load, step + 1)}
        torch.manual_seed(seed)
        for name, optimiser in self._optimisers.items():
            for group in optimiser.param_groups:
                group["lr"] = self.method.learning_rate(name, step) * group.get("lr_share", 1)
        self._state.networks.train()
        if self.accelerator.num_processes > 1:
            self._state.share_statistics()
        numbers = self.method.step(step, uploaded(loaded, device), self._update)
        self.steps_done += 1
        return numbers

    def validate(self, log: bool) -> None:
        if not self._state.is_finite():
            raise self._diverged(self.steps_done)
        if self._writes:
            self._state.networks.eval()
            scores = self.score(self.steps_done)
            if log and (scores or self.steps_done):  # at step 0 there is no loss to draw
                append_metrics(self._writes, {"step": self.steps_done, **scores})
                draw_curves(self._writes)
            if self._board:
                self._board.record_pictures(self.steps_done)
                self._board.record(scores, self.steps_done)  # last, since it also flushes the file

    def _load(self, step: int) -> tuple[int, Tensors]:
        """Every step seeds itself, so no random state has to be stored."""
        rank, processes = self.accelerator.process_index, self.accelerator.num_processes
        rng = np.random.default_rng([self.seed, step, rank])
        seed = int(rng.integers(2**62))
        with torch.cuda.device(self.accelerator.device if self.accelerator.device.type == "cuda" else -1):
            return seed, as_tensors(self.method.load(step * processes + rank, rng), self.accelerator.device)

    def _update(self, name: str, loss: torch.Tensor) -> None:
        self._first_bad_step = self._first_bad_step.where(
            loss.isfinite(), self._first_bad_step.clamp(max=self.steps_done + 1)
        )
        self._optimisers[name].zero_grad()  # also drops what another optimiser's loss left here
        self.accelerator.backward(loss)
        self._optimisers[name].step()

    def _log(self, numbers: Tensors) -> str:
        """Returns the main losses as text."""
        entry = dict(
            zip(numbers, torch.stack([n.detach().float() for n in numbers.values()]).tolist(), strict=True)
        )
        if self._writes:
            append_metrics(self._writes, {"step": self.steps_done, **entry})
        if self._board:
            self._board.record(entry, self.steps_done)
        return ", ".join(f"{name} {value:.3g}" for name, value in list(entry.items())[:_LOSSES_SHOWN])

    def _anywhere(self, condition: bool) -> bool:
        return bool(
            self.accelerator.gather(torch.tensor([float(condition)], device=self.accelerator.device)).any()
        )

    def _check_finite(self) -> None:
        """All processes must fail together, or the others would wait for ever."""
        if (first := self.accelerator.gather(self._first_bad_step[None]).min().item()) < torch.inf:
            raise self._diverged(int(first))

    def _save(self) -> None:
        if self._writes and self._first_bad_step.isinf() and self._state.is_finite():
            self._state.save(self._writes / STATE, self.steps_done)
            self._saved_steps = self.steps_done
        self._saved_at = time.monotonic()

    def _diverged(self, step: int) -> StudioError:
        kept = f"; {self.folder} keeps the good state of step {self._saved_steps}" if self.folder else ""
        return StudioError(f"The loss stopped being finite at step {step}{kept}: try a lower learning_rate.")


@contextmanager
def _deferred_interrupt() -> Iterator[threading.Event]:
    """Ctrl-C and a scheduler's SIGTERM only set a flag, so that a step is never cut in half."""
    asked = threading.Event()
    signals = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    before = [signal.signal(number, lambda *_: asked.set()) for number in signals]
    try:
        yield asked
    finally:
        for number, handler in zip(signals, before, strict=True):
            signal.signal(number, handler)
