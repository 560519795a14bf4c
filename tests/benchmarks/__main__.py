"""Each speed target beside its peer, as one table: python tests/benchmarks [NAME ...] [--data CELEBA]"""

import argparse
import os
import subprocess
import sys
from importlib import import_module
from tempfile import TemporaryDirectory

NAMES = [
    "warp",
    "landmarks",
    "morphs",
    "starting",
    "sliders",
    "moves",
    "training",
    "encoding",
    "other_models",
    "scaling",
    "neighbours",
    "maps",
    "first_maps",
    "million",
    "large_collection",
]
DEFAULT_INSTALL = {"STUDIO_LANDMARKS": "shipped"}  # even where dlib's full landmark model is installed

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("names", nargs="*", metavar="NAME", help=f"of {', '.join(NAMES)}; by default, all")
parser.add_argument("--data", help="a large collection, without which large_collection is left out")
parser.add_argument("--alone", action="store_true", help=argparse.SUPPRESS)
asked = parser.parse_args()
if unknown := set(asked.names) - set(NAMES):
    parser.error(f"there is no benchmark {unknown.pop()}")

if asked.alone:
    (name,) = asked.names
    for row in import_module(name).measure(*[asked.data] * (name == "large_collection")):
        print(row, flush=True)
else:
    print("| Measure | Studio | Peer | Result | Target |\n|---|---|---|---|---|", flush=True)
    for name in asked.names or NAMES[: None if asked.data else -1]:
        # A process and a cache for each, so that none warms another. The large one is slow to fill.
        with TemporaryDirectory() as empty:
            cache = {} if name == "large_collection" else {"STUDIO_CACHE": empty}
            command = [sys.executable, __file__, name, "--alone", *["--data", asked.data] * bool(asked.data)]
            subprocess.run(command, env=os.environ | DEFAULT_INSTALL | cache, check=True)
