"""The command that would repeat a run, for its card."""

import json
import os
import shlex
from pathlib import Path
from typing import Any

from studio.data.collection import Collection, default_target
from studio.data.opening import CollectionSource
from studio.models.model import Model
from studio.training.settings import PRESETS, preset_path, read_preset


def command_for(
    method: str,
    data: CollectionSource,
    collection: Collection,
    out: str | os.PathLike[str],
    preset: str | os.PathLike[str] | None,
    changes: dict[str, Any],
    start: Model | None,
    target: str | None,
) -> str:
    """Names without their folders, since a card gets shared and a path may be private."""
    source = Path(data).resolve().name if isinstance(data, str | os.PathLike) else collection.name
    if (
        preset_path(preset or "small", method).parent != PRESETS
    ):  # a user's file does not travel with the card
        small = read_preset("small", method)
        own = read_preset(preset or "small", method)
        own = {
            key: value
            for key, value in own.items()
            if value != small[key] or (key == "crop" and "size" in own)
        }
        preset, changes = None, own | changes
    words = ["studio", "train", method, "--data", source, "-o", Path(out).name]
    words += ["--preset", Path(preset or "small").name]
    for key, value in changes.items():
        if key in ("target", "attributes"):
            words += [f"--{key}", ",".join(value)]
        else:
            words += ["--set", f"{key}={value if isinstance(value, str) else json.dumps(value)}"]
    if target and target != default_target(collection):
        words += ["--target", target]
    return shlex.join([*words, *(["--init", start.name] if start else [])])
