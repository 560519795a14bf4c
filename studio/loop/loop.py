"""The one training loop."""

import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from accelerate import Accelerator

from studio.errors import StudioError
from studio.loop.curves import draw_curves
from studio.loop.metrics import append_metrics, rewind_metrics
from studio.loop.state import RunState
from studio.loop.step import Step
from studio.progress import Progress, silent

STATE = "state.safetensors"
SAVE_EVERY_SECONDS = 60.0
_LOG_EVERY = 10


@dataclass
class Loop:
    """Drives a method's optimisers. Without a folder, nothing is saved or logged."""

    method: Step
    accelerator: Accelerator
    folder: Path | None
    seed: int
    score: Callable[[int], dict[str, float]] = lambda steps_done: {}  # validates, in the main process only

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

    def run(
        self, steps: int, validate_every: int, progress: Progress = silent, job: str = "Training"
    ) -> None:
        """Train until `steps` are done. Ctrl-C finishes the step, saves, and raises `KeyboardInterrupt`."""
        self.accelerator.wait_for_everyone()  # all have read the state before it is written again
        if self._writes:
            rewind_metrics(self._writes, self.steps_done)
        self._save()
        with _deferred_interrupt() as interrupted:
            while self.steps_done < steps:
                entry = self.take_step()
                stopping = self._anywhere(interrupted.is_set())
                validating = self.steps_done % validate_every == 0 or self.steps_done == steps
                if self._writes and (validating or self.steps_done % _LOG_EVERY == 0):
                    append_metrics(self._writes, {"step": self.steps_done, **entry})
                if validating or stopping:
                    self.validate(log=validating)
                if validating or stopping or time.monotonic() - self._saved_at > SAVE_EVERY_SECONDS:
                    self._save()
                progress(job, self.steps_done, steps)
                if stopping:
                    raise KeyboardInterrupt

    def take_step(self) -> dict[str, float]:
        # Every step seeds itself, so no random state has to be stored.
        rng = np.random.default_rng([self.seed, self.steps_done, self.accelerator.process_index])
        torch.manual_seed(int(rng.integers(2**62)))
        for name, optimiser in self._optimisers.items():
            for group in optimiser.param_groups:
                group["lr"] = self.method.learning_rate(name, self.steps_done) * group.get("lr_share", 1)
        self._state.networks.train()
        numbers = self.method.step(self.steps_done, rng, self._update)
        self.steps_done += 1
        return {name: value.item() for name, value in numbers.items()}

    def _update(self, name: str, loss: torch.Tensor) -> None:
        if self._anywhere(not loss.isfinite()):
            raise self._diverged()
        self._optimisers[name].zero_grad()  # also drops what another optimiser's loss left here
        self.accelerator.backward(loss)
        self._optimisers[name].step()

    def _anywhere(self, condition: bool) -> bool:
        """All processes must stop together, or the others would wait for ever."""
        return bool(
            self.accelerator.reduce(torch.tensor(float(condition), device=self.accelerator.device), "sum")
        )

    def validate(self, log: bool) -> None:
        if not self._state.is_finite():
            raise self._diverged()
        if self._writes:
            self._state.networks.eval()
            scores = self.score(self.steps_done)
            if log and (scores or self.steps_done):  # at step 0 there is no loss to draw
                append_metrics(self._writes, {"step": self.steps_done, **scores})
                draw_curves(self._writes)

    def _save(self) -> None:
        if self._writes and self._state.is_finite():
            self._state.save(self._writes / STATE, self.steps_done)
            self._saved_steps = self.steps_done
        self._saved_at = time.monotonic()

    def _diverged(self) -> StudioError:
        kept = f"; {self.folder} keeps the good state of step {self._saved_steps}" if self.folder else ""
        return StudioError(
            f"The loss stopped being finite at step {self.steps_done + 1}{kept}: try a lower learning_rate."
        )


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
