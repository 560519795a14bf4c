"""`studio.train`: from a collection to a trained model in a run folder."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch

from studio.data.collection import default_target, label_name
from studio.data.opening import CollectionSource
from studio.errors import StudioError
from studio.loop.hardware import hardware_notes, start_accelerator
from studio.loop.tensorboard import check_log
from studio.methods import method_named
from studio.models.checkpoint import Checkpoint, load_checkpoint
from studio.models.model import Model, load_model
from studio.progress import Progress, silent
from studio.training import run_folder
from studio.training.command import command_for
from studio.training.presets import checked, overlaid, whole_preset
from studio.training.run import Run

# Of the keys that describe a network:
_FREE_WHEN_TUNING = {"dropout", "scale", "margin", "control", "lasting_d"}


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
    log: str | None = None,
) -> Model:
    """Train `method` ("dag" or "flf") on `data` into the run folder `out`, and return the model.

    `preset` is small (the default), paper, smoke, another shipped one or a TOML file, and `settings` changes
    its keys. `target` is the column that names each person, or for FLF the columns of y; `attributes` are
    those of s. `init` is a model to fine-tune. `resume` carries on the run in `out`.
    `progress(job, done, total)` and `notify(message)` are told what is happening.
    `log="tensorboard"` also records the losses, scores and sample pictures in `out`, for TensorBoard.
    """
    entry, tensorboard = method_named(method := method.lower()), check_log(log)
    trainer_type, settings_type = entry.load("trainer"), entry.load("settings")
    given = {"steps": steps, "seed": seed, **trainer_type.arguments_as_settings(target, attributes, align)}
    before = run_folder.earlier_run(folder := Path(out).expanduser(), resume)
    collection = run_folder.collection_for(data, folder, before)
    if resume and not before:
        notify(f"{folder} holds no run to carry on, so a new one starts.")
    start = None if before or init is None else _starting_model(init)
    for name, record in ((folder, before), (start and start.name, start and start.config)):
        if record and record["method"] != method:
            raise StudioError(f"{name} is of the method {record['method']}: train that, or start afresh.")
    if start and not preset and (preset := trainer_type.preset_for_tuning(start)):
        notify(f"The {preset} preset is used, as it suits {start.name}.")
    if before:
        before["settings"] = settings_type.completed(before["settings"])

    given = {key: value for key, value in given.items() if value is not None}
    changes = checked({**(settings or {}), **given}, "the given settings", method)
    values = before["preset"] if before and not preset else whole_preset(preset, method)
    # A key that was added to the presets after the run began does not apply to it.
    values = {key: value for key, value in values.items() if not before or key in before["preset"]}
    chosen = settings_type(**_merged(values, changes, before, start))
    if isinstance(target, str) and (before or {}).get("target") != "id":  # A stored run keeps its labels.
        target = label_name(collection, target)
    trainer = trainer_type(collection, chosen, target or (before or {}).get("target"))
    if "target" not in vars(chosen) and trainer.target != [default_target(collection)]:
        changes["target"] = trainer.target

    accelerator = start_accelerator(device, chosen.mixed_precision)
    if not accelerator.is_main_process:
        progress, notify = silent, lambda message: None
    for note in hardware_notes(accelerator):
        notify(note)
    tuned = start.name if start else None
    if not (before or start) and trainer.pretrained:
        start = _starting_model(trainer.pretrained)
    run = Run(method, trainer, folder, start, before, accelerator, progress, notify)
    source = Path(data).resolve().name if isinstance(data, str | os.PathLike) else collection.name
    run.prepare(collection, command_for(method, source, folder.name, preset, changes, tuned), values)
    run.train(tensorboard)
    return load_model(folder, "cpu" if accelerator.device.type == "cpu" else accelerator.device)


def _starting_model(init: Model | str | os.PathLike[str]) -> Checkpoint:
    return init.encoder.renamed(init.name) if isinstance(init, Model) else load_checkpoint(init, "cpu")


def _merged(
    preset: dict[str, Any], changes: dict[str, Any], before: dict[str, Any] | None, start: Checkpoint | None
) -> dict[str, Any]:
    """The preset, then what a resumed run or a starting model fixes, then the user's changes."""
    values = preset
    if before:  # changes that were typed at the start still hold, and so does any edit of the preset since
        values = before["settings"] | {k: v for k, v in preset.items() if before["preset"].get(k) != v}
    described = {**start.recipe, **asdict(start.preprocessing)} if start else {}
    inherited = {key: value for key, value in described.items() if key in values}
    for key in inherited.keys() & changes.keys() - _FREE_WHEN_TUNING:
        if inherited[key] != changes[key]:
            raise StudioError(f"The model to fine-tune has {key} = {inherited[key]}: leave that setting out.")
    return overlaid(values | inherited, changes)
