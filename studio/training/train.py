"""`studio.train`: from a collection to a trained model in a run folder."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import torch

from studio.data.opening import CollectionSource, open_collection
from studio.data.prepared import Prepared
from studio.data.preparing import prepare
from studio.errors import StudioError
from studio.evaluation.held_out import recorded_splits
from studio.loop.hardware import start_accelerator
from studio.loop.loop import Loop
from studio.models.catalogue import INHERITED, read_split
from studio.models.checkpoint import load_model, save_model
from studio.models.model import Model
from studio.progress import Progress, silent
from studio.training import run_folder
from studio.training.command import command_for
from studio.training.dag_plan import DagPlan
from studio.training.flf_plan import FlfPlan
from studio.training.plan import Plan
from studio.training.settings import SETTINGS, checked, overlaid, whole_preset

_LANDMARK_TERMS = "The landmarks derive from dlib's 68-point model (300-W): non-commercial research only."
_FREE_WHEN_TUNING = {"dropout", "scale", "margin", "control"}  # of the keys that describe a network


def train(
    method: str,
    data: CollectionSource,
    out: str | os.PathLike[str],
    *,
    preset: str | os.PathLike[str] | None = None,
    settings: Mapping[str, Any] | None = None,
    steps: int | None = None,
    seed: int | None = None,
    resume: bool = False,
    init: Model | str | os.PathLike[str] | None = None,
    target: str | Sequence[str] | None = None,
    attributes: str | Sequence[str] | None = None,
    align: str | None = None,
    device: str | torch.device | None = None,
    progress: Progress = silent,
    notify: Callable[[str], None] = lambda message: None,
) -> Model:
    """Train `method` ("dag" or "flf") on `data` into the run folder `out`, and return the model.

    `preset` is small (the default), paper, smoke, another shipped one or a TOML file, and `settings` changes
    its keys. `target` is the column that names each person, or for FLF the columns of y; `attributes` are
    those of s. `init` is a model to fine-tune. `resume` carries on the run in `out`.
    `progress(job, done, total)` and `notify(message)` are told what is happening.
    """
    if (method := method.lower()) not in SETTINGS:
        raise StudioError(f"There is no method {method!r}: choose {' or '.join(SETTINGS)}.")
    given: dict[str, Any] = {"steps": steps, "seed": seed}
    if method == "flf":
        given |= {"target": target, "attributes": attributes, "align": align}
    elif align not in (None, "face"):
        raise StudioError("DAG warps faces by their landmarks, which resized images lack: use --align face.")
    elif attributes or not isinstance(target, str | None):
        raise StudioError("DAG learns from one column, which names the person: for more labels, train flf.")
    folder, collection = Path(out).expanduser(), open_collection(data)
    before = run_folder.earlier_run(folder, resume)
    if resume and not before:
        notify(f"{folder} holds no run to carry on, so a new one starts.")
    start = None if before or init is None else init if isinstance(init, Model) else load_model(init, "cpu")
    for name, record in ((folder, before), (start and start.name, start and start._config)):
        if record and record["method"] != method:
            raise StudioError(f"{name} is of the method {record['method']}: train that, or start afresh.")
    given = {key: value for key, value in given.items() if value is not None}
    changes = checked({**(settings or {}), **given}, "the given settings", method)
    values = before["preset"] if before and not preset else whole_preset(preset, method)
    chosen = _settings(method, values, changes, before, start)
    plan: Plan = (
        DagPlan(collection, chosen, str(target) if target else (before or {}).get("target"))
        if method == "dag"
        else FlfPlan(collection, chosen)
    )

    accelerator = start_accelerator(device, chosen.mixed_precision)
    if not accelerator.is_main_process:
        progress, notify = silent, lambda message: None
    prepared = prepare(collection, plan.preprocessing, progress=progress)
    notify(prepared.summary())
    parts = plan.divide(prepared, notify)
    split = {
        name: dict(zip(part.collection.table["id"], plan.labels(part), strict=True))
        for name, part in parts.items()
    }
    split[INHERITED] = _inherited(start) if start else read_split(folder).get(INHERITED, {})
    known = recorded_splits(parts["validation"].collection, [start] if start else [])
    if known is not None and (seen := (known == "train").sum()):
        notify(f"The starting model was trained on {seen:,} of the validation images, which flatter it.")

    if not collection._benchmark and (copies := _copies_in_training(parts)):
        notify(f"Held-out images that are copies of training images flatter a model: there are {copies:,}.")

    terms = [collection._terms or "The terms of the training photos apply."]
    terms += [_LANDMARK_TERMS] * (plan.preprocessing.align == "face")
    flagged = plan.target if method == "dag" else None  # FLF's is among its settings
    record = {
        "method": method,
        "data": collection.name,
        "target": plan.target,
        "images": len(parts["train"]),
        **plan.facts(split),
        "landmark_model": prepared.landmark_model,
        "command": before["command"]
        if before
        else command_for(method, data, collection, out, preset, changes, start, flagged),
        "terms": before["terms"]
        if before
        else list(dict.fromkeys(terms + (start._config["terms"] if start else []))),
        "device": accelerator.device.type,
        "precision": "fp32" if accelerator.mixed_precision == "no" else accelerator.mixed_precision,
        "processes": accelerator.num_processes,
        "init": before.get("init") if before else start and start.name,
        "preset": values,
        "settings": asdict(plan.settings),
    }
    if before:
        run_folder.check_unchanged(folder, before, record)

    def review(steps_done: int) -> dict[str, float]:
        training = {key: value for key, value in record.items() if key not in ("method", "terms", "preset")}
        config = {
            "method": method,
            "training": {**training, "steps_done": steps_done},
            "terms": record["terms"],
        }
        model = Model(folder.resolve().name, plan.network, prepared.preprocessing, config)
        config |= plan.review(model, folder, steps_done == chosen.steps, progress)
        save_model(model, folder / "model")
        run_folder.write_split(folder / "model", split)
        if scores := config["scores"]:
            listed = ", ".join(
                f"{name.removeprefix('validation: ')} {value:.1%}" for name, value in scores.items()
            )
            notify(f"Step {steps_done:,}, on the validation split: {listed}.")
        return scores

    torch.manual_seed(chosen.seed)
    steps_of = plan.method(start, accelerator, review)
    with ExitStack() as held:
        accelerator.wait_for_everyone()  # all have looked at the folder before it changes
        if accelerator.is_main_process:
            held.enter_context(run_folder.claimed(folder))
        loop = Loop(steps_of, accelerator, folder, chosen.seed)
        if loop.steps_done > chosen.steps:
            raise StudioError(
                f"{folder} has done {loop.steps_done:,} steps already: ask for more, not fewer."
            )
        if accelerator.is_main_process:
            run_folder.write_record(folder, record)
            run_folder.write_split(folder, split)
            plan.begin(folder)
        if start:
            loop.review_start()
        short = chosen.steps <= chosen.validate_every  # its curves would be single points
        loop.run(chosen.steps, max(10, chosen.steps // 5) if short else chosen.validate_every, progress)
        accelerator.wait_for_everyone()
    return load_model(folder, "cpu" if accelerator.device.type == "cpu" else accelerator.device)


def _copies_in_training(parts: Mapping[str, Prepared]) -> int:
    def marks(part: Prepared) -> Iterator[int]:
        for start in range(0, len(part), 1024):
            yield from (hash(image.tobytes()) for image in part.images(slice(start, start + 1024)))

    trained = set(marks(parts["train"]))
    return sum(mark in trained for name, part in parts.items() if name != "train" for mark in marks(part))


def _inherited(start: Model) -> dict[str, str]:
    record = read_split(start._folder)
    return record.get(INHERITED, {}) | record.get("train", {})


def _settings(
    method: str,
    preset: dict[str, Any],
    changes: dict[str, Any],
    before: dict[str, Any] | None,
    start: Model | None,
) -> Any:
    values = preset
    if before:  # what was changed at the start need not be typed again; what differs in the preset counts
        values = before["settings"] | {k: v for k, v in preset.items() if before["preset"].get(k) != v}
    described = asdict(start._network.shape) | asdict(start._preprocessing) if start else {}
    inherited = {key: value for key, value in described.items() if key in values}
    for key in inherited.keys() & changes.keys() - _FREE_WHEN_TUNING:
        if inherited[key] != changes[key]:
            raise StudioError(f"The model to fine-tune has {key} = {inherited[key]}: leave that setting out.")
    settings = SETTINGS[method](**overlaid(values | inherited, changes))
    return settings if settings.crop else replace(settings, crop=[0, 0, settings.size])
