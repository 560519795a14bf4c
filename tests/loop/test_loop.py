import signal
import threading

import numpy as np
import pytest
import torch

import studio
from studio.loop import hardware
from studio.loop.batches import batch_rows
from studio.loop.hardware import start_accelerator
from studio.loop.loop import Loop
from studio.loop.metrics import read_metrics
from studio.loop.step import Step


class Rivals(Step):
    """Two weights on one product: the first lowers it, and the second raises it."""

    def __init__(self, during=lambda step: 1.0):
        self.during = during
        self.networks = {name: torch.nn.Linear(1, 1, bias=False) for name in ("first", "second")}
        for network, start in zip(self.networks.values(), (2.0, 3.0), strict=True):
            torch.nn.init.constant_(network.weight, start)
        self.optimisers = {
            name: torch.optim.SGD(network.parameters(), momentum=0.5)
            for name, network in self.networks.items()
        }

    def learning_rate(self, optimiser, step):
        return {"first": 0.1, "second": 0.01}[optimiser]

    def step(self, step, loaded, update):
        factor = self.during(step)
        for name, sign in (("first", 1), ("second", -1)):
            loss = self.networks["second"](self.networks["first"](torch.ones(1))).sum()
            update(name, sign * factor * loss)
        return {"loss": loss}

    def review(self, steps_done):
        return {"validation: first": self.weights()[0]}

    def weights(self):
        return [network.weight.item() for network in self.networks.values()]


def loop(method, folder):
    return Loop(method, start_accelerator("cpu", mixed_precision=False), folder, 0, method.review)


def test_each_loss_steps_its_own_optimiser_only():
    method = Rivals()
    loop(method, None).run(1, 1)
    assert method.weights() == pytest.approx([2 - 0.1 * 3, 3 + 0.01 * 1.7])


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_ctrl_c_finishes_the_step_and_saves_every_optimiser(tmp_path, number):
    with pytest.raises(KeyboardInterrupt):
        loop(Rivals(lambda step: (step == 2 and signal.raise_signal(number)) or 1), tmp_path).run(6, 100)
    resumed, unbroken = loop(Rivals(), tmp_path), loop(Rivals(), None)
    assert resumed.steps_done == 3
    for each in (resumed, unbroken):
        each.run(6, 100)
    assert resumed.method.weights() == unbroken.method.weights()


def test_a_loss_that_is_not_finite_stops_the_run_and_keeps_the_last_good_state(tmp_path):
    with pytest.raises(studio.StudioError, match=r"at step 6; .* good state of step 4"):
        loop(Rivals(lambda step: np.nan if step == 5 else 1), tmp_path).run(9, 2)
    kept = loop(Rivals(), tmp_path)
    assert kept.steps_done == 4
    assert kept.method.weights()[0] == read_metrics(tmp_path)[-1]["validation: first"]


def test_batches_pass_over_every_row_once_before_any_repeats():
    rows = np.concatenate([batch_rows(10, 4, turn, seed=1) for turn in range(5)])
    assert sorted(rows[:10]) == sorted(rows[10:]) == list(range(10))
    assert rows[:10].tolist() != rows[10:].tolist()


def test_a_numbered_device_outlasts_accelerates_own_bookkeeping(monkeypatch):
    monkeypatch.setattr(hardware, "choose_device", torch.device)
    accelerator = hardware.start_accelerator("cpu:1")
    accelerator.prepare_optimizer(torch.optim.SGD(torch.nn.Linear(1, 1).parameters()))
    assert accelerator.device == torch.device("cpu:1")


def test_the_next_batch_is_read_while_this_one_trains():
    method, read = Rivals(), [threading.Event() for _ in range(4)]
    method.load = lambda turn, rng: read[turn].set() or {}
    method.during = lambda step: 1.0 if read[step + 1].wait(30) else np.nan
    loop(method, None).run(3, 3)
    assert all(each.is_set() for each in read)


def test_the_state_is_saved_before_a_validation_and_a_validation_that_was_cut_is_made_up(tmp_path):
    killed = Rivals()
    killed.review = lambda steps_done: 1 / 0
    with pytest.raises(ZeroDivisionError):
        loop(killed, tmp_path).run(4, 4)
    resumed = loop(Rivals(), tmp_path)
    assert resumed.steps_done == 4
    resumed.run(4, 4)
    assert read_metrics(tmp_path)[-1] == {"step": 4, "validation: first": killed.weights()[0]}


def test_a_bad_loss_between_two_logged_steps_never_reaches_the_saved_state(tmp_path, monkeypatch):
    monkeypatch.setattr("studio.loop.loop.SAVE_EVERY_SECONDS", 0)
    with pytest.raises(studio.StudioError, match=r"at step 4; .* good state of step 3"):
        loop(Rivals(lambda step: np.inf if step == 3 else 1), tmp_path).run(30, 100)
    assert np.isfinite(loop(Rivals(), tmp_path).method.weights()).all()


def test_the_progress_report_carries_the_losses():
    jobs = []
    loop(Rivals(), None).run(1, 1, lambda job, done, total: jobs.append(job))
    assert jobs == ["Training"] and jobs[0].detail == "loss 5.1"
