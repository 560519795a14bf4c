"""One training run: its settings, its record, and the loop that fills its folder."""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import nullcontext
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from accelerate import Accelerator

from studio.data.aligned_set import AlignedSet
from studio.data.collection import Collection
from studio.data.preprocess import preprocess
from studio.errors import StudioError
from studio.evaluation.held_out import recorded_splits
from studio.loop.hardware import precision_of
from studio.loop.loop import STATE, Loop
from studio.models.catalogue import INHERITED, read_split
from studio.models.checkpoint import Checkpoint
from studio.progress import Progress
from studio.training import run_folder
from studio.training.trainer import Split, Trainer

_FEW_IMAGES, _TIMED_STEPS, _TOO_MANY_DAYS = 50, 6, 7
_LANDMARK_TERMS = "The landmarks derive from dlib's 68-point model (300-W): non-commercial research only."


@dataclass
class Run:
    method: str
    trainer: Trainer
    folder: Path
    start: Checkpoint | None  # the model to fine-tune
    before: dict[str, Any] | None  # the record of the run to carry on
    accelerator: Accelerator
    progress: Progress
    notify: Callable[[str], None]

    def prepare(self, collection: Collection, command: str, preset: dict[str, Any]) -> None:
        """Align and split the images, and compose the run's record. The folder is not touched yet."""
        trainer, start, accelerator = self.trainer, self.start, self.accelerator
        trainer.progress, trainer.notify = self.progress, self.notify
        data = preprocess(collection, trainer.preprocessing, self.progress)
        self.notify(data.summary())
        trainer.split(run_folder.own_images(data, self.folder, self.before, self.notify), self.notify)
        self.split: Split = {
            name: dict(zip(part.collection.table["id"], trainer.labels(part), strict=True))
            for name, part in trainer.parts.items()
        }
        parent = read_split(start.folder if start else self.folder)
        self.split[INHERITED] = parent.get(INHERITED, {}) | (parent.get("train", {}) if start else {})
        self._warn_of_leaks(collection)
        terms = [collection.origin.terms or "The terms of the training photos apply.", *trainer.terms]
        terms += [_LANDMARK_TERMS] * trainer.preprocessing.finds_faces + (
            start.config["terms"] if start else []
        )
        self.record = {
            "method": self.method,
            "data": collection.name,
            "reader_version": run_folder.reader_version(self.before, collection.origin.reader_version),
            "target": ",".join(trainer.target),
            "images": len(trainer.parts["train"]),
            **trainer.facts(self.split),
            "landmark_model": data.landmark_model,
            "command": command,
            "terms": list(dict.fromkeys(terms)),
            "device": accelerator.device.type,
            "precision": precision_of(accelerator),
            "processes": accelerator.num_processes,
            "init": start and start.name,
            "preset": preset,
            "settings": asdict(trainer.settings),
        }
        if self.before:
            self.record |= {key: self.before.get(key) for key in ("command", "terms", "init")}
            run_folder.check_unchanged(self.folder, self.before, self.record)

    def train(self, tensorboard: bool) -> None:
        settings, folder, accelerator = self.trainer.settings, self.folder, self.accelerator
        torch.manual_seed(settings.seed)
        self.trainer.resumes = bool(self.before) and (folder / STATE).is_file()
        step = self.trainer.build(self.start, accelerator)
        accelerator.wait_for_everyone()  # every process has looked at the folder before it changes
        with run_folder.claimed(folder, self.before) if accelerator.is_main_process else nullcontext():
            loop = Loop(step, accelerator, folder, settings.seed, self.validate, tensorboard)
            if loop.steps_done > settings.steps:
                raise StudioError(
                    f"{folder} has done {loop.steps_done:,} steps already: ask for more, not fewer."
                )
            if accelerator.is_main_process:
                run_folder.write_record(folder, self.record)
                run_folder.write_split(folder, self.split)
                self.trainer.draw_first_batch(folder)
            if self.start:
                loop.validate(log=True)  # so that the curves show where fine-tuning began
            short = settings.steps <= settings.validate_every  # its curves would be single points
            loop.run(
                settings.steps,
                max(10, settings.steps // 5) if short else settings.validate_every,
                self._timed(),
            )
            accelerator.wait_for_everyone()

    def validate(self, steps_done: int) -> dict[str, float]:
        """Score the network as it stands, and save it as the run's checkpoint."""
        training = {
            key: value for key, value in self.record.items() if key not in ("method", "terms", "preset")
        }
        config = {
            "method": self.method,
            "training": training | {"steps_done": steps_done},
            "terms": self.record["terms"],
        }
        model = Checkpoint(
            self.folder.resolve().name, self.trainer.network, self.trainer.preprocessing, config
        )
        config |= self.trainer.validate(
            model, self.folder, steps_done == self.trainer.settings.steps, self.progress
        )
        count = config.pop("scored_images", _FEW_IMAGES)
        model.save(self.folder / "model")
        run_folder.write_split(self.folder / "model", self.split)
        if scores := config["scores"]:
            listed = ", ".join(
                f"{name.removeprefix('validation: ')} {value:.1%}" for name, value in scores.items()
            )
            self.notify(f"Step {steps_done:,}, on the validation split: {listed}.")
            if count < _FEW_IMAGES:
                self.notify(f"Those scores come from only {count} images, so even 0% or 100% may be chance.")
        return scores

    def _timed(self) -> Progress:
        """Reports progress, and warns once if the first steps show that the run would take weeks."""
        times: list[float] = []

        def report(job: str, done: int, total: int) -> None:
            if len(times) < _TIMED_STEPS:
                times.append(time.monotonic())
                if (
                    len(times) == _TIMED_STEPS
                    and (days := np.median(np.diff(times)) * (total - done) / 86400) > _TOO_MANY_DAYS
                ):
                    self.notify(
                        f"At this speed the run takes {days:,.0f} days: "
                        "use a GPU, a smaller preset or fewer steps."
                    )
            self.progress(job, done, total)

        return report

    def _warn_of_leaks(self, collection: Collection) -> None:
        parts = self.trainer.parts
        known = recorded_splits(parts["validation"].collection, [self.start] if self.start else [])
        if known is not None and (seen := (known == "train").sum()):
            self.notify(
                f"The starting model was trained on {seen:,} of the validation images, which flatter it."
            )
        if not collection.origin.benchmark and (copies := _copies_in_training(parts)):
            self.notify(
                f"Held-out images that are copies of training images flatter a model: there are {copies:,}."
            )


def _copies_in_training(parts: Mapping[str, AlignedSet]) -> int:
    def hashes(part: AlignedSet) -> Iterator[int]:
        return (hash(image.tobytes()) for batch in part.batches() for image in batch.images)

    trained = set(hashes(parts["train"]))
    return sum(each in trained for name, part in parts.items() if name != "train" for each in hashes(part))
