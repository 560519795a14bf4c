"""The command that would repeat a run, for its card."""

import json
import shlex
from typing import Any

from studio.training.presets import Preset, preset_path, read_preset, shipped_presets


def command_for(
    method: str, data: str, out: str, preset: Preset | None, changes: dict[str, Any], init: str | None
) -> str:
    """`data` and `out` are names without their folders, since a card is shared and a path is private."""
    path = preset_path(preset or "small", method)
    if path not in shipped_presets(method).values():  # a user's own file does not travel with the card
        small, own = read_preset("small", method), read_preset(path, method)
        changes = {k: v for k, v in own.items() if v != small[k] or (k == "crop" and "size" in own)} | changes
        path = preset_path("small", method)
    words = ["studio", "train", method, "--data", data, "-o", out, "--preset", path.stem]
    for key, value in changes.items():
        if key in ("target", "attributes"):
            words += [f"--{key}", ",".join(value)]
        else:
            words += ["--set", f"{key}={value if isinstance(value, str) else json.dumps(value)}"]
    return shlex.join([*words, *(["--init", init] if init else [])])
