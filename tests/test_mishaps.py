import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from studio.tensor_file import read_tensors
from studio.workspace.saved_view import SavedView

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it forks, and limits the size of files")


def test_killed_and_starved_commands_end_as_undisturbed_ones_do(tmp_path, album, tiny):
    def commands(out):
        settings = [word for key, value in tiny.items() for word in ("--set", f"{key}={value}")]
        return {
            "prepare": ["prepare", str(album), "-o", f"{out}/set"],
            "encode": ["encode", "dag-faces", str(album), "-o", f"{out}/codes.npz"],
            "train": [
                "train",
                "dag",
                "--data",
                f"{out}/set",
                "-o",
                f"{out}/run",
                "--steps",
                "12",
                "--resume",
                *settings,
            ],
            "figure": ["figure", "neighbours", "--data", str(album), "-o", f"{out}/near.png", "--dpi", "60"],
        }

    def run(code, out):
        own = {"STUDIO_CACHE": str(out / "cache"), "OMP_NUM_THREADS": "1", "PYTHONDONTWRITEBYTECODE": "1"}
        command = [sys.executable, *code, json.dumps(commands(out))]
        return subprocess.check_output(command, env=os.environ | own, cwd=Path(__file__).parent)

    calm, rough = tmp_path / "calm", tmp_path / "rough"
    run(
        ["-c", "import json, sys, mishaps; [mishaps.attempt(c) for c in json.loads(sys.argv[1]).values()]"],
        calm,
    )
    for name, endings in json.loads(run(["mishaps.py"], rough)).items():
        assert set(endings) == {0, 1, -9} and endings[-1] == 0, (name, endings)  # done, refused or killed
    assert not list(rough.glob("run/**/.*.part.*"))
    for file in ("set/images.npy", "set/landmarks.npy", "near.png", "run/metrics.jsonl"):
        assert (rough / file).read_bytes() == (calm / file).read_bytes(), file
    np.testing.assert_array_equal(*(np.load(out / "codes.npz")["identity"] for out in (calm, rough)))
    first, second = (read_tensors(out / "run/model/model.safetensors")[0] for out in (calm, rough))
    assert all(first[name].equal(second[name]) for name in first)
    assert SavedView.read(rough / "near.view").numbers == SavedView.read(calm / "near.view").numbers != {}
