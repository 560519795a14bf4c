"""Input past each stated limit is refused in a process that has too little memory to read it."""

import json
import shutil
import struct
import subprocess
import sys
import zipfile
import zlib

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it needs sparse files and a cap on memory")
CAPPED = """import json, resource, sys, psutil, studio
from pathlib import Path
from studio.evaluation.pairs_file import read_pairs
from studio.workspace.saved_view import SavedView
from studio.faces.pts import read_pts
from studio.models.code_file import read_codes
from studio.training.presets import read_preset
readers = {
    "png": studio.load_face, "csv": studio.open_collection, "pts": read_pts,
    "toml": lambda p: read_preset(p, "dag"),
    "npz": read_codes,
    "txt": lambda path, gallery=studio.open_collection(): read_pairs(path, gallery), "view": SavedView.read,
    "config": studio.load_model, "weights": studio.load_model,
}
resource.setrlimit(resource.RLIMIT_AS, (psutil.Process().memory_info().vms + 150_000_000,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (int(sum(psutil.Process().cpu_times()[:2])) + 20,) * 2)
for path in Path(sys.argv[1]).iterdir():
    try:
        readers[path.suffix[1:]](path)
    except studio.StudioError as error:
        print(json.dumps([path.name, str(error)]))
"""


def hollow(path, size):
    with path.open("ab") as file:
        file.truncate(size)


def claiming(path, member, size):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr(member, b"0")
        archive.getinfo(member).file_size = size


def test_each_limit_is_named_and_costs_no_memory(tmp_path, tiny_run):
    chunks = [b"IHDR" + struct.pack(">IIBBBBB", 13_000, 13_000, 8, 2, 0, 0, 0), b"IDAT" + zlib.compress(b"")]
    body = b"".join(
        struct.pack(">I", len(each) - 4) + each + struct.pack(">I", zlib.crc32(each)) for each in chunks
    )
    (tmp_path / "a.png").write_bytes(b"\x89PNG\r\n\x1a\n" + body)
    for suffix in ("csv", "txt", "pts", "toml"):
        hollow(tmp_path / f"a.{suffix}", 500_000_001)
    for name, file in (("a.config", "config.json"), ("a.weights", "model.safetensors")):
        hollow(shutil.copytree(tiny_run / "model", tmp_path / name) / file, 9_000_000_000)
    claiming(tmp_path / "a.npz", "id.npy", 17_000_000_000)
    claiming(tmp_path / "a.view", "view.json", 300_000_000)
    said = dict(
        map(json.loads, subprocess.check_output([sys.executable, "-c", CAPPED, tmp_path]).splitlines())
    )
    assert set(said) == {path.name for path in tmp_path.iterdir()}
    for name, message in said.items():
        assert name in message and any(
            words in message for words in ("past the limit", "too large", "unpacks to more")
        )
